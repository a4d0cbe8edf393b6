"""Element-wise operators and activations, with PyTorch's promotion."""

import itertools

import pytest
import torch
from harness import (
    DTYPES,
    FLOATS,
    INTEGERS,
    Program,
    check,
    check_aliasing,
    check_dtypes,
    check_exported,
    check_fails,
    check_in_place,
    check_out,
    check_sizes,
    check_views,
    rand,
    special,
)

import rushlight

UNARY = """
    abs absolute acos arccos acosh arccosh angle asin arcsin asinh arcsinh atan arctan atanh arctanh
    bitwise_not ceil cos cosh deg2rad digamma erf erfc erfinv exp exp2 expm1 fix floor frac i0
    isfinite isinf isnan isneginf isposinf isreal lgamma log log10 log1p log2 logical_not logit
    nan_to_num neg negative positive rad2deg reciprocal round rsqrt sgn sigmoid sign signbit sin
    sinc sinh sqrt square tan tanh trunc special_digamma special_entr special_erf special_erfc
    special_erfinv special_exp2 special_expit special_expm1 special_gammaln special_i0
    special_log1p special_logit special_ndtr special_psi special_round special_sinc
    celu elu hardshrink hardsigmoid hardswish hardtanh leaky_relu log_sigmoid mish relu relu6 rrelu
    selu silu softplus softshrink
"""
WITH_SETTINGS = [
    "round(a, decimals=1)",
    "round(a, decimals=-1)",
    "logit(a, 0.125)",
    "logit(a, 0.75)",
    "nan_to_num(a, 1.0, 2.0, -3.0)",
    "celu(a, 0.3)",
    "elu(a, 0.3, 2, 1.5)",
    "elu(a, 0.3, 2)",
    "hardshrink(a, 1.5)",
    "hardtanh(a, -2.5, 1.5)",
    "leaky_relu(a, -1.7)",
    "log_sigmoid_forward(a)[0]",
    "rrelu(a, 0.1, 0.5)",
    "rrelu_with_noise(a, torch.zeros_like(a))",
    "softplus(a, 2.5, 3)",
    "softshrink(a, 1.5)",
    "threshold(a, 1, 7)",
    "clamp(a, 1, 3)",
    "clamp(a, 3, 1)",
    "clip(a, max=2.5)",
    "clamp(a, float('nan'), 2.0)",
    "clamp_min(a, 0.5)",
    "clamp_max(a, 2)",
    *(f"pow(a, {p})" for p in (0, 1, 2, 3, 5, -1, -2, 0.5, -0.5, 2.0, 1.7)),
    *(f"pow({base}, a)" for base in (2, 1, 0.5)),
]
BINARY = """
    add sub subtract rsub mul multiply div divide true_divide floor_divide remainder fmod pow
    float_power atan2 arctan2 copysign hypot gcd lcm ldexp logaddexp logaddexp2 xlogy special_xlogy
    special_xlog1py eq ne not_equal lt less le less_equal gt greater ge greater_equal maximum
    minimum max min fmax fmin heaviside isclose logical_and logical_or logical_xor bitwise_and
    bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift __and__ __or__ __xor__
    __lshift__ __rshift__ clamp_min clamp_max
"""
BINARY_CALLS = [
    *(f"{name}(a, b)" for name in BINARY.split()),
    *(f"div(a, b, rounding_mode={mode!r})" for mode in (None, "trunc", "floor")),
    "isclose(a, b, 0.5, 0.25, True)",
]


@pytest.mark.parametrize("call", [f"{name}(a)" for name in UNARY.split()] + WITH_SETTINGS)
def test_functions_of_one_tensor(call):
    check_dtypes(f"aten.{call}", lambda dtype: {"a": special(dtype)})
    check_dtypes(f"aten.{call}", lambda dtype: {"a": rand(20, dtype=dtype)}, FLOATS)
    # Each element is a result of its own, so that no large one hides the error of a small one.
    check_dtypes(f"aten.{call}.unbind()", lambda dtype: {"a": special(dtype)}, [torch.float32])


