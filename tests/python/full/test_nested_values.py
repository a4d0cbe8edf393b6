"""Python's values reach a scripted module, and come back, as they do in PyTorch."""

import io
import json
import subprocess
from typing import Any, NamedTuple

import numpy as np
import pytest
import torch
from torch import Tensor, nn

import rushlight


class Point(NamedTuple):
    x: int
    y: Tensor


class Mirror(nn.Module):
    def __init__(self):
        super().__init__()
        self.last = torch.zeros(2)

    def forward(self, value: Any):
        return value

    @torch.jit.export
    def moved(self, point: Point, scales: dict[int, float], flag: bool, word: str | None):
        return Point(point.x + 1, point.y * scales[point.x]), not flag, word

    @torch.jit.export
    def widths(self, images: list[Tensor]):
        return [image.size(2) for image in images]

    @torch.jit.export
    def exchange(self, x: Tensor):
        former, self.last = self.last, x
        return former, self.last


@pytest.fixture(scope="module")
def file():
    buffer = io.BytesIO()
    torch.jit.save(torch.jit.script(Mirror()), buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -(2**63),
        0.1,
        "né\0",
        (),
        [],
        {},
        ([1, 2], {"a": (None, 1.5)}),
        {2: 1, (1, "a"): 0},
    ],
)
def test_a_plain_value_comes_back_as_it_went(file, value):
    assert repr(rushlight.load(file)(value)) == repr(value)


def test_tensors_keep_their_types_wherever_they_are(file):
    key = torch.arange(2)
    result = rushlight.load(file)({key: [torch.ones(2, dtype=torch.bfloat16), np.float16(3)]})
    ((found, (brain, half)),) = result.items()
    assert found.tolist() == [0, 1]
    assert (brain.dtype.name, brain.tolist(), half.dtype, half.shape) == (
        "bfloat16",
        [1, 1],
        "f2",
        (),
    )


def test_a_named_tuple_goes_in_and_out(file):
    model = rushlight.load(file)
    point, flag, word = model.call("moved", Point(2, torch.ones(1)), {2: 3}, np.True_, word=None)
    assert (point.x, point.y.tolist(), flag, word) == (3, [3], False, None)


def test_the_state_shares_no_memory_with_the_caller(file):
    model = rushlight.load(file)
    for call in range(1, 4):
        given = np.full(2, call, np.float32)
        former, kept = model.call("exchange", given)
        assert former.tolist() == [call - 1] * 2
        given[:] = former[:] = kept[:] = -1


def test_the_command_reads_literals_by_their_types(file, rushlight_command, tmp_path, source_dir):
    def run(*arguments):
        command = [rushlight_command, "run", "m.pt", "--json", "--method", *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
        return {o["name"]: o.get("text", o["max"]) for o in json.loads(result.stdout)["outputs"]}

    (tmp_path / "m.pt").write_bytes(file)
    np.save(tmp_path / "y.npy", np.ones(1, np.float32))
    found = run("moved", '[2, "y.npy"]', '{"2": 3}', "True", "word=7")
    assert found == {"output.0.x": 3, "output.0.y": 3, "output.1": 0, "output.2": "7"}
    cat = str(source_dir / "examples/demo/cat_small.png")
    for images in (cat, json.dumps([cat, cat])):
        assert run("widths", images, "--size", "9x7") == {"output": 9}
