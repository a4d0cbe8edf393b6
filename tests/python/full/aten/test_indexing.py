"""Indexing with tensors, gathering and scattering."""

import itertools
import random

import pytest
import torch
from harness import (
    FLOATS,
    Program,
    check,
    check_dtypes,
    check_exported,
    check_fails,
    check_in_place,
    check_sizes,
    check_views,
    rand,
)

import rushlight


def places(*shape, below, low=0):
    return rand(*shape, dtype=torch.int64, low=low, high=below)


def mask(*shape):
    return rand(*shape, dtype=torch.bool)


def random_subscripts(choices, shape):
    """Gaps, masks and indices that mostly broadcast."""
    subscripts, axis = [], 0
    while axis < len(shape) and (not subscripts or choices.random() < 0.8):
        kind = choices.choice(["gap", "index", "index", "mask"])
        covered = choices.choice([1, 2]) if kind == "mask" else 1
        if kind == "index":
            sizes = choices.choice([(), (1,), (3,), (2, 1), (2, 3), (0, 1)])
            index = places(*sizes, low=-shape[axis], below=shape[axis])
            subscripts.append(index.to(choices.choice([torch.int32, torch.int64])))
        else:
            subscripts.append(mask(*shape[axis : axis + covered]) if kind == "mask" else None)
        axis += covered
    return subscripts


def test_advanced_indexing():
    choices = random.Random(1)
    program = Program(
        """
        chosen = aten.index(a, subscripts)
        last = chosen.flatten()[:1].sum()
        return (chosen, aten.index_put(a, subscripts, -chosen), aten.index_put(a, subscripts, last),
                aten.index_put(a, subscripts, chosen, True))
        """,
        a=rand(),
        subscripts=[None],
    )
    for _ in range(80):
        shape = choices.choice([(4,), (3, 4), (3, 2, 4), (2, 3, 2, 3)])
        subscripts = random_subscripts(choices, shape)
        if any(item is not None for item in subscripts):
            program.check_or_fails(a=rand(*shape), subscripts=subscripts)


@pytest.mark.parametrize("shape", [(), (1,), (4,), (1, 4), (1, 1, 1), (2, 1, 4), (2, 4), (3,)])
def test_values_broadcast_under_a_mask(shape):
    arguments = {"a": rand(2, 3, 4), "m": torch.tensor([True, False, True]), "v": rand(*shape)}
    Program("a = a.clone()\na[:, m] = v\nreturn a", **arguments).check_or_fails(**arguments)


def test_masks_are_read_in_each_call():
    program = Program(
        """
        b = a.clone()
        b[m] = 0
        b[a > 0] += 1
        return (b, a[m], a.masked_select(m[0]), a.masked_scatter(m, -a.t()), a.relu().nonzero(),
                torch.where(m), m.argwhere(), aten.nonzero_numpy(m), m.nonzero_static(size=5))
        """,
        a=rand(),
        m=rand(),
    )
    for m in [
        mask(3, 4),
        mask(3, 4),
        torch.zeros(3, 4).bool(),
        torch.ones(2, 5).bool(),
        mask(3, 4),
    ]:
        program.check(a=rand(*m.shape), m=m)


def test_searches_without_axes_or_elements():
    program = Program("a.nonzero(), torch.where(a), a.masked_select(a > 0)", a=rand())
    for a in [torch.tensor(0.0), torch.tensor(2.0), rand(0, 3), torch.tensor([torch.nan, -0.0])]:
        program.check(a=a)


CHOICES = [
    "a[i]",
    "a[:, i]",
    "a[i, i]",
    "aten._unsafe_index(a, [i])",
    "a.index_select(1, i)",
    "a.gather(0, i[None])",
    "a.take(i)",
    "F.embedding(i, a)",
    "a.scatter(1, i[None], a)",
    "a.scatter(1, i[None], 1)",
    "a.scatter(1, i[None], a, reduce='add')",
    "a.scatter(1, i[None], 2, reduce='multiply')",
    "a.scatter_add(0, i[:, None], a)",
    "a.index_copy(0, i, a[:2])",
    "a.index_add(1, i, a[:, :2], alpha=2)",
    "a.index_fill(1, i, 1)",
    "a.index_fill(0, i, a[0, 0])",
    "a.put(i, a[0, :2])",
    "a.put(i, a[0, :2], True)",
    "a.index_put([i], a[0])",
    "aten._unsafe_index_put(a, [i], a[0], True)",
    "aten._index_put_impl_(a.clone(), [i], a[0], False, False)",
]


@pytest.mark.parametrize("source", CHOICES)
def test_indices_out_of_range_are_refused_as_in_pytorch(source):
    program = Program(source, a=rand(), i=rand())
    for index in ([2, 0], [1, -1], [0, -3], [-4, 0], [3, 1], [12, 0], [0, 1]):
        program.check_or_fails(a=rand(3, 3), i=torch.tensor(index))
    program.check_fails(a=rand(3, 3), i=torch.tensor([0.0, 1.0]))


def test_masked_indices_may_be_out_of_range():
    check(
        "indices: List[Optional[Tensor]] = [i]\n"
        "return aten._unsafe_masked_index(a, m, indices, 7), "
        "aten._unsafe_masked_index_put_accumulate(a, m, indices, a)",
        a=rand(4),
        m=torch.tensor([True, False, True, False]),
        i=torch.tensor([2, 9, -1, -9]),
    )


