"""Operators on quantised tensors give PyTorch's scales, and its codes to within one step."""

import itertools

import numpy as np
import pytest
import torch
import torch.ao.quantization.fx._decomposed  # for its operators
from harness import Program, assert_same, check, check_exported, check_fails, check_sizes, rand

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore")

ZERO_POINTS = {"quint8": 100, "qint8": -20, "qint32": 5}


def prologue(dtype="quint8"):
    zero = ZERO_POINTS[dtype]
    return (
        f"q = torch.quantize_per_tensor(x, 0.03, {zero}, torch.{dtype})\n"
        f"p = torch.quantize_per_tensor(x.flip(1) * 2, 0.07, {zero + 9}, torch.{dtype})\n"
    )


def check_codes(expressions, dtype="quint8", steps=1, shape=(2, 4, 6, 6)):
    """`q` and `p` are quantised tensors, and `ops` is torch.ops.quantized."""
    listed = ", ".join(expressions).replace("ops.", "torch.ops.quantized.")
    parts = "(y.int_repr(), y.q_scale(), y.q_zero_point(), y.dtype)"
    x = rand(*shape)
    program = Program(f"{prologue(dtype)}return [{parts} for y in [{listed}]]", x=x)
    results = zip(expressions, program.actual(x=x), program.expected(x=x), strict=True)
    for expression, (codes, *coding), (right, *right_coding) in results:
        assert_same(coding, right_coding, where=expression)
        assert (codes.shape, codes.dtype) == (right.shape, right.numpy().dtype), expression
        assert np.abs(codes.astype(np.int64) - right.numpy()).max() <= steps, expression


@pytest.mark.parametrize("dtype", ZERO_POINTS)
def test_moving_keeps_the_codes(dtype):
    moves = """q.view(2,-1) q.reshape_as(p.flatten()) q.permute(0,2,3,1).contiguous() q.mT
        q.unsqueeze(1).expand(2,3,4,6,6) q.chunk(2,1)[1] q.unbind(2)[3] q.clone().unsqueeze_(0)
        q.flip(1) q.repeat(1,2,1,1) q[:,torch.tensor([3,0])] q.index_select(1,torch.tensor([2]))
        q.to(q.dtype) q.cpu().detach() F.pixel_shuffle(q,2)
        F.max_pool2d(q,3,2,1) F.max_pool2d(q,3,2,ceil_mode=True) F.max_pool1d(q[0],2)
        F.max_pool3d(q[None],2) ops.max_pool2d(q,[2,2],[1,1],[0,0],[2,2],False)
        F.interpolate(q,scale_factor=2.) F.pad(q,[1,2]) F.pad(q,[1,0,2,1],value=0.4)
        F.pad(q,[1,1,2,2],mode="reflect") torch.constant_pad_nd(q,[1,1],-1.) F.dropout(q,0.5,False)
        q.relu() q.max() q.min(1)[0] q.sort(2)[0] q.topk(2)[0] torch.stack([q,q])
        q[1,1:,::2] q.clone().copy_(p) ops.mul(q,2.5) ops.mul_scalar(q,-0.3) ops.mul(0,q)
        ops.add(q,0.5)"""
    unsigned = ["torch.channel_shuffle(q,2)"] if dtype == "quint8" else []
    check_codes(moves.split() + unsigned, dtype, steps=0)


@pytest.mark.parametrize("dtype", ["quint8", "qint8"])
def test_aten_operators_choose_pytorchs_scales(dtype):
    expressions = """F.relu6(q) F.hardtanh(q,-0.5,1.) q.clamp(-1.) q.clamp(max=0.7) F.gelu(q)
        F.leaky_relu(q,0.2) F.threshold(q,0.5,-1.) q.sigmoid() q.tanh() F.hardsigmoid(q)
        q.mean([2,3]) q.mean() q.std(1) F.avg_pool2d(q,3,2,1) F.avg_pool2d(q,3,2,1,True,False)
        F.avg_pool3d(q[None],2) F.adaptive_avg_pool2d(q,[1,1]) F.adaptive_avg_pool2d(q,[4,5])
        F.interpolate(q,[9,7],mode="bilinear") torch.cat([q,p],1) q.masked_fill(x>1,0.3)
        q.clone().fill_(0.4) q.clone().copy_(x*2) F.hardsigmoid(q.clone(),True)"""
    check_codes(expressions.split(), dtype)


