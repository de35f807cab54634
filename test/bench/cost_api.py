"""Cost of a region from Python, or with an argument that of a `with` that does nothing."""
import contextlib
import sys
import time

import hpcprof

COUNT = 300000
region = contextlib.nullcontext() if sys.argv[1:] else hpcprof.region("solve")
start = time.process_time()
for _ in range(COUNT):
    with region:
        pass
print("ns_per_op %.2f" % ((time.process_time() - start) * 1e9 / COUNT))
