"""PyTorch's tensors, which `make test-full` brings."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tiny_models import unary_model

import rushlight

torch = pytest.importorskip("torch")


def image():
    return torch.arange(-60.0, 60.0).reshape(2, 3, 4, 5)


TENSORS = {
    "dense": image(),
    "channels last": image().contiguous(memory_format=torch.channels_last),
    "slice": image()[1:, :, ::2, 1:4],
    "expanded": image()[:1].expand(3, -1, -1, -1),
    "parameter": torch.nn.Parameter(image()),
    "pending negation": torch.complex(image(), image()).conj().imag,
    "scalar": torch.tensor(2.0),
    "empty": torch.empty(0, 3),
}


@pytest.mark.parametrize("kind", TENSORS)
def test_a_tensor_goes_in(kind):
    x = TENSORS[kind]
    assert_array_equal(rushlight.load(unary_model("Relu"))(x), x.relu().detach().numpy())


def test_a_run_writes_into_a_tensor():
    y = TENSORS["channels last"].clone()
    rushlight.load(unary_model("Relu")).run({"x": image()}, out={"y": y})
    assert torch.equal(y, image().relu())


def test_bfloat16_goes_in():
    result = rushlight.load(unary_model("Transpose", dtype="bfloat16"))(image()[0, 0].bfloat16())
    assert_array_equal(result.astype(np.float32), image()[0, 0].T.numpy())


@pytest.mark.parametrize("x", [image().to_sparse(), image().to("meta"), image().to(torch.cfloat)])
def test_a_tensor_that_cannot_be_read_is_refused(x):
    with pytest.raises(rushlight.BadInputError, match="Argument 1"):
        rushlight.load(unary_model("Relu"))(x)
