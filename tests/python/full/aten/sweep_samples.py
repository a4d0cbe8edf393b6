"""Every operator on the samples of PyTorch's own test suite. It is slow, so name it to run it:

    pip install expecttest
    pytest tests/python/full/aten/sweep_samples.py -k float32

Each sample is traced, saved and loaded. Rushlight may refuse it as unsupported, which skips the
test; any other error, or another answer, fails it.
"""

import io
import itertools
import warnings

import pytest
import torch
from harness import assert_same
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

import rushlight

SAMPLES = 12
TOLERANCE = 1e-4
RANDOM = ("rand", "dropout", "normal", "bernoulli", "multinomial", "uniform", "cauchy", "rrelu")
RANDOM += ("exponential", "geometric", "fractional")
UNINITIALISED = ("empty", "resize_")
# The first needs a GPU, and in the second's tail PyTorch rounds to 0 where Rushlight does not.
LEFT_OUT = ("jiterator", "ndtr", *RANDOM, *UNINITIALISED)

# Which of equal elements these choose is left open, and integers are often equal.
ORDERING = ("sort", "argsort", "topk", "kthvalue", "mode")

CASES = [
    pytest.param(op, dtype, id=f"{op.full_name}-{str(dtype).removeprefix('torch.')}")
    for op in op_db
    for dtype in (torch.float32, torch.int64, torch.bool)
    if op.supports_dtype(dtype, "cpu") and not any(word in op.name for word in LEFT_OUT)
    if dtype == torch.float32 or op.name not in ORDERING
]


class Call(torch.nn.Module):
    """The operator, with a sample's tensors as its inputs and the rest as constants."""

    def __init__(self, op, sample):
        super().__init__()
        self.op = op.op
        self.leaves, self.tree = pytree.tree_flatten(((sample.input, *sample.args), sample.kwargs))

    def tensors(self):
        return [leaf.detach().clone() for leaf in self.leaves if isinstance(leaf, torch.Tensor)]

    def forward(self, *tensors):
        given = iter(tensors)
        leaves = [next(given) if isinstance(x, torch.Tensor) else x for x in self.leaves]
        arguments, keywords = pytree.tree_unflatten(leaves, self.tree)
        return tuple(pytree.tree_leaves(self.op(*arguments, **keywords)))


def traced(call):
    """The file and PyTorch's answer for it; None where PyTorch cannot trace, save or load it."""
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.jit.optimized_execution(False):
        warnings.simplefilter("ignore")
        try:
            torch.jit.save(torch.jit.trace(call, call.tensors(), check_trace=False), file)
            return file.getvalue(), torch.jit.load(io.BytesIO(file.getvalue()))(*call.tensors())
        except (RuntimeError, TypeError):
            return None


def drops_out(op, sample):
    if "multi_head_attention" in op.name:
        return sample.args[9] > 0
    return sample.kwargs.get("dropout_p", 0) > 0


@pytest.mark.parametrize(("op", "dtype"), CASES)
def test_samples(op, dtype):
    samples = list(itertools.islice(op.sample_inputs("cpu", dtype), 20 * SAMPLES))
    refusals = []
    for sample in samples[:: len(samples) // SAMPLES + 1]:
        call = Call(op, sample)
        dense = all(x.layout == torch.strided for x in call.tensors())
        if not dense or drops_out(op, sample) or (saved := traced(call.eval())) is None:
            continue
        try:
            actual = rushlight.load(saved[0], threads=1)(*call.tensors())
            assert_same(actual, saved[1], TOLERANCE)
        except rushlight.UnsupportedError as error:
            refusals.append(str(error))
        except (AssertionError, rushlight.Error) as error:
            error.add_note(sample.summary())
            raise
    if refusals:
        pytest.skip(refusals[0])
