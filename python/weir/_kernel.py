"""A compiled kernel, and its call."""

from __future__ import annotations

from ctypes import addressof, c_char
from typing import TYPE_CHECKING, Any

from . import _values
from ._errors import ArgumentError
from ._library import Argument, Handle, Kind, decode, library
from ._parameters import Parameter, bind, read_parameters, signature
from ._session import failure

if TYPE_CHECKING:
    from ._graph import Graph

Reason = c_char * 1024


class Kernel:
    """A compiled graph, made by `weir.compile` or `Graph.compile`. Threads may share it.

    Arguments go by position or by name. Sizes that follow from shapes may be left out together.
    Arrays are used in place, and a C function's result is returned.
    """

    def __init__(self, graph: Graph, handle: Handle, name: str) -> None:
        every = list(read_parameters(handle))
        self._graph = graph  # whose session owns the handle
        self._handle = handle
        self._parameters = [each for each in every if each.kind not in (Kind.RESULT, Kind.PRESENCE)]
        self._result = next((each for each in every if each.kind == Kind.RESULT), None)
        self._arguments = Argument * len(every)
        self._bindings: dict[tuple[object, ...], list[Parameter]] = {}
        self.__name__ = name
        self.__signature__ = signature(self._parameters, self._result)

    @property
    def graph(self) -> Graph:
        """The graph that was compiled, with all its steps applied."""
        return self._graph

    def __call__(self, /, *positional: object, **named: object) -> Any:
        form = (len(positional), *named)
        binding = self._bindings.get(form)
        if binding is None:
            binding = bind(self.__name__, self._parameters, len(positional), list(named))
            self._bindings[form] = binding

        arguments: Any = self._arguments()
        views, scalars = [], []
        try:
            for parameter, value in zip(binding, (*positional, *named.values())):
                if value is None and parameter.is_optional:
                    continue
                if parameter.is_array:
                    views.append(view := _values.Buffer())
                    arguments[parameter.position] = _values.array(value, view)
                else:
                    scalars.append(stored := _values.scalar(value, parameter.type))
                    arguments[parameter.position] = addressof(stored), parameter.type
            return self._run(arguments)
        except _values.UnfitError as unfit:
            raise ArgumentError(
                f"'{parameter.name}' is {parameter.annotation}, but {unfit}"
            ) from None
        finally:
            for view in views:
                _values.release_buffer(view)

    def _run(self, arguments: Any) -> Any:
        result = self._result
        if result:
            returned = _values.scalar(0, result.type)
            arguments[result.position] = addressof(returned), result.type
        reason = Reason()
        status = library.weir_kernel_call(
            self._handle, arguments, len(arguments), reason, len(reason)
        )
        if status:
            raise failure(status, decode(reason.value))
        return _values.python_value(returned) if result else None

    def __repr__(self) -> str:
        parameters = ", ".join(f"{each.keyword}: {each.annotation}" for each in self._parameters)
        result = f" -> {self._result.annotation}" if self._result else ""
        return f"<weir.Kernel {self.__name__}({parameters}){result}>"

    def _repr_svg_(self) -> str | None:
        return self._graph._repr_svg_()
