"""What a tensor is, and its views: the same elements and the same aliasing as in PyTorch."""

import pytest
import torch
from harness import (
    Program,
    check_aliasing,
    check_dtypes,
    check_exported,
    check_in_place,
    check_sizes,
    check_views,
    rand,
)

SHAPES = [(), (0,), (5,), (1, 4), (3, 0, 2), (4, 1, 6), (2, 3, 4, 5)]

# Each is tried on every shape above, and must fail where PyTorch's does.
VIEWS = [
    "aten.alias(a)",
    "a.detach()",
    "a.data",
    "aten.lift_fresh(a).resolve_conj().resolve_neg()",
    "a.contiguous()",
    "a.contiguous(memory_format=torch.channels_last)",
    "a.clone()",
    "a.view(-1)",
    "a.view(2, -1)",
    "a.reshape(-1, -1)",
    "a.reshape(1, a.numel(), 1)",
    "a.transpose(0, -1).reshape(-1)",
    "a.view_as(a.transpose(0, -1))",
    "a.reshape_as(a.flatten())",
    "a.flatten(1)",
    "a.flatten(0, -2)",
    "a.flatten(-1, 0)",
    "a.transpose(0, -1).flatten(0, 1)",
    "a.ravel()",
    "a[..., ::2].ravel()",
    "a.unflatten(-1, [2, -1])",
    "a.unflatten(0, [1, 2, 2])",
    "a.squeeze()",
    "a.squeeze(0)",
    "a.squeeze(-2)",
    "a.squeeze([0, 1])",
    "a.squeeze([0, 0])",
    "a.unsqueeze(-1)",
    "a.unsqueeze(2)",
    "torch.atleast_1d(a)",
    "torch.atleast_2d(a)",
    "torch.atleast_3d(a)",
    "aten.atleast_1d(aten.atleast_2d(aten.atleast_3d([a, a])))[1]",
    "a.transpose(1, -1)",
    "a.swapaxes(0, -1).swapdims(0, 0)",
    "a.t()",
    "a.T",
    "a.mT",
    "a.mH",
    "a.permute(2, 0, -2)",
    "a.permute(0, 0)",
    "a.movedim(0, -1)",
    "a.moveaxis([0, 1], [-1, 0])",
    "a.movedim([0, 1], [1])",
    "a[1:]",
    "a[..., -3:100:2]",
    "a[3:1]",
    "aten.slice(a, 0, None, None, 0)",
    "a[-1]",
    "a.select(1, 2)",
    "a.narrow(-1, 1, 3)",
    "a.narrow(0, -2, 2)",
    "a.narrow(0, 5, 0)",
    "a.narrow(-1, torch.tensor(1), 2)",
    "a.narrow_copy(-1, 1, 2)",
    "a.diagonal()",
    "a.diagonal(1, -1, 0)",
    "a.diagonal(-2, 0, -1)",
    "a.diagonal(9)",
    "a.diagonal(0, 1, 1)",
    "torch.linalg.diagonal(a, offset=1)",
    "a.unfold(-1, 2, 2)",
    "a.unfold(0, 1, 3)",
    "a.unfold(0, 0, 1)",
    "a.as_strided([2, 2], [1, 2])",
    "a[1:].as_strided([2], [2])",
    "a.as_strided([2], [3], 1)",
    "a.as_strided([2], [-1], 1)",
]

PARTS = [
    "a.split(2)",
    "a.split(0)",
    "a.split(4, -1)",
    "a.split([1, 0, 3])",
    "a.split_with_sizes([5, -1])",
    "torch.unsafe_split(a, 3, -1) + torch.unsafe_chunk(a, 2) + a.unsafe_split_with_sizes([1, 3])",
    "a.chunk(3, -1)",
    "a.chunk(4)",
    "a.chunk(0)",
    "a.tensor_split(3, -1)",
    "a.tensor_split([3, 1, -1, 9])",
    "a.tensor_split(torch.tensor([1, 2]), -1) + a.tensor_split(torch.tensor(2))",
    "a.vsplit(2) + a.vsplit([1])",
    "a.hsplit(1) + a.hsplit([1, 2])",
    "a.dsplit(2) + a.dsplit([1])",
    "a.unbind()",
    "a.unbind(-1)",
    "a.expand(2, 4, -1, 6)",
    "a.expand(3, 4)",
    "a.expand(-1, 5)",
    "a.broadcast_to([2, 0]), a.expand_as(a[None])",
    "aten.broadcast_tensors([a, torch.ones(3, 1), torch.ones(1)])",
    "torch.meshgrid([a, torch.ones(2), a]), torch.meshgrid([a, torch.ones(2), a], indexing='xy')",
    "aten.cartesian_prod([a, torch.arange(3.0)])",
    "a.unfold(-1, 3, 1)",
    "aten._unsafe_view(a, [1, -1]), aten._reshape_alias(a, [a.numel()], [1])",
]

