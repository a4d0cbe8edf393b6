"""What it takes to put a model into another engine."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from bench.catalog import MODEL_DIR, Model
from bench.engines import Engine


@dataclass(frozen=True)
class Converter:
    """Runs in a process of its own, which may import PyTorch."""

    write: Callable[[Model, Path, Path], None]
    """Takes the model, its ONNX file, and the file to make."""
    suffix: str
    reads_onnx: bool


@dataclass(frozen=True)
class Peer:
    engine: Engine
    distribution: str
    converter: Converter | None = None

    def version(self) -> str | None:
        """None if it is not installed."""
        try:
            return metadata.version(self.distribution)
        except metadata.PackageNotFoundError:
            return None

    def file_for(self, model: Model, onnx: Path) -> Path:
        if self.converter is None:
            return onnx
        stem = onnx.stem if self.converter.reads_onnx else model.name
        return MODEL_DIR / "peers" / f"{stem}{self.converter.suffix}"


def failure_note(file: Path) -> Path:
    """Says why `file` could not be made, so that this is not tried in every run."""
    return file.with_name(f"{file.name}.failed")
