"""Attention and the layers around it, against ONNX's reference."""

import numpy as np
import pytest
from layer_cases import Case, drawer

import rushlight


def joined(heads):
    return heads.swapaxes(1, 2).reshape(heads.shape[0], heads.shape[2], -1)


def random_attention(seed):
    rng = np.random.default_rng(seed)
    draw = drawer(seed, np.float64 if seed % 4 == 0 else np.float32)
    batch, shared, group = (int(n) for n in rng.integers(1, 4, 3))
    queries, keys = rng.integers(1, 20, 2)
    cache = rng.choice(["none", "past", "lengths"])
    past = rng.integers(0, 5) if cache == "past" else 0
    inputs = [
        draw(batch, shared * group, queries, 8),
        draw(batch, shared, keys, 8),
        draw(batch, shared, keys, 5),
    ]
    options = {"is_causal": int(rng.integers(2))}
    if rng.random() < 0.5:
        inputs = [joined(heads) for heads in inputs]
        options |= {"q_num_heads": shared * group, "kv_num_heads": shared}
    reached = max(past + keys - rng.choice([0, 0, 2]), 1)
    mask = draw(*[batch, 1, queries, reached][rng.integers(3) :])
    inputs.append([None, mask, mask > -0.3][rng.integers(3)])
    if cache == "past":
        inputs += [draw(batch, shared, past, 8), draw(batch, shared, past, 5)]
    if cache == "lengths":
        inputs += [None, None, rng.integers(0, keys + 1, batch)]
    for name, value in [
        ("scale", 0.25),
        ("softcap", 2.0),
        ("left_window_size", 3),
        ("right_window_size", 1),
    ]:
        if rng.random() < 0.3:
            options[name] = value
    if rng.random() < 0.3:
        options["qk_matmul_output_mode"] = int(rng.integers(1, 4))
    return Case("Attention", inputs, 4 if "qk_matmul_output_mode" in options else 3, 25, **options)


@pytest.mark.parametrize("seed", range(80))
def test_attention_options_in_combination(seed):
    random_attention(seed).matches_reference()


def test_heads_may_be_counted_although_they_are_apart():
    inputs = list(drawer(0)(3, 2, 3, 4, 8))
    Case("Attention", inputs, 1, 23, q_num_heads=3, kv_num_heads=3).matches_reference()


def test_the_raw_scores_come_before_the_cap():
    q, k, v = drawer(1)(3, 1, 2, 3, 4)
    case = Case("Attention", [q, k, v], ["y", "", "", "scores"], 23, softcap=0.5)
    np.testing.assert_allclose(case.run()[1], q @ k.swapaxes(2, 3) / 2, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("width", [0, 4])
@pytest.mark.parametrize("shape", [(2, 3, 5, 10), (2, 5, 30)])
def test_rotary_embedding(interleaved, width, shape):
    draw = drawer(2)
    options = {"interleaved": interleaved, "rotary_embedding_dim": width, "num_heads": 3}
    x, tables = draw(*shape), draw(2, 9, (width or 10) // 2)
    positions = np.random.default_rng(0).integers(0, 9, (2, 5))
    Case("RotaryEmbedding", [x, *tables, positions], 1, 23, **options).matches_reference()
    Case("RotaryEmbedding", [x, *tables[:, positions]], 1, 23, **options).matches_reference()


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
@pytest.mark.parametrize(
    ("queries", "values", "tokens", "fine"), [(4, 0, 5, False), (2, 6, 3, True), (2, 0, 0, True)]
)
def test_linear_attention(rule, queries, values, tokens, fine):
    draw = drawer(3)
    heads = values or 2
    inputs = [
        draw(2, tokens, queries * 3),
        draw(2, tokens, 2 * 3) / 2,
        draw(2, tokens, heads * 5),
        draw(2, heads, 3, 5) if fine else None,
        -abs(draw(2, tokens, heads * (3 if fine else 1))) if "gated" in rule else None,
        draw(2, tokens, heads if fine else 1) if "delta" in rule else None,
    ]
    options = {"q_num_heads": queries, "kv_num_heads": 2, "v_num_heads": values}
    Case("LinearAttention", inputs, 3, 29, update_rule=rule, **options).matches_reference()


@pytest.mark.parametrize(("taps", "dilation"), [(1, 1), (4, 1), (3, 5)])
def test_a_causal_convolution_in_pieces_is_the_whole(taps, dilation):
    draw = drawer(4)
    x, weights, bias = draw(2, 3, 12), draw(3, 1, taps), draw(3)

    def convolve(piece, state):
        inputs = [piece, weights, bias, state]
        return Case("CausalConvWithState", inputs, 2, 29, dilation=dilation, activation="silu")

    whole, last = convolve(x, None).reference()
    state = None
    for first, end in [(0, 0), (0, 1), (1, 9), (9, 9), (9, 12)]:
        result, state = convolve(x[..., first:end], state).run()
        np.testing.assert_allclose(result, whole[..., first:end], atol=1e-5, strict=True)
    np.testing.assert_array_equal(state, last, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("rows", "depth", "outputs"), [(150, 9, 70), (1, 20, 3), (0, 4, 5), (3, 0, 5)]
)
def test_grouped_matmul(dtype, rows, depth, outputs):
    draw = drawer(5, dtype)
    x, weights, bias = draw(rows, depth), draw(3, depth, outputs), draw(3, outputs)
    chosen = np.random.default_rng(0).integers(0, 3, (rows, 2), np.int32)
    expected = np.einsum("mk,mskn->msn", x, weights[chosen])
    Case("GroupedMatMul", [x, weights, chosen, bias], 1, 29).expect(expected + bias[chosen])
    inputs = [x, weights.swapaxes(1, 2), chosen]
    Case("GroupedMatMul", inputs, 1, 29, constant=[1], transB=1).expect(expected)


@pytest.mark.parametrize("chosen", [-1, 3])
def test_a_group_that_does_not_exist_is_an_error(chosen):
    draw = drawer(6)
    with pytest.raises(rushlight.BadInputError, match=f"matrix {chosen}, but there are 3"):
        Case("GroupedMatMul", [draw(1, 2), draw(3, 2, 4), [[chosen]]], 1, 29).run()
