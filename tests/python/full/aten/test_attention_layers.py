import io

import pytest
import torch
from harness import (
    FLOATS,
    Program,
    assert_same,
    check,
    check_dtypes,
    check_exported,
    check_fails,
    check_sizes,
    check_views,
    rand,
)
from torch import nn

import rushlight

ATTEND = "F.scaled_dot_product_attention"


def operands(dtype=torch.float32, batch=(2, 4), tokens=5):
    seen = rand(tokens, 6, dtype=torch.bool)
    seen[0] = False
    return {
        "q": rand(*batch, tokens, 8, dtype=dtype),
        "k": rand(*batch, 6, 8, dtype=dtype),
        "v": rand(*batch, 6, 8, dtype=dtype),
        "seen": seen,
        "bias": rand(*batch[:1], *[1] * len(batch[1:]), tokens, 6, dtype=dtype),
    }


EACH_KIND = f"""
    {ATTEND}(q, k, v), {ATTEND}(q, k, v, seen), {ATTEND}(q, k, v, bias, scale=0.7),
    {ATTEND}(q, k, v, is_causal=True), {ATTEND}(k, q, q[..., :3], is_causal=True)
"""


@pytest.mark.parametrize("batch", [(), (3,), (2, 4), (2, 1, 3), (0, 2)])
def test_masks_scales_and_queries_that_see_nothing(batch):
    check_dtypes(EACH_KIND, lambda dtype: operands(dtype, batch), FLOATS[:2])


def test_views_sizes_and_half_types():
    check_views(EACH_KIND, **operands())
    check_sizes(EACH_KIND, lambda n: operands(batch=(1 + n % 3, 2), tokens=n))
    check_dtypes(f"{ATTEND}(q[0], k[0], v[0], bias[0])", operands, FLOATS[2:])


def test_shared_and_broadcast_heads():
    source = f"""
        {ATTEND}(q, k[:, :2], v[:, :2], enable_gqa=True),
        {ATTEND}(q, k[:, :2], v[:, :1], bias, enable_gqa=True), {ATTEND}(q[:1], k[:, :1], v[0])
    """
    check_dtypes(source, operands, FLOATS[:2])


def test_the_spellings_of_one_kernel():
    source = """
        aten._scaled_dot_product_attention_math(q, k, v, bias, scale=0.2),
        aten._scaled_dot_product_attention_math(q, k, v, seen),
        aten._scaled_dot_product_attention_math(q, k, v, None, 0.0, True),
        aten._scaled_dot_product_flash_attention_for_cpu(q, k, v, 0.0, True),
        aten._scaled_dot_product_flash_attention_for_cpu(q, k, v, attn_mask=seen.to(q.dtype).log())
    """
    check_dtypes(source, operands, FLOATS[:2])


def test_dropout_of_every_weight_leaves_zeros():
    check(f"{ATTEND}(q, k, v, dropout_p=1.0)", **operands())


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(EACH_KIND, decompose=decompose, **operands())


def layer_weights(dtype):
    shapes = [(24, 8), (24,), (8, 8), (8,), *[(8,)] * 4, (12, 8), (12,), (8, 12), (8,)]
    return [rand(*shape, dtype=dtype) / 2 for shape in shapes]


@pytest.mark.parametrize("dtype", FLOATS[:2])
@pytest.mark.parametrize(("shape", "kind"), [((5, 5), 0), ((3, 5), 1), ((3, 2, 5, 5), 2)])
def test_fused_layers(shape, kind, dtype):
    fused, encoder = "torch._native_multi_head_attention", "torch._transformer_encoder_layer_fwd"
    attention, rest = "8, 2, w[0], w[1], w[2], w[3]", ", ".join(f"w[{i}]" for i in range(4, 12))
    source = f"""
        {fused}(x, x, x, {attention}, hidden, True, True, {kind}),
        {fused}(x, x * 2, x + 1, {attention}, None, True, False),
        {fused}(x, x, x, {attention}, hidden * 0.5, False, True, {kind})[0],
        {encoder}(x, {attention}, False, False, 1e-3, {rest}),
        {encoder}(x, {attention}, True, True, 1e-3, {rest}, hidden, {kind})
    """
    hidden = rand(*shape, dtype=torch.bool)
    hidden[..., 0] = False
    check(source, x=rand(3, 5, 8, dtype=dtype), w=layer_weights(dtype), hidden=hidden)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("traced", [False, True])
def test_an_encoder_gives_zeros_for_padding_as_its_nested_tensors_do(traced):
    class Encoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.stack = nn.TransformerEncoder(
                nn.TransformerEncoderLayer(8, 2, 12, batch_first=True), 2
            )

        def forward(self, x, padding):
            return self.stack(x, src_key_padding_mask=padding)

    calls = [
        (rand(len(lengths), tokens, 8), torch.arange(tokens) >= torch.tensor(lengths)[:, None])
        for tokens, lengths in [(5, [5, 2, 3]), (5, [1, 4, 2]), (7, [6, 3])]
    ]
    with torch.no_grad(), torch.jit.optimized_execution(False):
        network = Encoder().eval()
        if traced:
            saved = torch.jit.trace(network, calls[0], check_trace=False)
        else:
            saved = torch.jit.script(network)
            calls.append((calls[0][0], calls[0][1].flip(1)))  # which cannot be nested
        file = io.BytesIO()
        torch.jit.save(saved, file)
        model = rushlight.load(file.getvalue())
        for call in calls:
            assert_same(model(*call), saved(*call))


def test_nesting_and_padding_again():
    source = "torch._nested_tensor_from_mask(x, present).to_padded_tensor(7.0)"
    x, present = rand(2, 5, 3), torch.arange(5) < torch.tensor([[2], [4]])
    program = Program(source, x=x, present=present)
    program.check(x=x, present=present)
    program.check_fails(x=x, present=~present)


@pytest.mark.parametrize(
    "arguments",
    ["q, k.double(), v", "q, k[..., :3], v", "q, k, q", "q[0, 0, 0, 0], k, v", "q, k, v, seen.t()"],
)
def test_bad_arguments_are_refused(arguments):
    check_fails(f"{ATTEND}({arguments})", **operands(batch=(2, 1, 3)))