def test_a_negative_index_is_named():
    error = check_fails("F.embedding(i, a)", a=rand(3, 2), i=torch.tensor([1, -1]))
    assert isinstance(error, rushlight.BadInputError)
    assert "index -1 is outside an axis of size 3. Give indices from 0 to below 3." in str(error)


def test_every_type_is_chosen_from():
    source = ", ".join(choice for choice in CHOICES if "alpha" not in choice)
    check_dtypes(
        source + ", a.nonzero(), a.index_add(1, i, a[:, :2]), a.masked_scatter(a > 0, a)",
        lambda dtype: {"a": rand(3, 3, dtype=dtype), "i": torch.tensor([2, 0])},
    )


def test_views_are_chosen_from():
    check_views(", ".join(CHOICES), a=rand(3, 3), i=torch.tensor([2, 0]))


def test_sizes_stay_right_as_they_change():
    check_sizes(
        ", ".join(CHOICES), lambda size: {"a": rand(size + 2, size + 2), "i": torch.tensor([2, 0])}
    )


@pytest.mark.parametrize(
    "source",
    [
        "a.index_select(0, i)",
        "a.gather(-1, i)",
        "a.take(i)",
        "a.take_along_dim(i)",
        "a.take_along_dim(i, 0)",
        "a.scatter(0, i, 5)",
        "a.scatter_add(0, i, a)",
        "a.index_fill(0, i, 5)",
    ],
)
def test_tensors_without_axes_or_elements(source):
    program = Program(source, a=rand(), i=rand())
    for shape, index in itertools.product([(), (2,), (2, 3)], [(), (0,), (1,), (2, 1), (0, 3)]):
        program.check_or_fails(a=rand(*shape), i=places(*index, below=1))


@pytest.mark.parametrize("how", ["sum", "prod", "mean", "amax", "amin"])
@pytest.mark.parametrize("include_self", [False, True])
def test_updates_are_reduced(how, include_self):
    options = f"'{how}', include_self={include_self}"
    source = f"a.scatter_reduce(1, i, b, {options})"
    if how != "sum":
        source += f", a.index_reduce(1, i[0], b, {options})"
    check_dtypes(
        source,
        lambda dtype: {
            "a": rand(3, 5, dtype=dtype),
            "b": rand(3, 6, dtype=dtype),
            "i": places(2, 6, below=4),
        },
        dtypes=(torch.float32, torch.float64, torch.int64, torch.int32),
    )


def test_in_place():
    check_in_place(
        "a[1:].scatter_(1, i[None], 3), a.t().index_add_(0, i, b), a.index_fill_(0, i[:1], 2), "
        "a[::2].index_copy_(1, i, b[:, :2]), b.masked_scatter_(b > 0, a), "
        "b.index_put_([i[:1] - 1], a[0, 0])",
        a=rand(3, 3),
        b=rand(2, 3),
        i=torch.tensor([2, 1]),
    )


def test_a_source_must_be_large_enough():
    check_fails("a.masked_scatter(a == a, a[0])", a=rand(2, 3))
    check_fails("a.scatter(0, i, a[:, :1])", a=rand(2, 3), i=places(2, 3, below=2))
    check_fails("a.index_add(0, i, a[:, :1])", a=rand(2, 3), i=places(2, below=2))


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_embedding_bags(mode):
    program = Program(
        f"""
        F.embedding_bag(i, w, offsets, mode='{mode}'),
        F.embedding_bag(i, w, offsets, mode='{mode}', padding_idx=-2),
        F.embedding_bag(i.view(2, 4), w, mode='{mode}'),
        F.embedding_bag(i, w, torch.cat([offsets, torch.tensor([8])]), mode='{mode}',
                        include_last_offset=True)
        """,
        i=rand(),
        w=rand(),
        offsets=rand(),
    )
    for offsets in ([0, 3, 3, 7], [0, 1, 2, 8], [0], [1, 4], [0, 9]):
        program.check_or_fails(i=places(8, below=4), w=rand(4, 3), offsets=torch.tensor(offsets))


def test_weighted_embedding_bags():
    check_dtypes(
        "F.embedding_bag(i, w, torch.tensor([0, 2]), mode='sum', per_sample_weights=s)",
        lambda dtype: {
            "i": places(5, below=4),
            "w": rand(4, 3, dtype=dtype),
            "s": rand(5, dtype=dtype),
        },
        dtypes=FLOATS[:2],
    )


def test_long_embeddings_are_shortened():
    check(
        "w = w.clone()\nreturn F.embedding(i, w, max_norm=1.5), w",
        i=places(6, below=4),
        w=rand(6, 4),
    )


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(
        """
        b = a.clone()
        b[a > 0] = 1.0
        b[:, i] += 2
        return (b, a[i, i], a[:, i], a.index_select(1, i), a.gather(0, i[None]), F.embedding(i, a),
                a.scatter(1, i[None], 1), a.scatter_add(0, i[:, None], a), a.index_fill(1, i, 1),
                a.index_add(1, i, a[:, :2], alpha=2), a.index_copy(0, i, a[:2]), a.take(i),
                a.scatter_reduce(0, i[None], a, 'amax', include_self=False), a[a > 0], a.nonzero(),
                a.masked_scatter(a > 0, a), F.embedding_bag(i[None], a),
                a.take_along_dim(i[None], 1))
        """,
        decompose=decompose,
        a=rand(3, 3),
        i=torch.tensor([2, 0]),
    )
