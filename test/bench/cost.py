"""cost.h for Python, from the library that build_cost_library() leaves in this folder."""
import ctypes


def report_cost(loop, iterations, operations=1):
    callback = ctypes.CFUNCTYPE(None, ctypes.c_long)(loop)
    ctypes.CDLL("./libcost.so").report_cost(0, callback, ctypes.c_long(iterations), operations)