QUERIES = [
    "a.size(), a.shape, a.dim(), a.numel(), aten.sym_numel(a), torch._shape_as_tensor(a)",
    "a.size(-2), aten.sym_size(a, 1)",
    "len(a)",
    "a.stride(), a.storage_offset(), a.is_contiguous(), a.is_same_size(a[None])",
    "a.stride(-1), a[..., 1:].storage_offset(), a[..., ::2].is_contiguous(), a.T.stride()",
    "a.is_set_to(a.detach()), a.is_set_to(a.clone()), a.is_set_to(a[None])",
    "a.is_contiguous(memory_format=torch.channels_last)",
    "a.permute(0, 3, 1, 2).is_contiguous(memory_format=torch.channels_last)",
    "a.is_cuda, a.is_cpu, a.is_sparse, a.is_nested, a.is_quantized, a.requires_grad, a.layout",
    "a.device == torch.device('cpu'), a.get_device(), a.is_leaf, a.grad is None",
]

REPLACEMENTS = [
    "a.slice_scatter(a[1:] * 2, 0, 1)",
    "a.slice_scatter(a[..., -4::2].long(), -1, -4, None, 2)",
    "a.slice_scatter(a, 0, 1)",
    "a.slice_scatter(-a)",
    "a.select_scatter(a[-1] * 2, 0, -1)",
    "a.select_scatter(a[0], 0, 4)",
    "a.diagonal_scatter(-a.diagonal(1, -1, 0), 1, -1, 0)",
    "a.as_strided_scatter(torch.ones(2, 2), [2, 2], [1, 2], 1)",
    "a[1:].as_strided_scatter(torch.ones(2), [2], [2])",
]


@pytest.mark.parametrize("source", VIEWS + PARTS + QUERIES + REPLACEMENTS)
def test_agrees_on_every_shape(source):
    program = Program(source, a=rand())
    for shape in SHAPES:
        program.check_or_fails(a=rand(*shape))


@pytest.mark.parametrize("view", VIEWS)
def test_aliases_as_in_pytorch(view):
    program = Program(f"a = a.clone()\n{view}.fill_(1)\nreturn a", a=rand())
    for shape in [(5,), (4, 1, 6), (2, 3, 4, 5)]:
        program.check_or_fails(a=rand(*shape))


@pytest.mark.parametrize(
    "view", ["a.split(2)[1]", "a.chunk(2, 1)[0]", "a.unbind(1)[2]", "a.tensor_split([1])[1]"]
)
def test_parts_alias_the_whole(view):
    check_aliasing(view, a=rand(4, 6))


def test_views_of_views():
    check_views("a.reshape(6, 4), a.diagonal(1), a.unfold(2, 2, 1), a.split(2, 1)", a=rand(2, 3, 4))


@pytest.mark.parametrize(
    "call",
    [
        "a.transpose_(0, 2)",
        "a.squeeze_()",
        "a.unsqueeze_(1).squeeze_(2)",
        "a.detach_()",
        "a.as_strided_([2, 2], [3, 1], 1)",
        "a.resize_(2, 2)",
        "a[1].resize_(2, 2).add_(1)",
        "a.resize_(5, 5)[:2]\nresult = result.clone()\na = a[:2]",
        "a.resize_as_(b)",
        "aten.resize(a, [5])",
        "aten.resize_as(a, b)",
        "a.set_(b).mul_(2)",
        "a.set_()",
    ],
)
def test_a_tensor_becomes_another_view(call):
    check_in_place(call, a=rand(3, 1, 4), b=rand(2, 3))


def test_types_are_told():
    check_dtypes(
        "a.dtype, a.element_size(), a.is_floating_point(), a.is_complex(), a.is_signed(), a.nbytes",
        lambda dtype: {"a": rand(3, dtype=dtype)},
    )


def test_bits_are_viewed_as_another_type():
    types = ["uint8", "int16", "int32", "int64", "float32", "float64"]
    views = [f"{name}.view(torch.{to})" for name in "abcd" for to in types]
    check_exported(
        ", ".join(views),
        a=rand(2, 8),
        b=rand(2, 8, dtype=torch.int64, low=0),
        c=rand(2, 8, dtype=torch.bool),
        d=rand(2, 8, dtype=torch.float16),
    )


def test_sizes_stay_right_as_they_change():
    check_sizes(
        """
        n = a.size(1)
        return (a.view(-1, n), a.unflatten(1, [-1, 1]), a.squeeze(), a.narrow(1, n - 1, 1),
                a.chunk(3, 1), a.split(2, 1), a.tensor_split(3, 1), a.diagonal(1), a.unbind(1),
                a.unfold(1, 1, 2), a.slice_scatter(-a[:, 1::2], 1, 1, None, 2),
                a.select_scatter(a[:, 0], 1, -1), a.stride(), a.numel())
        """,
        lambda size: {"a": rand(5, size)},
        sizes=(4, 6, 7, 1, 9, 5, 4),
    )


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(
        """
        b = a.clone()
        b[:, 1:3] = a[:, :2] * 2
        b[0, 1] += 1
        b.diagonal().zero_()
        return (b, a.flatten(1), a.unflatten(2, (2, 2)), a[:1].squeeze(), a.mT, a.movedim(0, 2),
                a.split([1, 2], 1), a.chunk(2, -1), a.unbind(), a.unfold(2, 2, 1),
                a.narrow(1, 1, 2),
                a.as_strided((2, 2), (1, 2), 1), a.view(torch.int32), a[:, :1].expand_as(a))
        """,
        decompose=decompose,
        a=rand(2, 3, 4),
    )