@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_gelu(approximate):
    source = f"F.gelu(a, approximate={approximate!r})"
    check_dtypes(source, lambda dtype: {"a": rand(40, dtype=dtype)})


@pytest.mark.parametrize("call", BINARY_CALLS)
def test_functions_of_two_tensors(call):
    def every_pair(dtype):
        b = special(dtype)
        return {"a": special(dtype)[:, None], "b": b if dtype in FLOATS else b[b != 0]}

    check_dtypes(f"aten.{call}", every_pair)
    mixed = [
        (torch.int32, torch.float32),
        (torch.float32, torch.float64),
        (torch.uint8, torch.int8),
    ]
    check_dtypes(
        f"aten.{call}",
        lambda pair: {"a": rand(3, 1, dtype=pair[0]), "b": rand(4, dtype=pair[1], low=1, high=5)},
        mixed,
    )


def test_nextafter():
    for dtype in (torch.float32, torch.float64):
        check("torch.nextafter(a, b)", tolerance=0, a=special(dtype)[:, None], b=special(dtype))


@pytest.mark.parametrize("ranks", [(1, 1), (1, 0), (0, 0)])
def test_every_pair_of_types_is_promoted(ranks):
    check_dtypes(
        "a * b, torch.where(a > b, a, b), torch.result_type(a, b)",
        lambda pair: {
            "a": rand(*[3] * ranks[0], dtype=pair[0]),
            "b": rand(*[3] * ranks[1], dtype=pair[1]),
        },
        list(itertools.product(DTYPES, DTYPES)),
    )


@pytest.mark.parametrize("number", [3, -2, 300, 0.1, -2.5])
def test_numbers_count_only_by_their_category(number):
    source = """
        a + n, a * n, a / n, a // n, a % n, torch.fmod(a, n), a == n, a < n, a >= n,
        torch.div(a, n, rounding_mode="trunc"), torch.copysign(a, n), torch.where(a > 0, a, n)
    """
    if number == 300:
        source = source.replace(", torch.where(a > 0, a, n)", "")
    for shape in ((6,), ()):
        check_dtypes(
            source, lambda dtype, shape=shape: {"a": rand(*shape, dtype=dtype), "n": number}
        )


def test_numbers_may_come_first():
    source = """
        2 - a, 2.5 / a, torch.remainder(7, a), torch.xlogy(2, a), torch.bitwise_or(6, a),
        torch.bitwise_left_shift(1, a), torch.float_power(2, a), torch.where(a > 2, 1, 2.5),
        torch.where(a > 2, 1, 0), torch.where(a > 2, True, False)
    """
    check_dtypes(source, lambda dtype: {"a": rand(6, dtype=dtype, low=1, high=5)}, INTEGERS)


def test_type_queries():
    for a, b in itertools.product(range(8), [0, 1, 5, 11, 15]):
        check("torch.promote_types(a, b), torch.can_cast(a, b)", a=a, b=b)


@pytest.mark.parametrize("alpha", [3, -2, 0.5])
@pytest.mark.parametrize("name", ["add", "sub", "rsub"])
def test_alpha_scales_the_second_operand(name, alpha):
    check_dtypes(
        f"torch.{name}(a, b, alpha={alpha}), torch.{name}(a, 2, {alpha})",
        lambda dtype: {"a": rand(2, 3, dtype=dtype), "b": rand(3, dtype=dtype)},
    )


@pytest.mark.parametrize(
    "call",
    [
        "addcmul(a, b, c)",
        "addcmul(a, b, c, value=3)",
        "addcdiv(a, b, c, value=0.5)",
        "lerp(a, b, c)",
        "lerp(a, b, 0.3)",
        "lerp(a, b, 1)",
        "clamp(a, b, c)",
        "clamp(a, None, c)",
        "masked_fill(a, b > 0, 1)",
        "masked_fill(b, a > 0, c[0, 0])",
        "where(a > 0, b, c)",
    ],
)
def test_functions_of_three_tensors(call):
    shapes = {"a": (2, 3), "b": (3,), "c": (2, 1)}
    check_dtypes(
        f"torch.{call}",
        lambda dtype: {name: rand(*shape, dtype=dtype) for name, shape in shapes.items()},
    )


