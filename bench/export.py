"""Exports the benchmark models to build/models, each with an input and PyTorch's outputs for it.

A file is made only if it is missing, or if the networks or PyTorch have changed since.
"""

import argparse
import hashlib
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib import metadata
from itertools import product
from pathlib import Path

import numpy as np
from torch import nn

from bench import networks
from bench.catalog import EXPORTERS, INPUT_NAME, MODEL_DIR, MODELS, SIZINGS, Model
from bench.networks.seeding import pictures
from bench.pytorch import export_onnx, run_eager


@lru_cache(maxsize=1)
def network_of(model: Model) -> nn.Module:
    """Keeps the latest network, since building one runs it to calibrate its batch norms."""
    return networks.build(model)


def ensure_onnx(model: Model, exporter: str, sizing: str) -> Path:
    """Returns the path of an export that is up to date."""
    _discard_if_stale(model)
    path = model.onnx_path(exporter, sizing)
    if not path.exists():
        with _making(path) as draft:
            export_onnx(
                network_of(model),
                {INPUT_NAME: pictures(model.shape)},
                draft,
                exporter,
                dynamic=sizing == "dynamic",
                outputs=model.outputs,
            )
    return path


def ensure_reference(model: Model) -> None:
    """Brings the saved input, and PyTorch's outputs for it, up to date."""
    _discard_if_stale(model)
    if model.input_path.exists() and model.expected_path.exists():
        return
    image = pictures(model.shape)
    with _making(model.expected_path) as draft:
        outputs = dict(zip(model.outputs, run_eager(network_of(model), image), strict=True))
        np.save(draft.with_name(model.input_path.name), image.numpy())
        np.savez(draft, allow_pickle=False, **outputs)


@contextmanager
def _making(path: Path) -> Iterator[Path]:
    """Yields a draft of `path`. It moves into place only when whole, after any file beside it."""
    start = time.perf_counter()
    with tempfile.TemporaryDirectory(dir=MODEL_DIR) as folder:
        draft = Path(folder) / path.name
        yield draft
        for file in sorted(draft.parent.iterdir(), key=lambda file: file == draft):
            file.replace(MODEL_DIR / file.name)
    print(f"{path.name}: {time.perf_counter() - start:.1f} s", file=sys.stderr)


def _discard_if_stale(model: Model) -> None:
    stamp = MODEL_DIR / f"{model.name}.stamp"
    fingerprint = _fingerprint(model)
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    MODEL_DIR.mkdir(parents=True, exist_ok=True)
    for exporter, sizing in product(EXPORTERS, SIZINGS):
        model.onnx_path(exporter, sizing).unlink(missing_ok=True)
    model.expected_path.unlink(missing_ok=True)
    stamp.write_text(fingerprint)


def _fingerprint(model: Model) -> str:
    versions = [metadata.version(name) for name in ("torch", "torchvision", "onnxscript")]
    digest = hashlib.sha256(repr((model, versions)).encode())
    package = Path(__file__).parent
    for source in (package / "pytorch.py", *sorted(package.glob("networks/*.py"))):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.export", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--exporters", nargs="+", choices=EXPORTERS, default=EXPORTERS)
    parser.add_argument("--sizings", nargs="+", choices=SIZINGS, default=SIZINGS)
    arguments = parser.parse_args(argv)
    for name in arguments.models:
        ensure_reference(MODELS[name])
        for exporter, sizing in product(arguments.exporters, arguments.sizings):
            ensure_onnx(MODELS[name], exporter, sizing)


if __name__ == "__main__":
    main()
