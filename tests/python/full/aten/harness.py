"""Compares a few lines of TorchScript with live PyTorch, in a few milliseconds.

    check("torch.add(a, b, alpha=3)", a=rand(2, 3), b=rand(3, dtype=torch.int32))

The source is an expression, or statements that end in `return`. It may use `torch`, `F` and `aten`,
which is `torch.ops.aten`. The other keywords are its parameters: tensors, numbers, strings, None,
and lists of those. Results may nest, so one tuple of expressions checks many cases at once.

Every function also takes `tolerance`: the error allowed, as a share of each element's size plus the
mean size in its tensor. By default it follows from the dtype.
"""

import functools
import io
import re
import textwrap
import typing
import warnings

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import rushlight

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
INTEGERS = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)
DTYPES = (*FLOATS, *INTEGERS, torch.bool)

_TOLERANCES = {
    torch.float64: 1e-12,
    torch.float32: 1e-5,
    torch.float16: 2**-10,
    torch.bfloat16: 2**-7,
    torch.complex128: 1e-12,
    torch.complex64: 1e-5,
}
_SCOPE = {"torch": torch, "F": F, "aten": torch.ops.aten, "Tensor": torch.Tensor} | {
    name: getattr(typing, name) for name in ("Dict", "List", "Optional", "Tuple")
}
# PyTorch merely lacks a kernel for the dtype, so an answer would not be wrong.
_NO_KERNEL = re.compile(r"not implemented for '")


def rand(*shape, dtype=torch.float32, low=None, high=None):
    """Seeded numbers in [low, high). By default floats are normal, and integers within ±9."""
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    if not (dtype.is_floating_point or dtype.is_complex):
        lowest = -9 if dtype.is_signed else 0
        return torch.randint(
            lowest if low is None else low, 10 if high is None else high, shape, dtype=dtype
        )
    if low is None and high is None:
        return torch.randn(shape, dtype=dtype)
    return torch.empty(shape, dtype=dtype).uniform_(low or 0, 1 if high is None else high)


def special(dtype=torch.float32):
    """A list of the numbers at which formulas break."""
    if dtype == torch.bool:
        return torch.tensor([False, True])
    if not dtype.is_floating_point:
        limits = torch.iinfo(dtype)
        return torch.tensor([0, 1, -1, 2, -3, 7, limits.max, limits.min + 1]).to(dtype)
    sizes = [0.0, 1e-3, 0.5, 1.0, 1.5, 2.5, 3.0, 30.0, 200.0, torch.inf]
    return torch.tensor([*sizes, *(-size for size in sizes), torch.nan], dtype=dtype)


def assert_same(actual, expected, tolerance=None, where="the result"):
    """Rushlight's result has the structure, types, shapes and values of PyTorch's."""
    if isinstance(expected, torch.Tensor):
        _assert_same_tensor(actual, expected, tolerance, where)
    elif isinstance(expected, dict):
        assert list(actual) == list(expected), where
        for key, item in expected.items():
            assert_same(actual[key], item, tolerance, f"{where}[{key!r}]")
    elif isinstance(expected, list | tuple):
        assert isinstance(actual, list if isinstance(expected, list) else tuple), where
        assert len(actual) == len(expected), where
        for index, item in enumerate(expected):
            assert_same(actual[index], item, tolerance, f"{where}[{index}]")
    else:
        assert type(actual) is type(expected), f"{where} is {actual!r}, not {expected!r}"
        if isinstance(expected, float):
            expected = pytest.approx(expected, rel=tolerance or 1e-6, nan_ok=True)
        assert actual == expected, f"{where} is {actual!r}, not {expected!r}"