@pytest.mark.parametrize(
    "source", ["a // b", "a % b", "torch.fmod(a, b)", "torch.div(a, b, rounding_mode='trunc')"]
)
def test_an_integer_divisor_of_zero_fails_even_in_a_replay(source):
    a, b = torch.tensor([7, -7]), torch.tensor([2, 3])
    program = Program(source, a=a, b=b)
    program.check(a=a, b=b)
    error = program.check_fails(a=a, b=torch.tensor([2, 0]))
    assert isinstance(error, rushlight.BadInputError)
    assert "ZeroDivisionError" in str(error)
    program.check(a=a, b=b)
    check_fails(source, a=a, b=0)


@pytest.mark.parametrize(
    "source",
    [
        "a + a[:, :2]",
        "a.long().add_(a)",
        "a[0].clone().add_(a)",
        "a.half().masked_fill(a > 0, -1e9)",
        "a.masked_fill(a > 0, a[0])",
        "torch.where(a, a, a)",
        "torch.clamp(a)",
        "torch.div(a, a, rounding_mode='up')",
        "F.gelu(a, approximate='erf')",
        "F.glu(a)",
        "F.prelu(a, a[:, 0])",
        "F.softshrink(a, -1.0)",
        "torch.celu(a, 0.0)",
        "torch.isclose(a, a.double())",
        "torch.softmax(a, 2)",
    ],
)
def test_what_pytorch_refuses_is_refused(source):
    assert isinstance(check_fails(source, a=rand(2, 3)), rushlight.BadInputError)


@pytest.mark.parametrize(
    "expression",
    [
        "a.add_(b, alpha=2)",
        "a[1:].mul_(b)",
        "a.t().div_(2)",
        "a.sub_(b.double())",
        "a[:, 1].clamp_(-0.5, 0.5)",
        "a.masked_fill_(b > 0, 2)",
        "a.pow_(2)",
        "a.half().addcmul_(b, b)",
        "F.relu(a[0], inplace=True)",
        "F.hardswish(a, inplace=True)",
        "a.lt_(b)",
        "aten.__iand__(n, 6)",
        "aten.__ior__(n[1:], n[0])",
        "aten.__ixor__(n, 3)",
        "aten.__ilshift__(n, 2)",
        "aten.__irshift__(n, 1)",
        "n.floor_divide_(2)",
    ],
)
def test_in_place_forms(expression):
    check_in_place(expression, a=rand(3, 4), b=rand(4), n=rand(5, dtype=torch.int32))


@pytest.mark.parametrize("call", ["torch.add(a, b)", "torch.sigmoid(a)", "torch.gt(a, b)"])
def test_out_forms(call):
    check_out(call, a=rand(3, 4), b=rand(4))


@pytest.mark.parametrize(
    "expression", ["torch.positive(a)", "a ** 1", "a * 1", "n.floor()", "n.nan_to_num()"]
)
def test_a_result_that_changes_nothing_is_still_a_copy(expression):
    check_aliasing(expression, a=rand(3), n=rand(3, dtype=torch.int64))


def test_results_lie_as_their_inputs_do():
    source = """
        x = a.permute(0, 2, 3, 1)
        return (x + 1).stride(), (b * x).stride(), x.relu().stride(), (x > 0).stride()
    """
    check(source, a=rand(2, 3, 4, 5), b=rand(3))


def test_prelu_and_glu():
    for shape in [(), (3,), (2, 3), (2, 3, 4, 5)]:
        slopes = [1, 3] if len(shape) > 1 else [1]
        for count in slopes:
            check("F.prelu(a, w)", a=rand(*shape), w=rand(count))
    check("aten._prelu_kernel(a, w)", a=rand(2, 3, 4), w=rand(3, 1))
    check_dtypes("F.glu(a), F.glu(a, 0)", lambda dtype: {"a": rand(2, 3, 4, dtype=dtype)})


