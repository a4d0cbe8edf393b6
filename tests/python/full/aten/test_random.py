"""Random operators have PyTorch's types, shapes and distributions."""

import numpy as np
import pytest
import torch
from harness import Program, check, check_fails, rand

import rushlight

SHAPE = (100, 50, 2)


def distance(ours, theirs):
    """Kolmogorov and Smirnov's, between two samples."""
    ours, theirs = (np.sort(np.float64(x).round(4), axis=None) for x in (ours, theirs))
    points = np.concatenate([ours, theirs])
    ranks = [np.searchsorted(x, points, side="right") / x.size for x in (ours, theirs)]
    return np.abs(ranks[0] - ranks[1]).max()


@pytest.mark.parametrize(
    "source",
    [
        "torch.rand(a.shape)",
        "torch.rand(a.shape, dtype=torch.float16)",
        "torch.randn(a.shape, dtype=torch.float64)",
        "torch.rand_like(a)",
        "torch.randn_like(a) - torch.randn_like(a)",
        "torch.rand_like(torch.ones([100, 100]))",
        "torch.randint(5, a.shape)",
        "torch.randint(5, a.shape, dtype=None)",
        "torch.randint(-3, 4, a.shape, dtype=torch.int8)",
        "torch.randint_like(a, 3)",
        "torch.randint_like(a, 2, 9)",
        "torch.randperm(a.numel())",
        "torch.normal(a, 2.0)",
        "torch.normal(1.0, a)",
        "torch.normal(a, a)",
        "torch.normal(1.0, 3.0, a.shape)",
        "aten.normal_functional(a, 1.0, 2.0)",
        "a.clone().normal_(3.0, 0.5)",
        "a.clone().uniform_(-2.0, 5.0)",
        "a.clone().exponential_(2.0)",
        "a.clone().cauchy_(1.0, 2.0)",
        "a.clone().log_normal_(0.5, 0.25)",
        "a.long().random_(4)",
        "a.long().random_(2, 5)",
        "torch.bernoulli(a)",
        "torch.bernoulli(a, 0.8)",
        "a.long().bernoulli_(a)",
        "a.clone().bernoulli_()",
        "torch.multinomial(torch.tensor([1.0, 0.0, 3.0]), 10000, True)",
        "torch.multinomial(torch.tensor([1.0, 0.5, 6.0, 2.0]).expand(5000, 4), 2)",
        "torch.dropout(a, 0.3, True)",
        "torch.alpha_dropout(a, 0.3, True)",
        "torch.feature_dropout(a, 0.3, True).sum(2)",
        "torch.feature_alpha_dropout(a, 0.3, True).sum(2)",
        "torch.native_dropout(a, 0.3, True)[0]",
        "torch.native_dropout(a, 0.3, True)[1]",
        "torch.rrelu(-a, 0.1, 0.5, True)",
    ],
)
def test_distributions(source):
    a = torch.full(SHAPE, 0.25)
    program = Program(source, a=a)
    expected = program.expected(a=a).numpy()
    samples = [program.actual(a=a) for _ in range(3)]
    for sample in samples:
        assert (sample.dtype, sample.shape) == (expected.dtype, expected.shape)
        # Equal distributions exceed this about once in ten billion tries.
        assert distance(sample, expected) < 5 / np.sqrt(expected.size)
    assert len({sample.tobytes() for sample in samples}) == len(samples)


def test_each_trip_of_a_loop_and_each_size_draws_anew():
    program = Program("[torch.rand_like(a) for _ in range(5)]", a=rand(1))
    firsts = [x[0] for n in (3, 3, 4, 5, 5) for x in program.actual(a=rand(n).double())]
    assert len(set(firsts)) == len(firsts)


def test_what_is_certain():
    source = """
        torch.dropout(a, 1.0, True), torch.native_dropout(a, 0.5, False),
        torch.randperm(9).sort()[0],
        torch.multinomial(a.abs(), 3).sort()[0], torch.bernoulli(torch.ones_like(a)),
        torch.rand([0, 2]), aten.rrelu_with_noise_functional(a, a)[0]
    """
    check(source, a=rand(2, 3))


@pytest.mark.parametrize(
    "source",
    [
        "torch.rand([2], dtype=torch.int64)",
        "torch.randint(3, 3, [2])",
        "torch.randperm(-1)",
        "torch.normal(a, -1.0)",
        "torch.bernoulli(a.abs() + 2)",
        "torch.multinomial(-a.abs(), 1)",
        "torch.multinomial(a.abs(), 4)",
        "torch.dropout(a, 1.5, False)",
        "a.clone().uniform_(2.0, 1.0)",
        "a.clone().exponential_(0.0)",
    ],
)
def test_what_pytorch_refuses_is_refused(source):
    assert isinstance(check_fails(source, a=rand(2, 3)), rushlight.BadInputError)
