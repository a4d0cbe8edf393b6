"""Exports the benchmark models to build/models, each with an input and PyTorch's outputs for it.

A file is made only if it is missing, or if the networks or PyTorch have changed since.
"""

import argparse
import hashlib
import inspect
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib import metadata
from itertools import product, starmap
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn

from bench import decoding, networks, saving
from bench.accuracy import Array
from bench.catalog import (
    EVERY_MODEL,
    EXPORTERS,
    INPUT_NAME,
    MODEL_DIR,
    MODELS,
    PUBLISHED,
    SIZINGS,
    ConvNet,
    Model,
    Transformer,
)
from bench.formats import FORMATS
from bench.networks import hub
from bench.networks.seeding import pictures
from bench.pytorch import Axes, export_onnx, free_axes, run_eager

_PACKAGES = ("torch", "torchvision", "onnxscript", "transformers")


@dataclass(frozen=True)
class _Subject:
    network: nn.Module
    inputs: dict[str, Tensor]
    outputs: Sequence[str]
    traced: dict[str, Tensor]
    """The inputs of a dynamic export, and in `axes` what it leaves free."""
    axes: bool | Axes

    def run(self, feeds: dict[str, Array]) -> list[Array]:
        return run_eager(self.network, *(torch.from_numpy(feeds[name]) for name in self.inputs))


@lru_cache(maxsize=1)
def _subject(model: Model) -> _Subject:
    """Keeps the latest network, since building one runs it to calibrate its batch norms."""
    if isinstance(model, Transformer):
        wrapper, inputs = hub.load(model)
        return _Subject(wrapper, inputs, wrapper.outputs, wrapper.traced, wrapper.axes)
    assert isinstance(model, ConvNet)
    inputs = {INPUT_NAME: pictures(model.shape)}
    return _Subject(networks.build(model), inputs, model.outputs, inputs, axes=True)


def network_of(model: Model) -> nn.Module:
    return _subject(model).network


def ensure_onnx(model: Model, exporter: str, sizing: str) -> Path:
    """Returns the path of an export that is up to date."""
    _discard_if_stale(model)
    path = model.onnx_path(exporter, sizing)
    if path.exists():
        return path
    with making(path) as draft:
        if exporter == PUBLISHED:
            assert model.published_in
            shutil.copyfile(hf_hub_download(model.published_in, "onnx/model.onnx"), draft)
        else:
            subject = _subject(model)
            dynamic = sizing == "dynamic" and subject.axes
            inputs = subject.traced if dynamic else subject.inputs
            export_onnx(
                subject.network, inputs, draft, exporter, dynamic=dynamic, outputs=subject.outputs
            )
    return path


def ensure_saved(model: Model, form: str, sizing: str) -> Path:
    """Returns the path of an up-to-date file in one of PyTorch's own formats."""
    _discard_if_stale(model)
    path = model.saved_path(form, sizing)
    if not path.exists():
        with making(path) as draft:
            _saver(model, sizing).save(form, draft)
    return path


def save_timed_trace(model: Model, path: Path) -> None:
    """At the inputs that are timed. The one that `ensure_saved` keeps may be of other sizes."""
    _saver(model, "fixed").save("traced", path)


@lru_cache(maxsize=1)
def _saver(model: Model, sizing: str) -> saving.Saver:
    subject = _subject(model)
    if sizing == "fixed":
        return saving.Saver(subject.network, tuple(subject.inputs.values()))
    return saving.Saver(subject.network, *free_axes(subject.network, subject.traced, subject.axes))


def ensure_reference(model: Model) -> None:
    """Brings the saved inputs, and PyTorch's outputs for them, up to date."""
    _discard_if_stale(model)
    if model.input_path.exists() and model.expected_path.exists():
        return
    subject = _subject(model)
    feeds = {name: tensor.numpy() for name, tensor in subject.inputs.items()}
    with making(model.expected_path) as draft:
        if model.steps:
            step = decoding.by_hand(subject.run, subject.outputs)
            outputs = {"logits": decoding.greedy(step, feeds, model.steps)}
        else:
            outputs = dict(zip(subject.outputs, subject.run(feeds), strict=True))
        np.savez(draft.with_name(model.input_path.name), allow_pickle=False, **feeds)
        np.savez(draft, allow_pickle=False, **outputs)


@contextmanager
def making(path: Path) -> Iterator[Path]:
    """Yields a draft of `path`. It moves into place only when whole, after any file beside it."""
    start = time.perf_counter()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        yield draft
        for file in sorted(draft.parent.iterdir(), key=lambda file: file == draft):
            file.replace(path.with_name(file.name))
    print(f"{path.name}: {time.perf_counter() - start:.1f} s", file=sys.stderr)


def _discard_if_stale(model: Model) -> None:
    onnx_files = starmap(model.onnx_path, product(model.sources(EXPORTERS), SIZINGS))
    discard_unless_from(
        repr(model), MODEL_DIR / f"{model.name}.stamp", [*onnx_files, model.expected_path]
    )
    discard_unless_from(
        repr(model) + inspect.getsource(saving),
        MODEL_DIR / f"{model.name}.saved.stamp",
        starmap(model.saved_path, product(FORMATS, SIZINGS)),
    )


def discard_unless_from(recipe: str, stamp: Path, files: Iterable[Path]) -> None:
    """`stamp` remembers which recipe the files were made from."""
    current = fingerprint(recipe)
    if stamp.exists() and stamp.read_text() == current:
        return
    for file in files:
        file.unlink(missing_ok=True)
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.write_text(current)


def fingerprint(recipe: str) -> str:
    """Changes with `recipe`, with the networks and with the packages that export them."""
    versions = [metadata.version(name) for name in _PACKAGES]
    digest = hashlib.sha256(repr((recipe, versions)).encode())
    package = Path(__file__).parent
    for source in (package / "pytorch.py", *sorted(package.glob("networks/*.py"))):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.export", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=EVERY_MODEL, default=list(MODELS))
    parser.add_argument("--exporters", nargs="+", choices=EXPORTERS, default=EXPORTERS)
    parser.add_argument("--sizings", nargs="+", choices=SIZINGS, help="default: the one timed")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=[], help="PyTorch's own")
    arguments = parser.parse_args(argv)
    for model in (EVERY_MODEL[name] for name in arguments.models):
        ensure_reference(model)
        sizings = arguments.sizings or [model.sizing]
        for source, sizing in product(model.sources(arguments.exporters), sizings):
            ensure_onnx(model, source, sizing)
        for sizing, form in product(sizings, model.formats):
            if form in arguments.formats:
                ensure_saved(model, form, sizing)


if __name__ == "__main__":
    main()