@pytest.mark.parametrize("shape", [(), (5,), (2, 3, 4), (0, 3), (3, 0)])
def test_softmax(shape):
    source = """
        a.softmax(0), a.log_softmax(-1), aten._softmax(a, -1, False),
        aten._log_softmax(a, 0, False), aten._safe_softmax(a, -1),
        torch.special.softmax(a, 0), torch.special.log_softmax(a, 0)
    """
    check_dtypes(source, lambda dtype: {"a": rand(*shape, dtype=dtype)}, FLOATS)
    check("a.softmax(0, torch.float64)", a=rand(*shape, dtype=torch.int32))


def test_softmax_of_masked_rows():
    rows = torch.tensor([[-torch.inf, -torch.inf], [0, -torch.inf], [torch.nan, 1], [torch.inf, 1]])
    for dtype in (torch.float32, torch.float64):
        check("a.softmax(1), a.log_softmax(1), aten._safe_softmax(a, 1)", a=rows.to(dtype))


MIXTURE = """
    torch.add(a, b, alpha=2).tanh(), F.hardswish(a) // b, torch.where(a > b, a, 0.5),
    a.clamp(-0.5, 0.5) ** 2, F.softsign(a), F.tanhshrink(a), torch.atan2(a, b), F.mish(a),
    a.masked_fill(b < 0, float("-inf")).softmax(0), F.elu(a), F.silu(a), F.hardsigmoid(a)
"""


def test_views_and_empty_tensors():
    check_views(MIXTURE, a=rand(2, 3, 4), b=rand(3, 1))
    check(MIXTURE, a=rand(2, 0, 4), b=rand(4))
    check(MIXTURE, a=rand(), b=rand())


def test_one_model_serves_every_size():
    check_sizes(MIXTURE, lambda n: {"a": rand(2, n, 4), "b": rand(n, 1)})
    check_sizes("a / a.size(0) + a.size(0)", lambda n: {"a": rand(n)})


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(MIXTURE, decompose=decompose, a=rand(2, 3, 4), b=rand(3, 1))


@pytest.mark.parametrize(
    "activation",
    [
        *(f"F.{name}(x)" for name in ("relu", "relu6", "leaky_relu", "gelu", "silu", "hardswish")),
        *(f"F.{name}(x, inplace=True)" for name in ("relu", "hardtanh", "hardsigmoid", "rrelu")),
        "x.clamp(-1, 2)",
        "x.tanh()",
        "x * x.sigmoid()",
        "x * F.relu6(x + 3) / 6",
        "x * (F.relu6(x + 3) / 6)",
        "(x + 3).clamp(min=0).clamp(max=6) / 6",
        "F.dropout(x, 0.5, False).float().relu()",
        "0.5 * x * (1 + torch.tanh(0.7978845608028654 * (x + 0.044715 * x**3)))",
    ],
)
def test_an_activation_adds_no_step_to_a_convolution(activation):
    def steps(expression):
        source = f"x = torch.conv2d(a, torch.ones([8, 8, 1, 1]))\nreturn {expression}"
        return [step.kernel for step in Program(source, a=a).model.profile({"a": a})]

    a = rand(1, 8, 4, 4)
    assert steps(activation) == steps("x")


@pytest.mark.parametrize("shift", [3, 1, -2, 9])
@pytest.mark.parametrize(("low", "top", "divisor"), [(0, 6, 6), (0, 6, 5), (-1, 6, 6), (0, 2, 2)])
def test_spelled_out_hard_activations_and_their_near_misses(shift, low, top, divisor):
    ramp = f"(a + {shift}).clamp({low}, {top})"
    source = f"{ramp} / {divisor}, a * {ramp} / {divisor}, b * {ramp} / {divisor}"
    check(source, a=rand(50, low=-12, high=12), b=rand(50))