def _assert_same_tensor(actual, expected, tolerance, where):
    assert isinstance(actual, np.ndarray), f"{where} is {actual!r}, not a tensor"
    found = f"torch.{actual.dtype.name}", list(actual.shape)
    wanted = str(expected.dtype), list(expected.shape)
    assert found == wanted, f"{where} is {found}, not {wanted}"
    if expected.dtype in _TOLERANCES:
        allowed = _TOLERANCES[expected.dtype] if tolerance is None else tolerance
        wide = torch.complex128 if expected.is_complex() else torch.float64
        right = expected.to(wide).numpy(force=True)
        ours = actual.astype(right.dtype)
        sizes = np.where(np.isfinite(right), np.abs(right), 0)
        with np.errstate(all="ignore"):
            same = np.abs(ours - right) <= allowed * (sizes + sizes.sum() / max(sizes.size, 1))
        same |= (ours == right) | (np.isnan(ours) & np.isnan(right))
    else:
        ours, right = actual, expected.numpy(force=True)
        same = ours == right
    if not same.all():
        place = tuple(int(index) for index in np.argwhere(~same)[0])
        raise AssertionError(
            f"{where} differs in {(~same).sum()} of {same.size} elements: "
            f"at {list(place)} it is {ours[place]}, not {right[place]}"
        )


def _annotation(value):
    if value is None:
        return "Optional[Tensor]"
    if isinstance(value, tuple):
        return f"Tuple[{', '.join(map(_annotation, value))}]"
    if isinstance(value, list):
        kinds = {_annotation(item) for item in value} or {"int"}
        return f"List[{min(kinds)}]"  # "Optional[Tensor]" comes before "Tensor"
    return "Tensor" if isinstance(value, torch.Tensor) else type(value).__name__


def _statements(source):
    text = textwrap.dedent(source).strip()
    return text if re.search(r"^\s*return\b", text, re.MULTILINE) else f"return ({text})"


def _function(source, arguments):
    parameters = "".join(f", {name}: {_annotation(value)}" for name, value in arguments.items())
    return f"def forward(self{parameters}):\n{textwrap.indent(_statements(source), '    ')}\n"


def _copied(value):
    """Named tuples become plain ones, since torch.export cannot save PyTorch's own."""
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_copied, value))
    return value.clone() if isinstance(value, torch.Tensor) else value


def _summary(value):
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_summary, value))}]"
    return f"{value.dtype}{list(value.shape)}" if isinstance(value, torch.Tensor) else repr(value)


class Program:
    """The source, compiled by PyTorch, saved, and loaded. The examples give only their types."""

    def __init__(self, source, /, **examples):
        self.text = _function(source, examples)
        self.module = torch._C.ScriptModule("__torch__.Case", torch._C.CompilationUnit(), True)
        self.module._register_attribute("training", torch._C.BoolType.get(), False)
        kind = torch._C.ConcreteModuleType.from_jit_type(self.module._type())
        self.module._define(kind, self.text, _SCOPE.get)
        self.model = rushlight.load(self.module.save_to_buffer(), threads=1)

    def expected(self, /, **arguments):
        with torch.jit.optimized_execution(False), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return self.module._get_method("forward")(*map(_copied, arguments.values()))

    def actual(self, /, **arguments):
        return self.model(*map(_copied, arguments.values()))

    def check(self, /, tolerance=None, **arguments):
        """Calls twice, since the first call records and the second replays."""
        self._compare(self.expected(**arguments), tolerance, arguments)

    def check_or_fails(self, /, tolerance=None, **arguments):
        """The same, but where PyTorch refuses the arguments, Rushlight must."""
        try:
            expected = self.expected(**arguments)
        except (RuntimeError, IndexError, torch.jit.Error) as error:
            if not _NO_KERNEL.search(str(error)):
                self._assert_refuses(arguments, error)
        else:
            self._compare(expected, tolerance, arguments)

    def check_fails(self, /, **arguments):
        """Both refuse the arguments. Returns Rushlight's error."""
        with pytest.raises((RuntimeError, IndexError, torch.jit.Error)) as caught:
            self.expected(**arguments)
        return self._assert_refuses(arguments, caught.value)

    def _compare(self, expected, tolerance, arguments):
        try:
            for where in ("the result", "the replayed result"):
                assert_same(self.actual(**arguments), expected, tolerance, where)
        except (AssertionError, rushlight.Error) as error:
            error.add_note(self._describe(arguments))
            raise

    def _assert_refuses(self, arguments, reason):
        try:
            self.actual(**arguments)
        except rushlight.InternalError:
            raise
        except rushlight.Error as error:
            return error
        said = str(reason).strip().splitlines()[-1]
        raise AssertionError(f"only PyTorch refuses: {said}\n{self._describe(arguments)}")

    def _describe(self, arguments):
        return self.text + ", ".join(f"{k}={_summary(v)}" for k, v in arguments.items())


