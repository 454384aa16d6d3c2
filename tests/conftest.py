import os
import signal

os.environ.setdefault("MPLBACKEND", "agg")

# A shell starts a background job with Ctrl-C ignored, and some tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)
