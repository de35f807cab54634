"""Names regions, and turns measuring on and off, for hpcprof.

Copy this file into your project, or put its folder on PYTHONPATH. Without hpcprof it does nothing.

    import hpcprof

    with hpcprof.region("solve"):
        ...

    @hpcprof.region("step")
    def step():
        ...
"""

import ctypes
import functools
import os
import socket

__all__ = ["region", "region_begin", "region_end", "enable", "disable"]

# This and the table mirror hpcprof.h, which explains them. The calls are too short to be worth
# releasing the interpreter's lock.
_GREETING = 0x6870
_FUNCTION = ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_size_t)


class _Table(ctypes.Structure):
    _fields_ = [
        ("region_begin", _FUNCTION),
        ("region_end", _FUNCTION),
        ("unused", ctypes.c_void_p * 6),
        ("set_enabled", ctypes.PYFUNCTYPE(None, ctypes.c_int)),
    ]


def _find_runtime():
    table = ctypes.POINTER(_Table)()
    try:
        program = ctypes.CDLL(None)
        for hook in ("__cyg_profile_func_enter", "__cyg_profile_func_exit"):
            program[hook](ctypes.byref(table), ctypes.c_void_p(_GREETING))
    except (AttributeError, OSError, TypeError):
        return None
    return table.contents if table else None


_runtime = _find_runtime()


class _Region(bytes):
    """The name, encoded."""

    __slots__ = ()

    def __enter__(self):
        if _runtime:
            _runtime.region_begin(self, len(self))
        return self

    def __exit__(self, kind, value, traceback):
        if _runtime:
            _runtime.region_end(self, len(self))

    def __call__(self, function):
        if not _runtime:
            return function
        begin, end = self.__enter__, self.__exit__

        @functools.wraps(function)
        def measured(*args, **keywords):
            begin()
            try:
                return function(*args, **keywords)
            finally:
                end(None, None, None)

        return measured


def _adopt_quick_methods():
    """On CPython the runtime has a region's methods in C, which spares it the calls by ctypes."""
    pointer, any_object = ctypes.c_void_p, ctypes.py_object
    try:
        program = ctypes.PyDLL(None)
        find = ctypes.PYFUNCTYPE(pointer, ctypes.c_char_p, pointer)(("hpcprof_python_method", program))
        bind = ctypes.PYFUNCTYPE(any_object, any_object, pointer)(("PyDescr_NewMethod", program))
    except AttributeError:
        return
    for name in ("__enter__", "__exit__"):
        method = find(name.encode(), id(None))
        if method:
            setattr(_Region, name, bind(_Region, method))


if _runtime:
    _adopt_quick_methods()


@functools.lru_cache(maxsize=4096)
def region(name):
    """A region for a `with` statement, or for each call of a function that it decorates."""
    if not isinstance(name, str):
        raise TypeError('a region needs a name, as in hpcprof.region("solve")')
    return _Region(name, "utf-8", "backslashreplace")


def region_begin(name):
    """Begins a region, which must end on the same thread. Regions may nest or overlap."""
    if _runtime:
        region(name).__enter__()


def region_end(name):
    """Ends the innermost open region of that name."""
    if _runtime:
        region(name).__exit__(None, None, None)


def _tell_stat(command):
    """`hpcprof stat` loads nothing into the program, and listens on a socket instead."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(b"\0" + os.environb[b"HPCPROF_CONTROL"])
            connection.send(command, socket.MSG_NOSIGNAL)
            connection.recv(8)
    except OSError:
        pass


def _set_enabled(enabled, command):
    if _runtime:
        _runtime.set_enabled(enabled)
    elif "HPCPROF_CONTROL" in os.environ:
        _tell_stat(command)


def enable():
    """Resumes measuring in this process: samples, regions, MPI and counters."""
    _set_enabled(1, b"enable\n")


def disable():
    """Pauses measuring in this process. Calls of enable() and disable() do not nest."""
    _set_enabled(0, b"disable\n")
