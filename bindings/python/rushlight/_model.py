"""A loaded model and the ways to run it."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from rushlight import _core
from rushlight._errors import BadInputError
from rushlight._tensors import numpy_dtype, output_tensor
from rushlight._text import encode, encode_name
from rushlight._values import from_value, to_value


@dataclass(frozen=True)
class Port:
    """An input or an output, as the model declares it."""

    name: str
    dtype: np.dtype[Any] | None
    """None where the file does not say."""
    shape: tuple[int | str | None, ...] | None
    """A free dimension is its name, or None if it has none. None where the rank is unknown."""


@dataclass(frozen=True)
class Step:
    """One kernel call of a profiled run."""

    node: str
    """The node's name in the file."""
    operation: str
    """With what was fused into it: "Conv+Add+Relu"."""
    kernel: str
    shapes: str
    flops: int
    """A multiply-add counts as two, and a convolution as if direct."""
    start_ns: int
    """From the start of the run."""
    duration_ns: int


class Model:
    """A model from `rushlight.load`. Several threads may call it; their runs take turns."""

    def __init__(self, model: _core.Model) -> None:
        if not isinstance(model, _core.Model):
            raise BadInputError("A Model is not made directly. Call rushlight.load(path).")
        self._model = model
        self._session = _core.Session(model)
        self._lock = threading.Lock()
        self._output_names = [name for name, _, _ in model.outputs()]

    @property
    def inputs(self) -> list[Port]:
        """What the model takes, in the order of a call's positional arguments."""
        return [_port(*port) for port in self._model.inputs()]

    @property
    def outputs(self) -> list[Port]:
        """What the model gives, in the order of the results."""
        return [_port(*port) for port in self._model.outputs()]

    @property
    def threads(self) -> int:
        """The threads that a run uses, the caller's included."""
        return self._model.threads

    @property
    def instruction_set(self) -> str:
        """The kernels in use: "avx2", "neon" or "portable"."""
        return self._model.instruction_set

    def run(self, feeds: Mapping[str, Any], *, out: Mapping[str, Any] | None = None) -> list[Any]:
        """Runs the model on inputs given by name, and returns one array for each of `outputs`.

        `out` maps names of outputs to arrays of the right type and shape. The run writes into
        those, and they take their places in the result.
        """
        out = {} if out is None else out
        with self._bound(feeds, out) as session:
            session.run()
            return [
                out[name] if name in out else from_value(session.output(index))
                for index, name in enumerate(self._output_names)
            ]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Calls the model as its PyTorch module: one output comes back bare, several as a tuple."""
        return self.call("forward", *args, **kwargs)

    def call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        """Calls one of the model's methods. An ONNX model has only "forward"."""
        name = encode_name(method, "The method's name")
        arguments = [to_value(item, f"Argument {i}") for i, item in enumerate(args, start=1)]
        keywords = [
            (_core.Value.from_string(encode(key, "Keyword")), to_value(item, f'Argument "{key}"'))
            for key, item in kwargs.items()
        ]
        with self._lock:
            result = self._session.call(
                name, _core.Value.from_tuple(arguments), _core.Value.from_dict(keywords)
            )
        return from_value(result)

    def profile(self, feeds: Mapping[str, Any]) -> list[Step]:
        """Runs the model once to warm up and once more with a clock on every step."""
        with self._bound(feeds, {}) as session:
            session.run()
            session.set_profiling(True)
            try:
                session.run()
            finally:
                session.set_profiling(False)
            return [Step(*step) for step in session.steps()]

    def __repr__(self) -> str:
        inputs = ", ".join(name for name, _, _ in self._model.inputs())
        return f"<rushlight.Model ({inputs}) -> ({', '.join(self._output_names)})>"

    @contextmanager
    def _bound(self, feeds: Mapping[str, Any], out: Mapping[str, Any]) -> Iterator[_core.Session]:
        """The session, ours alone and holding the caller's arrays until the block ends."""
        session = self._session
        bindings = [
            *((session.bind_input, *pair) for pair in _convert(feeds, "Input", to_value)),
            *((session.bind_output, *pair) for pair in _convert(out, "Output", output_tensor)),
        ]
        with self._lock, ExitStack() as unbind:
            for bind, name, value in bindings:
                bind(name, value)
                unbind.callback(bind, name, None)
            yield session


def _port(name: str, dtype: str, shape: tuple[int | str | None, ...] | None) -> Port:
    return Port(name, None if dtype == "unknown" else numpy_dtype(dtype), shape)


def _convert(
    arrays: object, role: str, convert: Callable[[Any, str], _core.Value]
) -> list[tuple[bytes, _core.Value]]:
    if not isinstance(arrays, Mapping):
        raise BadInputError(
            f"{role}s go in a dict from names to arrays, not in a {type(arrays).__name__}. "
            f"See model.{role.lower()}s for the names."
        )
    return [
        (encode_name(name, f"{role} name"), convert(array, f'{role} "{name}"'))
        for name, array in arrays.items()
    ]
