"""Joining, repeating, padding and rearranging."""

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
    check_views,
    rand,
)

SHAPES = [(), (0,), (5,), (3, 4), (4, 0, 2), (4, 3, 6), (2, 8, 4, 6), (2, 1, 4, 4, 6)]

# Each is tried on every shape above, and must fail where PyTorch's does.
MOVES = [
    "torch.cat([a, -a])",
    "torch.concat([a, a[..., 1:], a], -1)",
    "torch.concatenate([a[1:], a], 1)",
    "torch.cat([torch.zeros(0), a], -2)",
    "torch.cat([a, torch.zeros(0, dtype=torch.float64)])",
    "torch.stack([a, -a], -1), torch.stack([a])",
    "torch.stack([a, a[1:]])",
    "torch.hstack([a, -a]), torch.vstack([a, -a]), torch.dstack([a, -a])",
    "torch.column_stack([a, -a]), torch.row_stack([a])",
    "aten.block_diag([a, torch.ones(2, 1, dtype=torch.int64), -a])",
    "aten.pad_sequence([a[1:], a]), aten.pad_sequence([a, a[2:]], True, 3.0, 'left')",
    "a.repeat(2, 1, 3)",
    "a.repeat(0)",
    "a.sum().repeat(-1)",
    "a.tile([2, 3])",
    "a.repeat_interleave(2), a.repeat_interleave(0)",
    "a.repeat_interleave(3, 1)",
    "a.repeat_interleave(2, 0, output_size=8)",
    "a.repeat_interleave(torch.tensor([2, 0, 1, 3]), 0)",
    "a.repeat_interleave(torch.tensor([2]), -1), a.repeat_interleave(torch.tensor(3))",
    "a.flip(0)",
    "a.flip(-1, 1)",
    "a.flipud()",
    "a.fliplr()",
    "a.rot90(), a.rot90(2), a.rot90(-4)",
    "a.rot90(3, [2, 0])",
    "a.roll(2)",
    "a.roll(-7, 0)",
    "a.roll([1, -2, 3], [0, -1, 0])",
    "a.tril(), a.triu(1), a.tril(-2), a.triu(-9)",
    "a.diag(), a.diag(2), a.diag(-1)",
    "a.diag_embed(), a.diag_embed(-2), a.diag_embed(1, -1, 0)",
    "a.flatten()[:4].diagflat(-1)",
    "a.clone().fill_diagonal_(7)",
    "a.trace()",
    "F.pixel_shuffle(a, 2)",
    "aten.channel_shuffle(a[None], 2)",
    "F.pad(a, [1, 2])",
    "F.pad(a, [2, -1, -1, 3], value=1.5)",
    "aten.constant_pad_nd(a, [-3, -2], 4)",
    "aten.constant_pad_nd(a, [-5, 4])",
    "F.pad(a, [1])",
]


@pytest.mark.parametrize("source", MOVES)
def test_agrees_on_every_shape(source):
    program = Program(source, a=rand())
    for shape in SHAPES:
        program.check_or_fails(a=rand(*shape))


@pytest.mark.parametrize("mode", ["reflect", "replicate", "circular"])
def test_pads_from_inside(mode):
    program = Program(f"F.pad(a, pads, '{mode}')", a=rand(), pads=[0])
    pads = [[2, 1], [0, 4], [5, 0], [-1, 2], [1, 2, 2, 0], [1, -1, -1, 1], [1, 0, 2, 1, 1, 1]]
    if mode != "circular":
        pads += [[2, -2], [-4, 3], [3, -5]]
    for shape, pad in itertools.product([(4,), (3, 4), (2, 3, 4), (2, 2, 3, 4)], pads):
        program.check_or_fails(a=rand(*shape), pads=pad)


def test_pixels_are_unshuffled():
    program = Program("F.pixel_unshuffle(a, 2)", a=rand())
    for shape in [(4, 4), (3, 2, 4), (2, 3, 4, 6), (2, 1, 3, 4, 2), (1, 3, 4)]:
        program.check_or_fails(a=rand(*shape))


