import pytest
import torch
from harness import (
    FLOATS,
    check,
    check_dtypes,
    check_exported,
    check_fails,
    check_sizes,
    check_views,
    rand,
)

PAIRS = """
    aten.mse_loss(a, b, how), aten.l1_loss(a, b[0], how), aten.smooth_l1_loss(a, b, how, 0.7),
    aten.smooth_l1_loss(a, b, how, 0.0), aten.huber_loss(a, b, how, 0.7),
    aten.binary_cross_entropy(p, q, b[0], how), aten.binary_cross_entropy(p.round(), q, None, how),
    aten.binary_cross_entropy_with_logits(a * 30, q, None, None, how),
    aten.binary_cross_entropy_with_logits(a, q, p[0], q[0], how),
    aten.kl_div(a, q.round() * p, how), aten.kl_div(a, b, how, log_target=True),
    aten.soft_margin_loss(a, b.sign(), how),
    aten.margin_ranking_loss(a, b, (p - q).sign(), 0.2, how),
    aten.hinge_embedding_loss(a, (q * 2 - 1).round(), 0.7, how),
    aten.cosine_embedding_loss(a, b, (p - q).sign()[:, 0], -0.2, how),
    aten.poisson_nll_loss(a, q * 4, True, True, 1e-8, how),
    aten.poisson_nll_loss(p, q * 4, False, False, 1e-3, how),
    aten.triplet_margin_loss(a, b, p, 0.5, 2.0, 1e-6, True, how)
"""


def pairs(how, dtype=torch.float32, rows=3):
    numbers = {name: rand(rows, 4, dtype=dtype) for name in "ab"}
    return numbers | {name: rand(rows, 4, dtype=dtype, high=1) for name in "pq"} | {"how": how}


@pytest.mark.parametrize("how", [0, 1, 2])
def test_losses_of_pairs(how):
    check_dtypes(PAIRS, lambda dtype: pairs(how, dtype), FLOATS[:2])


def test_views_empty_tensors_and_mixed_types():
    check_views(PAIRS, **pairs(0))
    check("aten.mse_loss(a, b), aten.l1_loss(a, b, 2)", **pairs(1, rows=0))
    check("aten.mse_loss(a, b.double()), aten.l1_loss(a, b.long())", **pairs(1))


@pytest.mark.parametrize("how", [0, 1, 2])
@pytest.mark.parametrize(
    "call",
    [
        "l1_loss(a, b, how)",
        "margin_ranking_loss(a, b, signs, 0.5, how)",
        "hinge_embedding_loss(a, signs, 2.5, how)",
        "cosine_embedding_loss(a, b, signs[:, 0], 0.5, how)",
        "poisson_nll_loss(a, b.abs(), True, True, 1e-8, how)",
    ],
)
def test_some_losses_take_integers(call, how):
    def operands(dtype):
        numbers = {name: rand(3, 4, dtype=dtype) for name in "ab"}
        return numbers | {"signs": rand(3, 4, dtype=dtype).sign(), "how": how}

    check_dtypes(f"aten.{call}", operands, (torch.int64, torch.int32))


@pytest.mark.parametrize(
    "call",
    [
        "margin_ranking_loss(a, b, (p - q).sign().double(), 0.5, how)",
        "soft_margin_loss(a, b.sign().double(), how)",
        "binary_cross_entropy_with_logits(a.double(), q, None, None, how)",
    ],
)
def test_a_loss_of_mixed_types_has_the_type_that_pytorch_gives_it(call):
    check(f"aten.{call}", tolerance=1e-5, **pairs(0))


def classes(shape, how, dtype=torch.float32):
    samples, count = (shape[:1] + shape[2:], shape[1]) if len(shape) > 1 else ((), shape[0])
    return {
        "x": rand(*shape, dtype=dtype),
        "t": rand(*samples, dtype=torch.int64, low=0, high=count),
        "p": rand(*shape, dtype=dtype, high=1),
        "w": rand(count, dtype=dtype, high=1),
        "how": how,
    }


CLASSES = """
    aten.cross_entropy_loss(x, t, None, how), aten.cross_entropy_loss(x, t, w, how, 1, 0.2),
    aten.cross_entropy_loss(x, t, None, how, -100, 0.2), aten.cross_entropy_loss(x, p, None, how),
    aten.cross_entropy_loss(x, p, w, how, -100, 0.2), aten.nll_loss_nd(x, t - 1, w, how, -1),
"""


@pytest.mark.parametrize("how", [0, 1, 2])
@pytest.mark.parametrize("shape", [(4,), (6, 4), (2, 4, 3), (2, 4, 3, 2)])
def test_losses_over_classes(shape, how):
    source = CLASSES
    if len(shape) != 3:
        name = "nll_loss2d" if len(shape) == 4 else "nll_loss"
        source += f"aten.{name}(x, t, None, how), aten.{name}_forward(x, t, w, how, 2)"
    check_dtypes(source, lambda dtype: classes(shape, how, dtype), FLOATS[:2])


def test_sizes_vary():
    check_sizes(CLASSES, lambda n: classes((n, n + 2), 1))


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    source = "F.cross_entropy(x, t, w), F.mse_loss(x, p), F.binary_cross_entropy_with_logits(x, p)"
    arguments = classes((6, 4), 1)
    del arguments["how"]
    check_exported(source, decompose=decompose, **arguments)


@pytest.mark.parametrize(
    "call",
    [
        "nll_loss(x, t + 4)",
        "nll_loss(x, t - 4)",
        "nll_loss(x, t[:1])",
        "nll_loss(x, t.int())",
        "nll_loss(x, t, w[:3])",
        "cross_entropy_loss(x, t, None, 1, -100, 1.5)",
        "huber_loss(x, p, 1, 0.0)",
        "mse_loss(x, t)",
    ],
)
def test_bad_arguments_are_refused(call):
    check_fails(f"aten.{call}", **classes((6, 4), 1))
