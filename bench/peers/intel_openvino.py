"""OpenVINO, which reads the ONNX file itself."""

from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path
from types import ModuleType
from typing import Any

from bench.accuracy import Array
from bench.decoding import Runner, Step, by_hand
from bench.engines import Engine
from bench.peers.peer import Peer


@dataclass(frozen=True)
class _Uncompiled:
    core: Any
    model: Any
    threads: int

    def compile(self) -> Any:
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": self.threads,
            "INFERENCE_PRECISION_HINT": "f32",  # otherwise bfloat16, where the processor has it
            "KV_CACHE_PRECISION": "f32",
        }
        return self.core.compile_model(self.model, "CPU", settings)


def _request(compiled: Any) -> Runner:
    request = compiled.create_infer_request()
    return lambda feeds: list(
        request.infer(feeds, share_inputs=True, share_outputs=True).to_tuple()
    )


def _open(openvino: ModuleType, path: Path, threads: int) -> _Uncompiled:
    core = openvino.Core()
    return _Uncompiled(core, core.read_model(path), threads)


def _runner(source: _Uncompiled) -> Runner:
    """Fixes the shapes at the first run, since static models are faster."""

    @cache
    def compiled(*shapes: tuple[str, tuple[int, ...]]) -> Runner:
        source.model.reshape({name: list(shape) for name, shape in shapes})
        return _request(source.compile())

    def run(feeds: dict[str, Array]) -> list[Array]:
        return compiled(*((name, array.shape) for name, array in feeds.items()))(feeds)

    return run


def _stepper(source: _Uncompiled) -> Step:
    """Two requests take turns, so that each reads the cache where the other has left it."""
    compiled = source.compile()
    runners = cycle([_request(compiled), _request(compiled)])
    names = [port.any_name for port in source.model.outputs]
    step = by_hand(lambda feeds: next(runners)(feeds), names)
    return lambda feeds: step(feeds).copy()


PEER = Peer(Engine("OpenVINO", "openvino", _open, _runner, (_stepper,)), "openvino")