@pytest.mark.parametrize("dtype", ["quint8", "qint8"])
def test_arithmetic_and_activations(dtype):
    zero = ZERO_POINTS[dtype]
    to = f"0.05,{zero - 30}"
    expressions = f"""ops.add(q,p,{to}) ops.add_relu(q,p,{to}) ops.add(q,p[:,:,:1,:1],{to})
        ops.mul(q,p,{to}) ops.mul_relu(q,p[:1,:,:1],{to}) ops.matmul(q,p,0.2,{zero})
        ops.cat([q,p],1,{to}) ops.cat([p,q],0,None,None) ops.cat_relu([q,p],3,{to})
        ops.add_scalar(q,9.) ops.add(-9.,q) ops.add_relu(q,-0.4) ops.add_scalar_relu(q,-7.)
        ops.add_scalar(q,torch.tensor(0.2)) ops.mul_relu(q,-2.) ops.mul_scalar_relu(q,3.)
        ops.hardswish(q,{to}) ops.elu(q,{to},1.5,0.9,2.) ops.celu(q,{to},0.7)
        ops.leaky_relu(q,0.1,False,{to}) ops.sigmoid(q,0.01,{zero}) ops.softmax(q,1,0.01,{zero})
        ops.prelu(q,p[0,:,0,0].contiguous(),{to}) ops.relu6(p) ops.clamp(q,-1,1)
        ops.threshold(q,0.2,1.)"""
    check_codes(expressions.split(), dtype)


def test_norms():
    w, b, variance = "x[0,:,0,0].clone()", "x[1,:,0,0].clone()", "x[0,:,1,1].abs()+0.5"
    batch = f"{w},{b},{w}/4,{variance},1e-3,0.05,90"
    expressions = f"""ops.batch_norm2d(q,{batch}) ops.batch_norm2d_relu(q,{batch})
        ops.batch_norm1d(q[:,:,0],{batch}) ops.batch_norm3d(q[:,:,None],{batch})
        ops.batch_norm(q[:,:,0,0],{batch}) torch.quantized_batch_norm(q,{batch})
        ops.layer_norm(q,[6,6],x[0,0].clone(),x[0,1].clone(),1e-5,0.05,90)
        ops.layer_norm(q,[6],None,None,1e-5,0.05,90) ops.group_norm(q,2,{w},{b},1e-5,0.05,90)
        ops.instance_norm(q,{w},{b},1e-5,0.05,90)"""
    check_codes(expressions.split())


def test_dynamic_quantisation_chooses_pytorchs_scale():
    inputs = ["x", "x.abs()+1", "-x.abs()", "x*0", "x*1e-4", "x.abs()*1e-4", "x*1e-42", "x*1e30"]
    cases = itertools.product(inputs, ["quint8", "qint8"], [False, True])
    check_codes([f"torch.quantize_per_tensor_dynamic({x},torch.{t},{r})" for x, t, r in cases])
    check("[torch._choose_qparams_per_tensor(x, r) for r in [False, True]]", x=rand(9))


@pytest.mark.parametrize("dtype", ZERO_POINTS)
@pytest.mark.parametrize("zeros", [torch.int64, torch.float32])
def test_scales_for_each_channel(dtype, zeros):
    if zeros.is_floating_point and dtype == "qint32":
        pytest.skip("PyTorch lacks it")
    source = f"""
        q = torch.quantize_per_channel(x, scales, zeros, 1, torch.{dtype})
        parts = q.q_per_channel_scales(), q.q_per_channel_zero_points(), q.q_per_channel_axis()
        return q.int_repr(), q.contiguous().dequantize(), q.size(), parts"""
    zero_points = rand(3, dtype=zeros, low=0, high=60)
    check(source, x=rand(2, 3, 4), scales=rand(3, low=0.01, high=0.1), zeros=zero_points)


def test_questions_and_comparisons():
    source = """return (q.is_quantized, x.is_quantized, q.dim(), q.shape, q.numel(), q == p,
        q > 0.5, x <= q, q[0, 0].item(), q.max(1)[1], x.dequantize(), torch.dequantize([q, p]),
        torch._make_per_tensor_quantized_tensor(q.int_repr(), 2.0, 1).dequantize())"""
    check(prologue() + source, x=torch.arange(12.0).view(3, 4) / 7)


def test_writes_pass_through_views():
    writes = "q[0].relu_()\nF.hardtanh_(q[1, 1:], -0.3, 0.3)\ntorch.ops.quantized.relu6(p, True)\n"
    check(prologue() + writes + "return q.int_repr(), p.int_repr()", x=rand(2, 3, 4) * 2)


def test_a_quantised_result_comes_back_as_its_real_numbers():
    x = rand(2, 3)
    program = Program(prologue() + "return q, [p]", x=x)
    q, [p] = program.expected(x=x)
    assert_same(program.actual(x=x), (q.dequantize(), [p.dequantize()]))


def test_recordings_serve_other_sizes_and_other_scales():
    source = """
        q = torch.quantize_per_tensor(x, scale, zero, torch.quint8)
        d = torch.quantize_per_tensor_dynamic(x, torch.quint8, False)
        return F.pad(q.relu().flatten(), [1, 1]).dequantize(), d.t().dequantize()"""

    def make(size):
        return {"x": rand(size, 3), "scale": torch.tensor(size / 99), "zero": torch.tensor(size)}

    check_sizes(source, make)


