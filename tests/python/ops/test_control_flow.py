"""Branches, loops, sequences and optionals."""

import itertools

import numpy as np
import pytest
from onnx_models import normal
from text_models import assert_like_onnx_runtime, assert_same, load, parse

import rushlight

YES, NO = np.array(True), np.array(False)


def test_a_branch_gives_any_kind_of_value():
    model = parse(
        """g (bool c, float[n] x) => (s, o) {
            s, o = If(c) <
                then_branch = t () => (a, b) { a = SequenceConstruct(x, x)  b = Optional(x) },
                else_branch = e () => (a, b) {
                    a = SequenceEmpty()  b = Optional <type = float[n]> ()
                }>
        }"""
    )
    assert_like_onnx_runtime(model, *({"c": c, "x": normal(3)} for c in (YES, NO, YES)))


@pytest.mark.parametrize("limits", ["n, c", 'n, ""', '"", c'])
def test_a_loop_stops_at_its_count_or_its_condition(limits):
    model = parse(
        f"""g (int64 n, bool c, float[2] x) => (grown, steps) <int64 three = {{3}}> {{
            grown, steps = Loop({limits}, x) <body = b (int64 i, bool go, float[] v)
                    => (bool more, float[] w, float[2] p) {{
                more = Less(i, three)
                f = Cast <to = 1> (i)
                p = Mul(x, f)
                w = Concat <axis = 0> (v, p)
            }}>
        }}"""
    )
    cases = itertools.product((2, 0, 9, -1, 1), (YES, NO))
    assert_like_onnx_runtime(model, *({"n": np.array(n), "c": c, "x": normal(2)} for n, c in cases))


def test_loops_nest_and_carry_sequences():
    model = parse(
        """g (int64 n) => (y) {
            none = SequenceEmpty <dtype = 7> ()
            all = Loop(n, "", none) <body = a (int64 i, bool c, s) => (c2, t) {
                c2 = Identity(c)
                row = Loop(n, "") <body = b (int64[1] j, bool[1] d) => (bool[1] d2, int64[1] p) {
                    d2 = Identity(d)
                    p = Mul(i, j)
                }>
                t = SequenceInsert(s, row)
            }>
            y = ConcatFromSequence <axis = 1> (all)
        }"""
    )
    for n in (3, 1, 4):
        assert_same(load(model)(np.array(n)), np.outer(range(n), range(n)))


RUNNING_SUM = """body = b (float[] s, float[] a, float[] b)
        => (float[] t, float[2,3] p, float[2,3] q) {
    d = Sub(a, b)  t = Add(s, d)  p = Identity(t)  q = Neg(a)
}, num_scan_inputs = 2"""


@pytest.mark.parametrize(("read", "write"), [(0, 0), (1, 2), (-1, -2), (2, -1), (-3, 1)])
def test_a_scan_takes_any_axis_in_either_direction(read, write):
    model = load(
        parse(
            f"""g (float[2,3] state, float[] x, float[] z) => (last, sums, negated) {{
                last, sums, negated = Scan(state, x, z) <{RUNNING_SUM},
                    scan_input_axes = [{read}, 0], scan_input_directions = [1, 0],
                    scan_output_axes = [0, {write}], scan_output_directions = [0, 1]>
            }}"""
        )
    )
    for steps in (4, 0, 1):
        state, x, z = normal(2, 3), normal(steps, 2, 3), normal(steps, 2, 3) ** 2
        sums = state + np.cumsum(x[::-1] - z, axis=0)
        expected = [sums[-1] if steps else state, sums, np.moveaxis(-x, 0, write)]
        assert_same(model.run({"state": state, "x": np.moveaxis(x, 0, read), "z": z}), expected)


def batched_scan(lengths):
    return parse(
        f"""g (int64[n] lengths, float[n,2,3] state, float[n,t,2,3] x, float[n,t,2,3] z)
                => (last, sums, negated) {{
            last, sums, negated = Scan({lengths}, state, x, z) <{RUNNING_SUM}, directions = [1, 0]>
        }}""",
        opset=8,
    )


@pytest.mark.parametrize("lengths", ["lengths", '""'])
def test_the_first_scan_has_a_batch_of_rows_of_their_own_lengths(lengths):
    x = normal(3, 4, 2, 3)
    feed = {"lengths": np.int64([4, 1, 3]), "state": normal(3, 2, 3), "x": x, "z": x * x}
    assert_like_onnx_runtime(batched_scan(lengths), feed)


@pytest.mark.parametrize("length", [5, -1])
def test_a_rows_length_is_checked(length):
    x = normal(1, 4, 2, 3)
    with pytest.raises(rushlight.BadInputError):
        load(batched_scan("lengths"))(np.int64([length]), normal(1, 2, 3), x, x)


def test_a_map_takes_sequences_item_by_item_and_tensors_whole():
    model = load(
        parse(
            """g (seq(float[]) a, float w, seq(float[]) b) => (sums, shapes) {
                sums, shapes = SequenceMap(a, w, b) <body = m (p, k, q) => (r, s) {
                    t = Mul(p, k)  r = Add(t, q)  s = Shape(p)
                }>
            }"""
        )
    )
    two = np.array(2, np.float32)
    for items in ([normal(2), normal(1, 3), normal(0)], []):
        expected = [[3 * item for item in items], [np.int64(item.shape) for item in items]]
        assert_same(model.run({"a": items, "w": two, "b": items}), expected)
    with pytest.raises(rushlight.BadInputError, match="lengths 2 and 1"):
        model.run({"a": [two, two], "w": two, "b": [two]})


