"""Cost of a `region` as the manual writes it, of a `decorated` call, or of an `empty` with."""
import contextlib
import sys

import hpcprof
from cost import report_cost


def region(count):
    for _ in range(count):
        with hpcprof.region("solve"):
            pass


def empty(count):
    for _ in range(count):
        with contextlib.nullcontext():
            pass


def decorated(count):
    for _ in range(count):
        solve()


@hpcprof.region("solve")
def solve():
    pass


report_cost(globals()[sys.argv[1]], int(sys.argv[2]))
