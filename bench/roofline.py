"""The least time that this machine's multipliers and memory allow a model."""

import os
import platform
import subprocess
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

from bench.catalog import Model, read_arrays
from bench.engines import RUSHLIGHT


@dataclass(frozen=True)
class Work:
    flops: float
    """By each operator's definition. Winograd's method needs fewer, and can beat the roofline."""
    bytes: float
    """Of the weights."""

    @staticmethod
    def of(model: Model, onnx: Path) -> "Work":
        loaded = RUSHLIGHT.open(onnx, 1)
        flops = sum(step.flops for step in loaded.profile(read_arrays(model.input_path)))
        # A weight that is read in a run is multiplied at least once; an embedding's are not.
        return Work(flops, min(loaded.weight_bytes, 2 * flops))


@dataclass(frozen=True)
class Roofline:
    flops_per_second: float
    bytes_per_second: float

    @staticmethod
    def measure(threads: int) -> "Roofline":
        """Runs peak.c on that many cores at once."""
        native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder) / "peak"
            source = Path(__file__).with_name("peak.c")
            flags = ["-O2", "-ffp-contract=fast", native, "-pthread", "-o", str(program)]
            subprocess.run([os.environ.get("CC", "cc"), *flags, source], check=True)
            rates = subprocess.check_output([program, str(threads)])
        return Roofline(*map(float, rates.split()))

    def raised_to(self, other: "Roofline") -> "Roofline":
        return Roofline(*map(max, astuple(self), astuple(other)))

    def least_seconds(self, work: Work) -> float:
        return max(work.flops / self.flops_per_second, work.bytes / self.bytes_per_second)
