"""Cost of a `region` as the manual writes it, an `empty` with, or two calls of C by `ctypes`."""
import contextlib
import ctypes
import sys
import time

import hpcprof

COUNT = 500000


def region():
    for _ in range(COUNT):
        with hpcprof.region("solve"):
            pass


def empty():
    for _ in range(COUNT):
        with contextlib.nullcontext():
            pass


def foreign():
    length = ctypes.PyDLL(None).strnlen
    length.restype = None
    name = (ctypes.c_char_p.from_param(b""), ctypes.c_size_t.from_param(0))
    for _ in range(COUNT):
        length(*name)
        length(*name)


start = time.process_time()
{"region": region, "empty": empty, "ctypes": foreign}[sys.argv[1]]()
print("ns_per_op %.2f" % ((time.process_time() - start) * 1e9 / COUNT))