def check(source, /, tolerance=None, **arguments):
    """Rushlight gives what PyTorch gives."""
    Program(source, **arguments).check(tolerance, **arguments)


def check_fails(source, /, **arguments):
    """Both refuse. Returns Rushlight's error."""
    return Program(source, **arguments).check_fails(**arguments)


def check_dtypes(source, make, dtypes=DTYPES, tolerance=None):
    """For each dtype, both give the same for the arguments `make(dtype)`, or both refuse them."""
    calls = [make(dtype) for dtype in dtypes]
    program = Program(source, **calls[0])
    for arguments in calls:
        program.check_or_fails(tolerance, **arguments)


def check_sizes(source, make, sizes=(4, 6, 7, 1, 4), tolerance=None):
    """One model is called with `make(size)` for each size, which tests its recordings' guards."""
    calls = [make(size) for size in sizes]
    program = Program(source, **calls[0])
    for arguments in calls:
        program.check(tolerance, **arguments)


def _tensor_names(arguments):
    return [name for name, value in arguments.items() if isinstance(value, torch.Tensor)]


def check_views(source, /, tolerance=None, **arguments):
    """Each tensor is a view, made in the program, with an offset, gaps and its axes reversed."""
    lines = []
    for name in _tensor_names(arguments):
        tensor = arguments[name]
        order = list(reversed(range(tensor.dim())))
        arguments[name] = torch.stack([torch.ones_like(tensor), tensor], -1).permute(*order, -1)
        arguments[name] = arguments[name].contiguous()
        lines.append(f"{name} = {name}.select(-1, 1)" + (f".permute({order})" if order else ""))
    check("\n".join([*lines, _statements(source)]), tolerance, **arguments)


def _check_effects(statements, tolerance, arguments):
    """Runs them on copies of the tensors, and compares `result` and what became of the copies."""
    names = _tensor_names(arguments)
    copies = [f"{name} = {name}.clone()" for name in names]
    source = "\n".join([*copies, *statements, f"return result, {', '.join(names)}"])
    check(source, tolerance, **arguments)


def check_in_place(expression, /, tolerance=None, **arguments):
    """Compares the arguments afterwards too: `check_in_place("a[1:].add_(b)", a=..., b=...)`."""
    _check_effects([f"result = {expression}"], tolerance, arguments)


def check_aliasing(expression, /, tolerance=None, **arguments):
    """Writing to the expression's tensor changes the same elements of the arguments."""
    statements = [f"written = {expression}", "result = written.clone()", "written.fill_(1)"]
    _check_effects(statements, tolerance, arguments)


def check_out(call, /, tolerance=None, **arguments):
    """Adds `out=` to a call that gives one tensor, such as "torch.add(a, b)"."""
    statements = [f"result = torch.zeros_like({call})", f"{call.removesuffix(')')}, out=result)"]
    _check_effects(statements, tolerance, arguments)


def check_exported(source, /, tolerance=None, decompose=False, **arguments):
    """The same source through torch.export, which takes a tenth of a second or more."""
    scope = dict(_SCOPE)
    exec(_function(source, arguments), scope)

    @functools.wraps(scope["forward"])
    def forward(*values):
        return _copied(scope["forward"](*values))

    module = type("Case", (torch.nn.Module,), {"forward": forward})().eval()
    values = tuple(arguments.values())
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.export.export(module, _copied(values))
        torch.export.save(program.run_decompositions() if decompose else program, file)
        expected = module(*_copied(values))
    assert_same(rushlight.load(file.getvalue(), threads=1)(*_copied(values)), expected, tolerance)
