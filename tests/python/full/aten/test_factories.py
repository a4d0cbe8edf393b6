"""New tensors, conversions, and the way between tensors and numbers."""

import itertools

import pytest
import torch
from harness import (
    DTYPES,
    Program,
    check,
    check_aliasing,
    check_dtypes,
    check_exported,
    check_fails,
    check_in_place,
    check_sizes,
    rand,
)

import rushlight


@pytest.mark.parametrize(
    "call",
    [
        "zeros([2, 3], {})",
        "ones([0, 3], {})",
        "full([2], 2.5, {})",
        "full([2], 3, {})",
        "full([2], True, {})",
        "full([2], 300, {})",
        "empty([2, 3], {}).fill_(1)",
        "scalar_tensor(3, {})",
        "eye(3, {})",
        "eye(2, 4, {})",
        "arange(5, {})",
        "arange(2, 11, 3, {})",
        "arange(9, 0, -2, {})",
        "arange(3, 3, {})",
        "arange(0.5, 4.5, 1.5, {})",
        "range(1, 7, 2, {})",
        "linspace(0, 10, 7, {})",
        "linspace(1.5, 20.5, 4, {})",
        "linspace(2, 3, 1, {})",
        "linspace(2, 3, 0, {})",
        "logspace(0, 4, 5, 2.0, {})",
        "tensor(2.1, {})",
        "tensor(True, {})",
        "tensor([[1, 2], [3, 4]], {})",
        "tensor([0.1, 2.0], {})",
        "as_tensor([True, False], {})",
        "zeros_like(a, {})",
        "ones_like(a, {})",
        "full_like(a, 2.5, {})",
        "empty_like(a, {}).zero_()",
        "new_zeros(a, [2], {})",
        "new_ones(a, [2], {})",
        "new_full(a, [2], 7, {})",
        "new_empty(a, [2], {}).zero_()",
    ],
)
def test_factories_in_every_type(call):
    check(f"aten.{call.format('')}", a=rand(2, 3, dtype=torch.int16))
    check_dtypes(f"aten.{call.format('dtype=a.dtype')}", lambda dtype: {"a": rand(2, dtype=dtype)})


def test_fractional_ranges():
    source = """
        torch.arange(0, 1, 0.1), torch.arange(-1.0, 2.0, 0.3, dtype=torch.float64),
        torch.linspace(-1, 1, 321), torch.linspace(a[0], a[1], 5), torch.logspace(-2, 1.5, 9)
    """
    check(source, a=rand(2))


def test_triangle_indices():
    for rows, columns, offset in itertools.product((0, 4), (3,), (-1, 0, 2)):
        source = "torch.tril_indices(r, c, k), torch.triu_indices(r, c, k, dtype=torch.int32)"
        check(source, r=rows, c=columns, k=offset)


@pytest.mark.parametrize(
    "expression",
    [
        "torch.zeros_like(a.permute(2, 0, 3, 1))",
        "torch.ones_like(a, memory_format=torch.channels_last)",
        "torch.empty([2, 3, 4, 5], memory_format=torch.channels_last)",
        "torch.empty_strided([2, 3], [1, 2])",
        "torch.empty_strided([2, 3], [8, 2])",
        "a.new_empty_strided([2, 3], [3, 1])",
        "torch.empty_permuted([2, 3, 4], [1, 2, 0])",
        "a.transpose(0, 2).double()",
        "a.to(memory_format=torch.channels_last)",
        "aten._to_copy(a.transpose(0, 1), memory_format=torch.contiguous_format)",
    ],
)
def test_strides(expression):
    check(f"x = {expression}\nreturn x.stride(), x.fill_(2)", a=rand(2, 3, 4, 5))


def test_conversions_between_all_types():
    def pair(dtypes):
        return {"a": rand(9, low=0, high=100).to(dtypes[0]), "b": rand(1, dtype=dtypes[1])}

    check_dtypes("a.to(b.dtype)", pair, list(itertools.product(DTYPES, DTYPES)))


def test_floats_are_truncated_and_wrap_in_narrow_integers():
    names = ["Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double"]
    source = ", ".join(f"torch._cast_{name}(a)" for name in names)
    check(source, a=torch.tensor([-1.5, -0.5, 0.9, 127.9, 255.9, 256.0, 300.5, 40000.0]))


@pytest.mark.parametrize(
    "expression",
    [
        "a.to(torch.float32)",
        "a.to(torch.float32, copy=True)",
        "a.to(torch.float64)",
        "a.to(a.device)",
        "a.to(torch.device('cpu'), torch.float64)",
        "a.to(dtype=torch.float32, layout=torch.strided, device=a.device)",
        "a.to(a)",
        "a.to(b)",
        "a.to(a.device, copy=True)",
        "a.t().to(memory_format=torch.contiguous_format)",
        "a.type_as(a)",
        "a.type_as(b)",
        "a.cpu()",
        "torch.as_tensor(a)",
        "torch.as_tensor(a, dtype=torch.int32)",
        "aten._to_copy(a)",
        "aten.lift_fresh(a)",
        "aten.lift_fresh_copy(a)",
        "aten.copy(a, b)",
        "aten.fill(a, 2)",
        "F.dropout(a, 0.5, False)",
        "torch.dropout(a, 0.0, True)",
        "torch.feature_dropout(a, 0.5, False)",
        "torch.alpha_dropout(a, 0.5, False)",
        "torch.feature_alpha_dropout(a, 0.5, False)",
        "torch.native_dropout(a, 0.5, False)[0]",
    ],
)
def test_a_copy_is_made_only_where_pytorch_makes_one(expression):
    check_aliasing(expression, a=rand(2, 3), b=rand(3, dtype=torch.int64))


