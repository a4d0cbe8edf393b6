"""Small scripted programs give what they give when PyTorch loads the same file."""

import enum
import io
import math
import random
import re
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Final, NamedTuple

import numpy as np
import pytest
import torch
from torch import Tensor, nn

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

X = torch.linspace(-2, 3, 6).reshape(2, 3)


def saved(module):
    return torch.jit.script(module.eval()).save_to_buffer()


def assert_same(actual, expected):
    if isinstance(expected, Tensor):
        np.testing.assert_allclose(actual, expected.numpy(force=True), 1e-5, 1e-6, strict=True)
    elif isinstance(expected, dict):
        assert_same(list(actual.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        assert isinstance(actual, list) == isinstance(expected, list)
        assert getattr(actual, "_fields", None) == getattr(expected, "_fields", None)
        for ours, theirs in zip(actual, expected, strict=True):
            assert_same(ours, theirs)
    else:
        assert (type(actual), repr(actual)) == (type(expected), repr(expected))


class Both:
    """One file in PyTorch and in Rushlight, each with its own state."""

    def __init__(self, module):
        file = saved(module)
        self.theirs = torch.jit.load(io.BytesIO(file))
        self.ours = rushlight.load(file, threads=1)

    def check(self, *args, method=None, **kwargs):
        theirs = getattr(self.theirs, method) if method else self.theirs
        with torch.jit.optimized_execution(False), torch.no_grad():
            # The second call is replayed, unless the first changed the state.
            for _ in range(2):
                assert_same(
                    self.ours.call(method or "forward", *args, **kwargs), theirs(*args, **kwargs)
                )


def check(module, *calls):
    both = Both(module)
    for arguments in calls:
        both.check(*arguments)


def with_code(file, change):
    """The file with its top module's source changed."""
    edited = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(file)) as source, zipfile.ZipFile(edited, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if name.endswith(f"{__name__.rpartition('.')[2]}.py"):
                data = change(data.decode("latin-1")).encode("latin-1")
            if not name.endswith(".debug_pkl"):
                target.writestr(name, data)
    return edited.getvalue()


class Blank(nn.Module):
    def forward(self, x: Tensor, n: int) -> Any:
        return x


BLANK = saved(Blank())


def printed(*lines, after=""):
    """A model whose forward(x, n) is these lines, as if PyTorch had printed them."""
    body = "".join(f"    {line}\n" for line in lines)
    file = with_code(BLANK, lambda code: code[: code.index("-> Any:\n") + 8] + body + after)
    return rushlight.load(file, threads=1)


HERE = f"__torch__.{__name__}"


class Loops(nn.Module):
    def forward(self, x: Tensor, n: int):
        a, b = 0, 1
        total = torch.zeros_like(x)
        for i in range(n):
            a, b = b, a + b
            if i % 3 == 1:
                continue
            for row, weight in zip(x, [0.5, 2.0]):  # noqa: B905
                total = total + row * weight
            if a > 10:
                break
        while bool(x.abs().sum() > 1):
            x = x / 2
            if n == 2:
                return x, -1, -1
        return total + x, a, b


def test_loops_with_break_continue_and_return():
    check(Loops(), *((X * scale, n) for n in (0, 1, 2, 5, 20) for scale in (1, 0.01)))


class Literals(nn.Module):
    sizes: Final[tuple[int, float]] = (3, 0.25)

    def forward(self, n: int):
        numbers = [math.inf, -math.inf, math.nan, -0.0, 1e-30, 1e30, 0.1, self.sizes[1]]
        texts = ["", 'it\'s "so" \\ \a\b\f\n\t\v # (', "naïve ✓"]
        return numbers, texts, -9223372036854775807 - 1, (n,), self.sizes, None, {1.5: [True]}


def test_literals():
    check(Literals(), (1,))


class Point(NamedTuple):
    x: Tensor
    weight: float


class Line(NamedTuple):
    start: Point
    end: Point


class Tuples(nn.Module):
    origin: Point
    others: list[Point]

    def __init__(self):
        super().__init__()
        self.origin = Point(torch.ones(3), 2.0)
        self.others = [Point(torch.zeros(3), 3.0)]

    def forward(self, point: Point, triple: tuple[int, int, str]):
        first, *rest = triple
        (only,) = triple[2:]
        moved = Point(point.x + self.origin.x, point.weight * first + self.others[0].weight)
        return Line(point, moved), (rest[0], only, triple[-1])

    @torch.jit.export
    def stored(self):
        return self.origin, self.others


def test_tuples_and_named_tuples():
    both = Both(Tuples())
    both.check(Point(X, 0.5), (2, 3, "a"))
    both.check((X, 1), (2, 3, "a"))
    origin, others = both.ours.call("stored")
    assert (origin.weight, others[0].weight) == (2.0, 3.0)


def test_ports_flatten_tuples_and_take_their_fields_names():
    model = rushlight.load(saved(Tuples()))
    assert [port.name for port in model.outputs] == [
        *("x", "weight", "x_2", "weight_3"),
        *("output_4", "output_5", "output_6"),
    ]
    results = model.run({"point": (X, 0.5), "triple": [2, 3, "a"]})
    assert_same(results, [X, 0.5, X + 1, 4.0, 3, "a", "a"])


class Refinements(nn.Module):
    def forward(self, value: int | float | str | Tensor | list[int] | None, anything: Any):
        kind = "other"
        if torch.jit.isinstance(anything, dict[str, Tensor]):
            kind = "tensors " + ",".join(anything.keys())
        elif torch.jit.isinstance(anything, tuple[int, str | None]):
            kind = f"pair {anything[0]}"
        elif isinstance(anything, bool):
            kind = "bool"
        if value is None:
            return kind, 0.0
        if isinstance(value, (int, float)):
            return kind, 1.0
        if isinstance(value, str):
            return kind, float(len(value))
        if isinstance(value, Tensor):
            return kind, float(value.sum())
        return kind, float(sum(value))


def test_unions_and_isinstance():
    values = [None, 3, 2.5, "four", X, [4, 5]]
    others = [{"a": X}, {"a": 1}, (1, None), (1, 2), True, 1]
    check(Refinements(), *zip(values, others, strict=True))


class Color(enum.Enum):
    RED = 1
    GREEN = 2


class Mode(enum.Enum):
    FAST = "fast"
    EXACT = "exact"


class Enums(nn.Module):
    def __init__(self):
        super().__init__()
        self.color = Color.GREEN
        self.mode = Mode.EXACT

    def forward(self, n: int):
        color = Color.RED if n > 0 else Color.GREEN
        same = [color == self.color, color != Color.RED, self.mode == Mode.FAST]
        return same, color.name, color.value, self.mode.value, str(color)

    @torch.jit.export
    def swap(self, color: Color = Color.RED):
        previous = self.color
        self.color = color
        return [previous]


def test_enums():
    check(Enums(), (0,), (1,))


def test_callers_know_enums_by_value_or_name():
    model = rushlight.load(saved(Enums()))
    calls = [(), ("GREEN",), (1,), ()]
    assert [model.call("swap", *arguments) for arguments in calls] == [[2], [1], [2], [1]]
    with pytest.raises(rushlight.BadInputError, match="must be Color, but it is the int 7"):
        model.call("swap", 7)


class Account:
    def __init__(self, balance: int):
        self.balance = balance
        self.log: list[str] = []

    @property
    def doubled(self) -> int:
        return 2 * self.balance

    @doubled.setter
    def doubled(self, value: int):
        self.balance = value // 2

    @staticmethod
    def fee(amount: int = 3) -> int:
        return amount + 1

    def __add__(self, other: "Account") -> "Account":
        return Account(self.balance + other.balance)

    def __lt__(self, other: "Account") -> bool:
        return self.balance < other.balance

    def __getitem__(self, index: int) -> str:
        return self.log[index]

    def __enter__(self) -> int:
        self.log.append("enter")
        return self.balance

    def __exit__(self, kind: Any, value: Any, traceback: Any):
        self.log.append("exit")


class Classes(nn.Module):
    def __init__(self):
        super().__init__()
        self.kept = Account(1)

    def forward(self, balances: list[int]):
        accounts = [Account(balance) for balance in balances]
        ascending = [account.balance for account in sorted(accounts)]
        accounts.sort(reverse=True)
        alias = accounts[0]
        alias.doubled = Account.fee() * 100
        for account in accounts:
            with account as balance:
                account.log.append("within")
                if balance < 0:
                    break
        self.kept = self.kept + accounts[-1]
        return (
            ascending,
            [a.log for a in accounts],
            accounts[0].doubled,
            alias[0],
            self.kept.balance,
        )


def test_classes():
    check(Classes(), ([3, -1, 7, -4],), ([2],))


@torch.jit.interface
class Layer(nn.Module):
    def forward(self, input: Tensor) -> Tensor:
        pass


class Containers(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.ReLU(), nn.Tanh(), nn.Sigmoid()])
        self.named = nn.ModuleDict({"first-one": nn.Tanh(), "two": nn.ReLU()})
        self.scales = nn.ParameterList([nn.Parameter(torch.full([3], 2.0))])

    def forward(self, x: Tensor, index: int, key: str):
        by_index: Layer = self.layers[index]
        by_key: Layer = self.named[key]
        results = {"picked": by_key.forward(by_index.forward(x)) * self.scales[0]}
        for name, layer in self.named.items():
            results[name] = layer(x)
        return results


def test_lists_and_dicts_of_modules():
    both = Both(Containers())
    for index, key in [(0, "first-one"), (2, "two"), (1, "two")]:
        both.check(X, index, key)
    with pytest.raises(rushlight.BadInputError, match='no module "training"'):
        both.ours(X, 0, "training")


def scaled(x: Tensor, by: float = 2.0, shift: Tensor | None = None) -> Tensor:
    return x * by if shift is None else x * by + shift


class Runtime(nn.Module):
    def forward(self, x: Tensor):
        futures = [torch.jit.fork(scaled, x, by=float(i)) for i in range(3)]
        later = torch.jit._awaitable(scaled, x, 3.0, x)
        with torch.no_grad(), torch.autograd.profiler.record_function("part"):
            y = scaled(x, shift=torch.jit.wait(futures[2]))
        if x.dim() > 5:
            print("never", x)
            warnings.warn("never")  # noqa: B028
        return y + torch.jit._awaitable_wait(later), torch.is_grad_enabled()


def test_forks_and_context_managers():
    check(Runtime(), (X,))


class Conversions(nn.Module):
    def forward(self, x: Tensor, n: Tensor):
        rows: list[list[float]] = x.tolist()
        count: int = n.tolist()
        return rows, count, int(n), float(n), bool(n), torch.zeros(n, n), torch.add(x, x, alpha=n)


def test_tensors_become_numbers_and_lists():
    both = Both(Conversions())
    both.check(X, torch.tensor(2))
    both.check(X + 1, torch.tensor(3))
    with pytest.raises(rushlight.BadInputError, match=r"do not make a List\[List\[float\]\]"):
        both.ours(X[0], torch.tensor(2))


def add_one(module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0] + 1


def only_look(module, inputs: tuple[Tensor]) -> None:
    assert inputs[0].dim() == 2


def with_input(module, inputs: tuple[Tensor], output: Tensor) -> tuple[Tensor, Tensor]:
    return output, inputs[0]


def negate(module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    return -output


class Hooked(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.ReLU()
        self.inner.register_forward_hook(negate)
        self.register_forward_pre_hook(add_one)
        self.register_forward_pre_hook(only_look)
        self.register_forward_hook(with_input)

    def forward(self, x: Tensor):
        return self.inner(x)


def test_hooks():
    both = Both(Hooked())
    both.check(X)
    assert list(both.ours.methods) == ["forward"]
    assert len(both.ours.run({"x": X})) == len(both.ours.outputs) == 2


class Packed(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.arange(3.0)
        self.calls = 0

    @torch.jit.export
    def __getstate__(self):
        return self.weight * 2, 10, self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[Tensor, int, bool]):
        self.weight = state[0] + 1
        self.calls = state[1]
        self.training = state[2]

    def forward(self, x: Tensor):
        self.calls += 1
        return x * self.weight, self.calls


class Table:
    def __init__(self, entries: dict[str, int]):
        self.size = len(entries)

    def __getstate__(self):
        return {"a": self.size, "b": 5}

    def __setstate__(self, state: dict[str, int]):
        self.size = state["a"] + state["b"]


class Restored(nn.Module):
    def __init__(self):
        super().__init__()
        self.packed = Packed()
        self.table = Table({"a": 1})

    def forward(self, x: Tensor):
        return self.packed(x), self.table.size


def test_setstate_runs_while_loading():
    check(Restored(), (X,), (X[0],))


class Arguments(nn.Module):
    def forward(
        self,
        x: Tensor,
        extra: list[Tensor],
        mask: Tensor | None = None,
        scale: float = 0.5,
        size: tuple[int, int] = (1, 2),
        on: bool = True,
        names: dict[str, list[int]] | None = None,
    ):
        return x * scale if mask is None else mask, extra, size, on, names

    @torch.jit.export
    def move(self, x: Tensor, device: torch.device):
        return x.to(device)


@pytest.fixture(scope="module")
def arguments():
    return Both(Arguments())


def test_defaults_keywords_and_conversions(arguments):
    arguments.check(X, [])
    arguments.check(extra=(X, X), x=X, scale=2, on=0)
    arguments.check(
        X, [X], X + 1, torch.tensor(1.5), (torch.tensor([3]), True), torch.tensor(False)
    )
    arguments.check(X, [], names={"a": (1, 2)})
    arguments.check(X, "cpu", method="move")
    assert arguments.ours(X, [], size=[3, 4])[2] == (3, 4)


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((X,), {}, 'the argument "extra" is missing'),
        ((X,) * 8, {}, "it takes 7, but was given 8"),
        ((X, []), {"scael": 1}, 'no parameter named "scael"'),
        ((X, []), {"x": X}, '"x" was given twice'),
        ((1, []), {}, '"x" must be Tensor, but it is the int 1'),
        ((X, [X, None]), {}, "must be List[Tensor], but extra[1] is None"),
        ((X, []), {"scale": X}, "must be float, but it is a float32 tensor of shape [2,3]"),
        ((X, []), {"size": (1, 2, 3)}, "must be Tuple[int, int], but it is a tuple of length 3"),
        ((X, []), {"size": (1, 2.5)}, "but size[1] is a float"),
        ((X, []), {"names": {"a": [1, "b"]}}, 'but names["a"][1] is the str "b"'),
        ((X, []), {"names": {1: [1]}}, "a dict with a key that is the int 1"),
    ],
)
def test_wrong_arguments_are_explained(arguments, args, kwargs, message):
    with pytest.raises(rushlight.BadInputError, match=re.escape(message)) as caught:
        arguments.ours(*args, **kwargs)
    assert "forward(x: Tensor, extra: List[Tensor], mask: Optional[Tensor] = None" in str(
        caught.value
    )


class WithoutForward(nn.Module):
    @torch.jit.export
    def encode(self, text: str = "a") -> list[int]:
        return [ord(c) for c in text]


def test_a_model_need_not_have_forward():
    both = Both(WithoutForward())
    both.check("abc", method="encode")
    assert both.ours.methods == {"encode": '(text: str = "a") -> List[int]'}
    assert both.ours.inputs == []
    with pytest.raises(rushlight.BadInputError, match=r'no method "forward"\. It has encode'):
        both.ours(X)


class TooBigError(Exception):
    pass


class Picky(nn.Module):
    def forward(self, x: Tensor, n: int):
        assert n != 1, "one is not enough"
        if n == 2:
            raise TooBigError(f"{n} is too big.\nTry less.")
        return x.reshape(n, -1)


class Outer(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = nn.ModuleDict({"picky": Picky()})

    def forward(self, x: Tensor, n: int):
        return self.parts["picky"](x, n)


@pytest.mark.parametrize(
    ("n", "message", "line"),
    [
        (1, "AssertionError: one is not enough", "assert n != 1"),
        (2, "TooBigError: 2 is too big.\nTry less.", "raise TooBigError"),
        (4, "aten::reshape: ", "return x.reshape(n, -1)"),
    ],
)
def test_an_error_says_where_it_arose(n, message, line):
    with pytest.raises(rushlight.BadInputError) as caught:
        rushlight.load(saved(Outer()))(X, n)
    text = str(caught.value)
    assert f'module "parts.picky": {message}' in text
    assert re.search(rf"\n  at \S*language.py, line \d+.*{re.escape(line)}", text)
    assert re.search(r'\n  from \S*language.py, line \d+.*self.parts\["picky"\]', text)


def test_what_is_unsupported_fails_only_when_reached():
    model = printed(
        "if torch.eq(n, 1):",
        "  y = torch.no_such_operator(x)",
        "else:",
        "  y = x",
        "if torch.eq(n, 2):",
        "  try:",
        "    y = x + 1",
        "if torch.eq(n, 3):",
        "  y = ops.custom.kernel(torch.mul(x, 1.+2.j))",
        "if torch.eq(n, 4):",
        "  y = ops.custom.other(x)",
        "return y",
    )
    assert_same(model(X, 0), X)
    for n, message in [
        (1, r"(?s)aten::no_such_operator.*line \d+: y = torch.no_such.*also names.*custom::other"),
        (2, r"(?s)not one that PyTorch is known to save.*line \d+: try:"),
        (3, "complex numbers"),
    ]:
        with pytest.raises(rushlight.UnsupportedError, match=message):
            model(X, n)


def test_octal_escapes():
    # PyTorch writes these, though it cannot read them back.
    assert printed(r'return "\r\001\303\251"')(X, 0) == "\r\x01é"


def test_the_spellings_of_old_releases():
    model = printed(
        "sizes = ops.prim.unchecked_unwrap_optional(annotate(Optional[List[int]], [n, 4, 5]))",
        "tail = torch.slice(sizes, 1, 9223372036854775807, 1)",
        "same = torch.list_with_default(tail, sizes)",
        "count = ops.prim.rangelist(torch._unwrap_optional(n))",
        'letter = ops.prim.StringIndex("abc", -1)',
        "return (torch.select(same, 0), count, letter, isinstance(tail, list))",
    )
    assert model(X, 2) == (4, [0, 1], "c", True)


def test_a_variable_lives_as_long_as_any_path_needs_it():
    """Random programs of assignments, branches and loops, which Python can run as they are."""

    class Operators:
        add = staticmethod(lambda a, b: a + b)
        slice = staticmethod(lambda items, start: items[start:])
        lt = staticmethod(lambda a, b: a < b)
        sum = staticmethod(sum)

    def statements(rng, depth):
        for _ in range(rng.randint(1, 4)):
            a, b, c, d = rng.choices("abcde", k=4)
            headers = rng.choice(
                [[], [], [f"if torch.lt(torch.sum({a}), 9):", "else:"], ["for i in range(n):"]]
            )
            for header in headers if depth else []:
                yield header
                yield from (f"  {line}" for line in statements(rng, depth - 1))
            yield rng.choice(
                [
                    f"{a} = torch.slice(torch.add({b}, {c}), -3)",
                    f"{a}, {b} = {c}, {d}",
                    f"{a} = [n]",
                ]
            )

    for seed in range(60):
        rng = random.Random(seed)
        lines = ["a, b, c, d, e = [1], [2], [3], [4], [5]", *statements(rng, 3)]
        result = f"({rng.choice('abcde')}, {rng.choice('abcde')})"
        model = printed(*lines, f"return {result}")
        for n in range(3):
            scope = {"torch": Operators, "n": n}
            exec("\n".join([*lines, f"result = {result}"]), scope)
            assert model(X, n) == scope["result"], "\n".join(lines)


class Chain(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(4, 4, 1)

    def forward(self, x: Tensor):
        y = self.conv(x)
        z = y.relu() if x.size(0) == 1 else y.tanh()
        if bool(x.sum() > 0):
            z = z + 1
        return z


def test_dead_variables_do_not_prevent_fusion():
    steps = rushlight.load(saved(Chain())).profile({"x": torch.ones(1, 4, 8, 8)})
    assert any("conv2d" in step.operation and "relu" in step.operation for step in steps)


def test_threads_share_the_code():
    model = rushlight.load(saved(Containers()), threads=1)
    expected = [Containers()(X, index % 3, "two") for index in range(12)]
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda i: model.session().call("forward", X, i % 3, "two"), range(12))
    assert_same(list(results), expected)


def test_a_long_function():
    step = "if torch.gt(n, {0}):;  v{1} = torch.add(v{0}, 1);else:;  v{1} = v{0}"
    lines = [line for i in range(5000) for line in step.format(i, i + 1).split(";")]
    assert printed("v0 = 0", *lines, "return v5000")(X, 1234) == 1234


@pytest.mark.parametrize(
    "lines",
    [
        ["return " + "[" * 5000 + "]" * 5000],
        ["return self" + ".a" * 5000],
        ["return " + "(" * 200 + "self" + (".a" * 200 + ")") * 200],
        [" " * depth + "if True:" for depth in range(1000)],
    ],
    ids=["brackets", "attributes", "both", "blocks"],
)
def test_deep_source_is_refused(lines):
    with pytest.raises(rushlight.LimitError, match="nested more than 300 deep"):
        printed(*lines)


def test_endless_recursion_is_stopped():
    with pytest.raises(rushlight.LimitError, match=r"(?s)calls are nested.*192 more calls"):
        printed("return (self).forward(x, n, )")(X, 0)


@pytest.mark.parametrize("link", ["[chain]", "(chain,)", "{1: chain}", f"{HERE}.wrap(chain, )"])
def test_long_chains_of_values_never_overflow_the_stack(link):
    after = (
        "class Node:\n  next : Any\n"
        "def wrap(next: Any) -> Any:\n"
        f"  node = {HERE}.Node.__new__({HERE}.Node)\n  node.next = next\n  return node\n"
    )
    lines = ["chain = None", "for i in range(n):", f"  chain = {link}"]
    assert printed(*lines, "return n", after=after)(X, 30_000) == 30_000
    if "wrap" not in link:
        for use in ["chain", "str(chain)"]:
            with pytest.raises(rushlight.LimitError):
                printed(*lines, f"return {use}", after=after)(X, 5000)


def test_a_result_that_holds_itself_is_refused():
    code = f"class Loop(NamedTuple):\n  again : {HERE}.Loop\n"
    with pytest.raises(rushlight.LimitError):
        rushlight.load(with_code(BLANK, lambda text: text.replace("Any", f"{HERE}.Loop") + code))


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        (Classes, ([3, -1],)),
        (Tuples, ((X, 1.0), (2, 3, "a"))),
        (Enums, (1,)),
        (Restored, (X,)),
        (Hooked, (X,)),
        (Refinements, ([1], {"a": X})),
        (Runtime, (X,)),
    ],
)
def test_damaged_source_gives_errors(module, arguments):
    file = saved(module())
    rng = random.Random(module.__name__)

    def damage(code):
        if rng.random() < 0.15:
            return code[: rng.randrange(len(code))]
        # Whole tokens, so that much of it still compiles.
        tokens = re.findall(r"\w+|\s+|.", code)
        place = rng.randrange(len(tokens))
        alike = [token for token in tokens if token.isidentifier() == tokens[place].isidentifier()]
        tokens[place] = rng.choice([rng.choice(alike)] * 6 + ["", chr(rng.randrange(256))])
        return "".join(tokens)

    refusals = []
    for _ in range(100):
        try:
            rushlight.load(with_code(file, damage), threads=1)(*arguments)
        except rushlight.Error as error:
            refusals.append(error)
    assert len(refusals) > 20
    assert not [error for error in refusals if isinstance(error, rushlight.InternalError)]
