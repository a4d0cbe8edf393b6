"""The Arm32 command, under qemu, against eager PyTorch. `make test-arm32` builds it."""

import json
import subprocess

import numpy as np
import pytest

from bench.accuracy import TOLERANCE, relative_error
from bench.catalog import CONV_NETS, INPUT_NAME, ROOT
from bench.export import ensure_onnx, ensure_saved, network_of
from bench.networks.seeding import pictures
from bench.pytorch import run_eager

QEMU = ["qemu-arm", "-cpu", "cortex-a9", "-L", "/usr/arm-linux-gnueabihf"]
COMMAND = ROOT / "build" / "arm32" / "bin" / "rushlight"
# Small, since emulated arithmetic is a thousand times slower; odd, so that no row is whole vectors.
SIZE = (67, 45)


def error_of(model, file, size, folder):
    image = pictures((1, model.channels, *size))
    np.save(folder / f"{INPUT_NAME}.npy", image.numpy())
    arguments = ["run", file, folder / f"{INPUT_NAME}.npy", "-o", folder / "out.npz", "--json"]
    report = subprocess.run([*QEMU, COMMAND, *arguments], stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(report)["instruction_set"] == "neon"
    with np.load(folder / "out.npz") as outputs:
        return relative_error(list(outputs.values()), run_eager(network_of(model), image))


@pytest.mark.parametrize("name", CONV_NETS)
def test_matches_pytorch(name, tmp_path):
    model = CONV_NETS[name]
    assert error_of(model, ensure_onnx(model, "legacy", "dynamic"), SIZE, tmp_path) <= TOLERANCE


def test_every_row_of_a_styled_picture_matches_from_torchscript(tmp_path):
    model = CONV_NETS["style"]
    file = ensure_saved(model, "traced", "fixed")
    assert error_of(model, file, (model.side, model.side), tmp_path) <= TOLERANCE