def test_a_model_that_moves_to_a_gpu_stays_where_it_is():
    a = rand(3)
    source = "a.cuda(), a.to(torch.device('cuda:1')), a.pin_memory()"
    for result in Program(source, a=a).actual(a=a):
        assert result.tolist() == a.tolist()


@pytest.mark.parametrize(
    "expression",
    [
        "a.copy_(b)",
        "a[:, 1].copy_(b[0])",
        "b.copy_(a[0] * 5)",
        "a[0].fill_(2)",
        "a.t().fill_(b[1])",
        "b[1:].zero_()",
        "torch.dropout_(a, 0.5, False)",
    ],
)
def test_whole_writes(expression):
    check_in_place(expression, a=rand(2, 3), b=rand(3, dtype=torch.int64))


def test_numbers_of_tensors():
    source = """
        int(a), float(a), bool(a), a.item(), a.is_nonzero(), aten._local_scalar_dense(a),
        aten.ScalarImplicit(a[0, 0])
    """
    check_dtypes(source, lambda dtype: {"a": (rand(1, 1).abs() * 5).to(dtype)})
    check("aten.IntImplicit(n), aten.FloatImplicit(x)", n=torch.tensor(2**60 + 1), x=rand())


def test_a_number_that_was_read_is_read_again():
    program = Program("a * 2 if bool(a.sum() > 0) else a + int(a[0])", a=rand(3))
    for _ in range(8):
        program.check(a=rand(3) * 5)


@pytest.mark.parametrize(
    ("annotation", "dtype"), [("int", torch.int64), ("float", torch.float32), ("bool", torch.bool)]
)
def test_lists_of_tensors(annotation, dtype):
    source = f"x: List[List[{annotation}]] = a.t().tolist()\nreturn x"
    check_sizes(source, lambda n: {"a": rand(n, 2, dtype=dtype)}, (3, 3, 0))


@pytest.mark.parametrize("shape", [[2**20, 2**15], [2**34, 0]])
def test_lists_have_a_limit(shape):
    source = "x: List[List[float]] = a.expand(shape).tolist()\nreturn x"
    with pytest.raises(rushlight.LimitError):
        Program(source, a=rand(1), shape=shape).actual(a=rand(1), shape=shape)


def test_tensors_of_numbers():
    for number in (3, 0.1, True):
        check("torch.ops.prim.NumToTensor(n), torch.tensor(n), torch.tensor([[n], [n]])", n=number)


def test_an_empty_list_needs_a_dtype():
    check("torch.tensor(n, dtype=torch.int32)", n=[])
    with pytest.raises(rushlight.UnsupportedError, match="dtype"):
        Program("torch.tensor(n)", n=[]).actual(n=[])


def test_equality_of_whole_tensors():
    program = Program("torch.equal(a, b), torch.allclose(a, b, 0.1)", a=rand(), b=rand())
    a = rand(2, 3)
    for b in (a, a * 1.01, a + 1, a[0], a * torch.nan):
        program.check(a=a, b=b)
    program.check(a=a[:0], b=a[:0])


@pytest.mark.parametrize(
    "source",
    [
        "int(a)",
        "bool(a[:0])",
        "int(a[0, 0] / 0)",
        "torch.zeros([a.size(0) - 3])",
        "torch.eye(-1)",
        "torch.arange(0, 5, 0)",
        "torch.arange(float('nan'), dtype=torch.int64)",
        "torch.arange(5, a.size(0))",
        "torch.linspace(0, 1, -1)",
        "torch.tensor([[1, 2], [3]])",
        "torch.empty_permuted([2, 3], [0, 0])",
        "torch.empty_strided([2, 3], [1])",
        "a.clone().copy_(a.t())",
        "a[:1].clone().copy_(a)",
        "a.clone().fill_(a[0])",
        "a.to(memory_format=torch.channels_last)",
    ],
)
def test_what_pytorch_refuses_is_refused(source):
    assert isinstance(check_fails(source, a=rand(2, 3)), rushlight.BadInputError)


SIZED = """
    n = a.size(0)
    return (
        torch.zeros([n, 2]), torch.full([2, n], n), torch.arange(n), torch.arange(1, 2 * n, 3) / 2,
        torch.linspace(-1, 1, n), torch.eye(n), torch.ones_like(a), a.new_ones([n + 1]),
        torch.tensor([n, 2 * n]), torch.zeros([3, n]).copy_(a), a.to(torch.int32),
    )
"""


def test_one_model_serves_every_size():
    check_sizes(SIZED, lambda n: {"a": rand(n)})


def test_sizes_as_a_tracer_computes_them():
    source = """
        n = torch.ops.prim.NumToTensor(a.size(0))
        half = int(torch.floor_divide(n + 1, torch.tensor(2)))
        return a[:half], a[: int(torch.floor(n.float() * 0.7))], a / n
    """
    check_sizes(source, lambda n: {"a": rand(n)})


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(SIZED, decompose=decompose, a=rand(5))
