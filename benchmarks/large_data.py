"""The default method on a 50-megapixel image, and on an array larger than the workers' memory.

python benchmarks/large_data.py memory|dask     (Linux; dask writes about 4 GB of temporary files)
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import fuzzymoo as fm

WORKERS, WORKER_MEMORY = 2, 600 * 2**20


def truth(top, left, height, width):
    y, x = np.ogrid[top : top + height, left : left + width]
    waves = np.sin(y / 83).astype(np.float32) + np.sin(x / 61).astype(np.float32)
    return (waves > -0.5).astype(np.uint8) + (waves > 0.7)


def noisy(top, left, height, width):
    noise = np.random.default_rng([top, left]).standard_normal((height, width), np.float32)
    return (60 + 60 * truth(top, left, height, width) + 25 * noise).clip(0, 255)


def image_of(side):
    image = np.empty((side, side), np.uint8)
    for top in range(0, side, 50):
        image[top : top + 50] = noisy(top, 0, min(50, side - top), side)
    return image


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def memory():
    fm.segment(image_of(300))
    start_up = resident("VmRSS")
    print("| Pixels | Time | Peak above start-up, input included | Clusters |\n|---|---|---|---|")
    for side in (2237, 7072):
        image, start = image_of(side), time.perf_counter()
        count = fm.segment(image).n_clusters
        taken, peak = time.perf_counter() - start, resident("VmHWM") - start_up
        size = f"{peak / 2**20:.0f} MiB, {peak / image.size:.1f} bytes a pixel"
        print(f"| {image.size / 1e6:.0f} million | {taken:.1f} s | {size} | {count} |")


def by_blocks(function, side, dtype):
    import dask.array as da

    def block(block_info):
        (top, bottom), (left, right) = block_info[None]["array-location"]
        return function(top, left, bottom - top, right - left).astype(dtype)

    chunks = da.core.normalize_chunks(1536, (side, side))
    return da.map_blocks(block, chunks=chunks, meta=np.empty((0, 0), dtype))


def dask():
    import dask.array as da
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    side = int(np.sqrt(4 * WORKERS * WORKER_MEMORY / 8)) + 1
    small = image_of(3000)
    with (
        LocalCluster(n_workers=WORKERS, memory_limit=WORKER_MEMORY, **options) as cluster,
        Client(cluster),
        tempfile.TemporaryDirectory() as folder,
    ):
        agreement = np.mean(
            fm.segment(da.from_array(small, 900)).labels == fm.segment(small).labels
        )
        print(
            f"Dask and in-memory labels agree on {float(agreement):.4%} of {small.size:,} pixels."
        )

        by_blocks(noisy, side, np.float64).to_zarr(f"{folder}/image")
        image, start = da.from_zarr(f"{folder}/image"), time.perf_counter()
        result = fm.segment(image)
        result.labels.to_zarr(f"{folder}/labels")
        taken = time.perf_counter() - start
        right = (da.from_zarr(f"{folder}/labels") == by_blocks(truth, side, np.uint8)).mean()
        print(
            f"{image.nbytes / 2**30:.1f} GiB ({side:,} x {side:,}) on {WORKERS} workers of "
            f"{WORKER_MEMORY / 2**20:.0f} MiB: {taken:.0f} s, {result.n_clusters} clusters, "
            f"{float(right):.2%} of pixels right."
        )


if __name__ == "__main__":
    {"memory": memory, "dask": dask}[sys.argv[1]]()