def test_positions_count_from_either_end_and_are_checked():
    def model(node):
        return parse(f"g (seq(float[]) s, float[] t, int32 i) => (y) {{ y = {node} }}")

    def feed(position):
        return {"s": [normal(1), normal(2)], "t": normal(3), "i": np.array(position, np.int32)}

    for node, last in [
        ("SequenceAt(s, i)", 1),
        ("SequenceErase(s, i)", 1),
        ("SequenceInsert(s, t, i)", 2),
    ]:
        assert_like_onnx_runtime(model(node), *map(feed, range(-2, last + 1)))
        for position in (-3, last + 1):
            with pytest.raises(rushlight.BadInputError, match=f"position {position} is outside"):
                load(model(node)).run(feed(position))


@pytest.mark.parametrize("kind", ["float16", "int8", "string"])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_a_tensor_is_split_and_joined_again(kind, axis):
    model = load(
        parse(
            f"""g ({kind}[] x, int64[] sizes) => (parts, whole, slices, stacked) {{
                parts = SplitToSequence <axis = {axis}, keepdims = 0> (x, sizes)
                whole = ConcatFromSequence <axis = {axis}> (parts)
                slices = SplitToSequence <axis = {axis}, keepdims = 0> (x)
                stacked = ConcatFromSequence <axis = {axis}, new_axis = 1> (slices)
            }}"""
        )
    )
    x = np.arange(125).reshape(5, 5, 5)
    x = (x.astype(str).astype(object) if kind == "string" else x.astype(kind)).transpose(2, 0, 1)
    for sizes, cuts in [(2, [2, 4]), (9, []), ([1, 0, 4], [1, 1])]:
        expected = [np.split(x, cuts, axis), x, list(np.moveaxis(x, axis, 0)), x]
        assert_same(model.run({"x": x, "sizes": np.array(sizes)}), expected)
    for sizes in (0, -1, [2, 2], [6, -1], [2**63 - 1, 2**63 - 1, 7], [[5]]):
        with pytest.raises(rushlight.BadInputError, match="cannot be split"):
            model.run({"x": x, "sizes": np.array(sizes)})


@pytest.mark.parametrize(
    ("node", "feed", "cause"),
    [
        ("ConcatFromSequence <axis = 0> (s)", [], "nothing to join"),
        ("ConcatFromSequence <axis = 0> (s)", [normal(1, 2), normal(1, 3)], "cannot be joined"),
        ("ConcatFromSequence <axis = 1> (s)", [normal(1, 2), normal(1)], "cannot be joined"),
        (
            "ConcatFromSequence <axis = 0, new_axis = 1> (s)",
            [normal(1), normal(2)],
            "cannot be joined",
        ),
        ("SequenceErase(s)", [], "outside a sequence of 0"),
        ("SequenceErase(s)", None, "that is empty"),
    ],
)
def test_what_only_a_run_can_tell_is_bad_input(node, feed, cause):
    text = f"g (optional(seq(float[])) o) => (y) {{ s = OptionalGetElement(o)  y = {node} }}"
    with pytest.raises(rushlight.BadInputError, match=cause):
        load(parse(text)).run({"o": feed})


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        ("Relu(s)", "is a sequence of float32, but must be a tensor"),
        ("Sum(o)", "is an optional tensor of float32, but must be a tensor"),
        ("SequenceLength(x)", "is a tensor of float32, but must be a sequence"),
        ("SequenceInsert(s, c)", "is a tensor of bool, but must be a tensor of float32"),
        ("SequenceAt(s, x)", "must be a tensor of int64"),
        ("SequenceMap(x) <body = b (a) => (r) { r = Neg(a) }>", "must be a sequence"),
        (
            "If(c) <then_branch = t () => (r) { r = Identity(s) },"
            " else_branch = e () => (r) { r = Neg(x) }>",
            "is a tensor of float32, but must be a sequence",
        ),
        (
            'Loop("", c, x) <body = b (i, d, v) => (d, s) { }>',
            "is a sequence of float32, but must be a tensor",
        ),
        (
            'Loop("", c) <body = b (i, d) => (d, s) { }>',
            "is a sequence of float32, but must be a tensor",
        ),
        ('Loop("", c, x) <body = b (i, d) => (d, x) { }>', "takes 2 inputs, but is given 3"),
        ("Loop(x, c) <body = b (i, d) => (d, x) { }>", "count of trips is a tensor of float32"),
        ("Scan(x) <body = b (a) => (a) { }, num_scan_inputs = 2>", "scans 2 of its 1 inputs"),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused_at_load(node, cause):
    text = f"g (float[2] x, seq(float[2]) s, optional(float[2]) o, bool c) => (y) {{ y = {node} }}"
    with pytest.raises(rushlight.DamagedError, match=cause):
        load(parse(text))


def test_what_is_unsupported_in_a_body_is_listed_with_the_rest():
    text = """g (int64 n, float[2] x) => (y) {
        u = First(x)
        v, w = Loop(n, "", u) <body = b (i, c, a) => (d, r, p) { d, r, p = Second(a) }>
        m = SequenceMap(w) <body = m (a) => (r) { r = Third(a, v) }>
        s = ConcatFromSequence <axis = 0> (m)
        y = Scan(s) <body = c (a) => (r) { r = Fourth(a) }, num_scan_inputs = 1>
    }"""
    with pytest.raises(rushlight.UnsupportedError, match=r"(?s)First.*Fourth.*Second.*Third"):
        load(parse(text))
