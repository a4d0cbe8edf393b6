import pytest
import torch
from harness import (
    FLOATS,
    check,
    check_dtypes,
    check_exported,
    check_fails,
    check_in_place,
    check_sizes,
    check_views,
    rand,
)


def operands(*shape, dtype=torch.float32):
    channels = shape[1]
    lists = {name: rand(channels, dtype=dtype) for name in ("w", "b", "mean")}
    variance = rand(channels, dtype=dtype, low=1, high=3)
    return {"x": rand(*shape, dtype=dtype), **lists, "var": variance}


@pytest.mark.parametrize("shape", [(5, 4), (3, 4, 5), (2, 4, 3, 3)])
@pytest.mark.parametrize(
    "call",
    [
        "batch_norm(x, w, b, mean, var, False, 0.1, 1e-3, True)",
        "batch_norm(x, None, None, mean, var, True, 0.3, 1e-3, True)",
        "batch_norm(x, w, None, None, None, True, 0.3, 1e-3, True)",
        "_batch_norm_impl_index(x, w, b, mean, var, True, 0.1, 1e-3, True)",
        "native_batch_norm(x, None, b, mean, var, False, 0.1, 1e-3)",
        "_native_batch_norm_legit(x, w, b, mean, var, True, 0.1, 1e-3)",
        "_native_batch_norm_legit(x, w, b, True, 0.1, 1e-3)",
        "_native_batch_norm_legit_no_training(x, w, b, mean, var, 0.1, 1e-3)",
        "_native_batch_norm_legit_functional(x, w, b, mean, var, True, 0.1, 1e-3)",
        "_batch_norm_no_update(x, w, b, mean, var, 0.1, 1e-3)",
        "_batch_norm_with_update(x, w, b, mean, var, 0.1, 1e-3)",
        "_batch_norm_with_update_functional(x, w, b, mean, var, 0.1, 1e-3)",
    ],
)
def test_batch_norms_and_their_running_statistics(call, shape):
    check_in_place(f"aten.{call}", **operands(*shape))


@pytest.mark.parametrize("measured", [False, True])
def test_instance_norms_and_their_running_statistics(measured):
    call = f"torch.instance_norm(x, w, b, mean, var, {measured}, 0.2, 1e-3, True)"
    check_in_place(call, **operands(3, 4, 5, 2))


EACH_KIND = """
    F.batch_norm(x, mean, var, w, b), F.instance_norm(x), F.group_norm(x, 2, w, b),
    F.group_norm(x, 1), F.layer_norm(x, [4], w, b), F.layer_norm(x, x.shape[1:]),
    torch.rms_norm(x, [4], w), torch.rms_norm(x * 1e-3, x.shape[2:]), torch.rms_norm(x, [4], w, 0.1)
"""


def test_types_views_and_sizes():
    check_dtypes(EACH_KIND, lambda dtype: operands(2, 4, 3, 4, dtype=dtype))
    check_views(EACH_KIND, **operands(2, 4, 3, 4))
    check_sizes(EACH_KIND, lambda n: operands(1 + n % 3, 4, n, 4))


def test_half_inputs_take_float32_parameters():
    arguments = operands(2, 4, 4) | {"x": rand(2, 4, 4, dtype=torch.bfloat16)}
    check("F.batch_norm(x, mean, var, w, b), F.layer_norm(x, [4], w, b)", **arguments)


def test_further_results():
    source = """
        torch.native_layer_norm(x, [3, 4], None, None, 1e-3),
        torch.native_layer_norm(x, [4], w, b, 0.),
        torch.native_group_norm(x, w, b, 2, 4, 12, 2, 1e-3), aten._fused_rms_norm(x, [4], w, None)
    """
    check_dtypes(source, lambda dtype: operands(2, 4, 3, 4, dtype=dtype), FLOATS[:2])


def test_empty_batches():
    source = "F.batch_norm(x, mean, var, w, b), F.layer_norm(x, [4]), torch.group_norm(x, 2)"
    check(source, **operands(0, 4, 4))
    check("F.batch_norm(x, x, x)", x=rand(0))


@pytest.mark.parametrize("shape", [(0, 4), (0, 5, 2), (2, 0, 3), (2, 4, 0)])
def test_a_batch_norm_checks_nothing_of_an_empty_input(shape):
    source = """
        F.batch_norm(x, mean, var, w, b), F.batch_norm(x, None, None),
        F.batch_norm(x.long(), mean, var), F.batch_norm(x.long(), mean, var, w),
        F.batch_norm(x, mean, var, w.double())
    """
    check(source, **operands(2, 4) | {"x": rand(*shape)})


def test_a_batch_norm_goes_between_empty_batches_and_others():
    source = "F.batch_norm(x, mean, var, w, b)"
    check_sizes(source, lambda n: operands(n, 4, 3), (2, 0, 3, 0, 5))


def test_a_batch_norm_after_a_convolution_without_bias_keeps_its_mean():
    source = "F.batch_norm(torch.conv2d(x, k), mean, var, w, b)"
    check(source, **operands(1, 4, 5, 5), k=rand(4, 4, 3, 3))


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
def test_weight_norm(axis):
    source = f"""
        g = torch.norm_except_dim(u, 2, {axis})
        return g, torch.norm_except_dim(v, 1, {axis}), torch._weight_norm(v, g, {axis})
    """
    check_dtypes(source, lambda t: {name: rand(3, 4, 5, dtype=t) for name in "uv"}, FLOATS[:2])


def test_weight_norm_of_a_list_and_with_its_norms():
    source = "torch._weight_norm(g, g * 2), torch._weight_norm_interface(v, g[:, None])"
    check(source, v=rand(3, 4), g=rand(3))


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(EACH_KIND, decompose=decompose, **operands(2, 4, 3, 4))


@pytest.mark.parametrize(
    "call",
    [
        "batch_norm(x, w, b, None, None, False, 0.1, 1e-5, True)",
        "batch_norm(x, w[:3], b, mean, var, False, 0.1, 1e-5, True)",
        "batch_norm(x.double(), w, b, mean, var, False, 0.1, 1e-5, True)",
        "batch_norm(w, w, b, mean, var, False, 0.1, 1e-5, True)",
        "group_norm(x, 3)",
        "group_norm(x, -2)",
        "layer_norm(x, [4])",
        "layer_norm(x, [5], w)",
        "layer_norm(x, [1, 2, 4, 5])",
        "norm_except_dim(x, 2, 3)",
    ],
)
def test_bad_arguments_are_refused(call):
    check_fails(f"torch.{call}", **operands(2, 4, 5))