REFUSED = """q+p x+q q*2 q.sum() q.exp() q.float() q.argmax() x.type_as(q) x.clone().copy_(q) q@p
    torch.max(q,p) torch.cat([x,q]) torch.cat([q,x]) F.linear(q,x) x.int_repr() x.q_scale()
    q.q_per_channel_axis() torch.where(x>0,q,p) F.silu(q) q.view(torch.int8).int_repr()
    torch.ops.quantized.add(x,x,0.1,0) torch.quantize_per_tensor(q,0.1,0,torch.quint8)
    torch.quantize_per_tensor(x,0.1,256,torch.quint8) torch.quantize_per_tensor(x,0.1,0,torch.int8)
    torch.quantize_per_tensor(x.double(),0.1,0,torch.qint8)
    torch.quantize_per_channel(x,x[0].abs(),torch.tensor([0,0,200]),0,torch.qint8)
    torch.quantize_per_channel(x,x[0,:2].abs(),torch.tensor([0,0]),0,torch.qint8)"""


@pytest.mark.parametrize("expression", REFUSED.split())
def test_what_pytorch_refuses_is_never_done_to_the_codes(expression):
    check_fails(f"{prologue()}return {expression}", x=rand(3, 3))


def test_a_model_that_takes_quantised_input_says_what_to_do():
    program = Program("torch.ops.quantized.hardswish(x, 0.1, 0)", x=rand(2))
    with pytest.raises(rushlight.BadInputError, match="QuantStub"):
        program.actual(x=rand(2))


@pytest.mark.parametrize(
    ("least", "most"), [(0, 255), (0, 127), (-128, 127), (-8, 7), (-999, 999), (0, 2**20)]
)
def test_fake_quantisation(least, most):
    source = f"""(torch.fake_quantize_per_tensor_affine(x, 0.02, 3, {least}, {most}),
        torch.fake_quantize_per_tensor_affine(x, scales[:1], zeros[:1], {least}, {most}),
        torch.fake_quantize_per_channel_affine(x, scales, zeros, 1, {least}, {most}))"""
    zeros = rand(3, dtype=torch.int32, low=0, high=7)
    check(source, x=rand(5, 3, 4) * 3, scales=rand(3, low=0.01, high=0.1), zeros=zeros)


@pytest.mark.parametrize("bits", ["byte", "4bit", "2bit"])
def test_bags_of_rows_that_end_with_their_scales(bits):
    table = getattr(torch.ops.quantized, f"embedding_bag_{bits}_prepack")(rand(9, 8))
    bags = f"torch.ops.quantized.embedding_bag_{bits}_rowwise_offsets"
    source = f"""({bags}(table, indices, offsets), {bags}(table, indices.view(2, 3)),
        {bags}(table, indices, offsets, False, 0, False, weights, None, True),
        {bags}(table, indices, offsets, False, 0, True, None, places))"""
    check(
        source,
        table=table,
        indices=torch.tensor([3, 8, 0, 3, 5, 1]),
        offsets=torch.tensor([0, 2, 2, 6]),
        weights=rand(6),
        places=torch.tensor([4, -1, 0, 2, 1, -1, 3, 3, 8], dtype=torch.int32),
    )


def test_the_operators_of_exported_graphs():
    source = """
        ops = torch.ops.quantized_decomposed
        results = []
        for dtype, least, most in [(torch.uint8, 0, 127), (torch.int8, -127, 127),
                                   (torch.int32, -99, 2**31 - 1)]:
            codes = least, most, dtype
            for coding in (0.01, 3), (scales[0], zeros[0]):
                q = ops.quantize_per_tensor(x, *coding, *codes)
                results += q, ops.dequantize_per_tensor(q, *coding, *codes)
            q = ops.quantize_per_channel(x, scales, zeros, 0, *codes)
            results += q, ops.dequantize_per_channel(q, scales, None, 0, *codes)
        codes = -128, 127, torch.int8
        results += ops.choose_qparams(x, 0, 255, 1e-4, torch.uint8)
        results += ops.choose_qparams_symmetric(x, -128, 127, 1e-4, torch.int8)
        for choose in ops.choose_qparams_per_token, ops.choose_qparams_per_token_asymmetric:
            coding = choose(x, torch.int8)
            q = ops.quantize_per_token(x, *coding, *codes)
            results += *coding, ops.dequantize_per_token(q, *coding, *codes, torch.float32)
        groups = torch.stack([scales, scales * 2], 1), torch.stack([zeros, -zeros], 1)
        q = ops.quantize_per_channel_group(x, *groups, -8, 7, torch.int8, 4)
        y = ops.dequantize_per_channel_group(q, *groups, -8, 7, torch.int8, 4, torch.float32)
        return results, q, y"""
    zeros = rand(3, dtype=torch.int64, low=0, high=7)
    check_exported(source, 1e-6, x=rand(3, 8), scales=rand(3, low=0.01, high=0.1), zeros=zeros)
