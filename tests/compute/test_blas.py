from threadpoolctl import threadpool_info, threadpool_limits

from fuzzymoo.compute.blas import one_blas_thread


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_limit_lasts_until_the_last_holder_leaves():
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        first = one_blas_thread()
        first.__enter__()
        with one_blas_thread():
            first.__exit__(None, None, None)  # As another thread would, out of order.
            assert blas_threads() <= {1}
        assert blas_threads() == before