def test_older_padding_operators():
    check(
        """
        aten.reflection_pad1d(a[0], [1, 2]), aten.reflection_pad2d(a, [1, 2, 0, 1]),
        aten.reflection_pad3d(a, [1, 0, 2, 1, 1, 1]), aten.replication_pad1d(a[0], [5, 2]),
        aten.replication_pad2d(a, [1, 2, 0, 1]), aten.replication_pad3d(a, [1, 0, 2, 1, 1, 3]),
        aten._pad_circular(a, [1, 2, 3, 0]), aten._pad_enum(a, [1, 2, 0, 1], 1)
        """,
        a=rand(2, 2, 3, 4),
    )


@pytest.mark.parametrize("batch", ["a", "a[0]"])
def test_patches_are_taken_and_put_back(batch):
    program = Program(
        f"""
        patches = F.unfold({batch}, kernel, dilation, padding, stride)
        return patches, F.fold(patches, [7, 8], kernel, dilation, padding, stride)
        """,
        a=rand(),
        **{name: [0] for name in ("kernel", "dilation", "padding", "stride")},
    )
    for _ in range(8):
        kernel, dilation, padding, stride = (torch.randint(1, 5, (4, 2))).tolist()
        padding[0] -= 1
        program.check_or_fails(
            a=rand(2, 3, 7, 8), kernel=kernel, dilation=dilation, padding=padding, stride=stride
        )


MIXED = """
    torch.cat([a, a], 1), a.repeat(1, 2, 1), a.flip(1), a.roll(1, 2), a.triu(), a[0].diag(),
    F.pad(a, [1, 1], value=1.0), F.pixel_shuffle(a, 2), a.diag_embed(), a.repeat_interleave(2, 1)
"""


def test_every_type_is_moved():
    check_dtypes(MIXED, lambda dtype: {"a": rand(4, 2, 3, dtype=dtype)})
    check_dtypes("a.trace()", lambda dtype: {"a": rand(3, 3, dtype=dtype)})


def test_views_are_moved():
    check_views(MIXED, a=rand(4, 2, 3))


def test_sizes_stay_right_as_they_change():
    check_sizes(
        MIXED + ", F.pad(a, [0, a.size(2) % 3]), F.unfold(a, [2, 1]), torch.stack([a, a], 1)",
        lambda size: {"a": rand(4, 2, size)},
    )


def test_joining_promotes():
    program = Program("torch.cat([a, b]), torch.stack([a[0], b[0]])", a=rand(), b=rand())
    for first, second in itertools.combinations(DTYPES, 2):
        program.check(a=rand(2, dtype=first), b=rand(3, dtype=second))


@pytest.mark.parametrize(
    "copy", ["torch.cat([a])", "a.repeat(1, 1)", "a.flip(0)", "F.pad(a, [0, 0])", "a.diag()"]
)
def test_results_are_copies(copy):
    check_aliasing(copy, a=rand(3, 3))


def test_channels_last_is_kept():
    check(
        """
        a = a.contiguous(memory_format=torch.channels_last)
        results = [torch.cat([a, a], 1), torch.cat([a, a.contiguous()]), F.pad(a, [1, 1]),
                   F.pad(a, [1, 1, 1, 1], 'reflect'), F.pixel_shuffle(a, 2), a.roll(1, 1), a.triu(),
                   aten.channel_shuffle(a, 2), a.repeat(1, 1, 1, 2), a.clone(), a.flip(1)]
        return [result.stride() for result in results]
        """,
        a=rand(2, 8, 3, 5),
    )


def test_counts_are_read_in_each_call():
    program = Program("torch.repeat_interleave(n), a.repeat_interleave(n, 0)", a=rand(), n=rand())
    for counts in ([1, 2, 0], [0, 0, 3], [0, 0, 0], [4, 1, 1], [1, -1, 2], [1, 2]):
        program.check_or_fails(a=rand(3, 2), n=torch.tensor(counts))


def test_in_place():
    check_in_place("a[1:].triu_(), a.t().tril_(1), a.fill_diagonal_(2, True)", a=rand(7, 3))


def test_a_fill_must_fit_the_type():
    check_fails("aten.constant_pad_nd(a, [1, 1], 300)", a=rand(3, dtype=torch.int8))


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(
        MIXED
        + """, F.pad(a, (1, 2), 'reflect'), F.pad(a, (1, 2), 'replicate'),
        F.pad(a, (1, 2), 'circular'), F.fold(F.unfold(a, 2), (2, 3), 2), torch.stack([a, a], 1)""",
        decompose=decompose,
        a=rand(4, 2, 3),
    )
