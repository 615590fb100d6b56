"""Compiles kernels with weir, and calls them on NumPy's arrays without copying.

matmul = weir.compile("matmul.weir", opt=3)
matmul(A, B, C)
"""

from . import _library
from ._errors import ArgumentError, Error, RefusedError, WeirWarning
from ._graph import Graph, compile, load
from ._kernel import Kernel

__all__ = [
    "ArgumentError",
    "Error",
    "Graph",
    "Kernel",
    "RefusedError",
    "WeirWarning",
    "compile",
    "load",
]
__version__: str = _library.library.weir_version().decode()

# Tracebacks, `help` and pickles then show the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
