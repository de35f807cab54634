"""Uses every function of the module, with 1,000 pages touched while measuring is on."""
import mmap
import time

import hpcprof


@hpcprof.region("step")
def step(seconds):
    time.sleep(seconds)
    return seconds


hpcprof.enable()
with hpcprof.region("größe"):
    total = sum(step(0.02) for _ in range(5))
try:
    with hpcprof.region("raises"):
        raise ValueError
except ValueError:
    time.sleep(0.1)
hpcprof.region_begin("pages")
memory = mmap.mmap(-1, 1000 * mmap.PAGESIZE)
memory[:: mmap.PAGESIZE] = bytes(1000)
hpcprof.region_end("pages")
hpcprof.disable()
step(0)
print(round(total, 2))
