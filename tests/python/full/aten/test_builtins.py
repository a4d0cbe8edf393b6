"""TorchScript's operators on numbers, strings, lists and dicts, on seeded random arguments."""

import math
import random

import pytest
from harness import Program, check, check_fails, check_sizes, rand

import rushlight

TRIALS = 40
INT_MAX = 2**63 - 1


def small(rng):
    return rng.randint(-7, 7)


def nonzero(rng):
    return rng.choice([-7, -3, -2, -1, 1, 2, 3, 5])


def wide(rng):
    return rng.choice([small(rng), rng.randint(-(2**40), 2**40), INT_MAX, -INT_MAX])


def finite(rng):
    return rng.choice([rng.uniform(-5, 5), rng.uniform(-1, 1), small(rng) / 2, 1e-7, -3e15])


def real(rng):
    return rng.choice([finite(rng)] * 8 + [math.inf, -math.inf, math.nan, 1e30])


def flag(rng):
    return rng.random() < 0.5


def text(rng):
    return "".join(rng.choices(rng.choice(["ab", "aB 1", "ab \t\n_-Z", "12"]), k=rng.randint(0, 8)))


def word(rng):
    return "".join(rng.choices("ab ", k=rng.randint(1, 2)))


def numeral(rng):
    return rng.choice(["12", "-3", "+4", " 5", "6 ", "1.5", "1e3", "-inf", "", "x", "1_0", ".5"])


def list_of(item, shortest=0):
    return lambda rng: [item(rng) for _ in range(rng.randint(shortest, 5))]


ints = list_of(small)


def compare(source, **makers):
    """For every draw of the arguments, both give the same or both refuse."""
    rng = random.Random(source)
    draws = [{name: make(rng) for name, make in makers.items()} for _ in range(TRIALS)]
    # An empty list does not show its type.
    examples = {name: max((draw[name] for draw in draws), key=bool) for name in makers}
    program = Program(source, **examples)
    for arguments in draws:
        try:
            program.check_or_fails(1e-12, **arguments)
        except AssertionError as error:
            error.add_note(repr(arguments))
            raise


@pytest.mark.parametrize("left", [small, real], ids=["int", "float"])
@pytest.mark.parametrize("right", [nonzero, real], ids=["int", "float"])
@pytest.mark.parametrize(
    "source",
    [
        "a + b, a - b, a * b, a / b, a // b, a % b, -a, abs(a), min(a, b), max(a, b)",
        "a == b, a != b, a < b, a <= b, a > b, a >= b, a == a",
        "a ** b",
        "divmod(a, b)",
        "aten.fmod(a, b), aten.atan2(a, b), aten.copysign(a, b), aten.log(a, b)",
        "aten.mathremainder(a, b)",
    ],
)
def test_arithmetic(source, left, right):
    compare(source, a=left, b=right)


@pytest.mark.parametrize("number", [small, real], ids=["int", "float"])
def test_functions_of_one_number(number):
    names = """acos acosh angle asin asinh atan atanh cos cosh degrees erf erfc exp expm1 fabs gamma
        lgamma log log10 log1p radians round sin sinh sqrt tan tanh"""
    compare(", ".join(f"aten.{name}(a)" for name in names.split()), a=number)
    compare("aten.floor(a), aten.ceil(a), int(a), float(a), bool(a)", a=number)


def test_parts_of_floats():
    compare("aten.modf(a), aten.frexp(a), aten.ldexp(a, b)", a=finite, b=small)


@pytest.mark.parametrize("a", [1.5, math.inf, -math.inf, math.nan])
def test_kinds_of_floats(a):
    # Python is the judge, since PyTorch gives ints here, which it then cannot branch on.
    program = Program("aten.isnan(a), aten.isinf(a), aten.isfinite(a)", a=a)
    assert program.actual(a=a) == (math.isnan(a), math.isinf(a), math.isfinite(a))


def test_ints_wrap_around():
    compare("a + b, a - b, a * b, a & b, a | b, a ^ b, aten.gcd(a, b), hash(a)", a=wide, b=wide)
    compare("a << b, a >> b", a=wide, b=lambda rng: rng.randint(0, 63))
    compare("hex(a), oct(a), bin(a), str(a)", a=wide)
    compare("aten.factorial(a)", a=small)


def test_bools():
    compare("a & b, a | b, a ^ b, not a, a == b, a != b, a is b, int(a), float(a)", a=flag, b=flag)


@pytest.mark.parametrize("source", ["a // b", "a % b", "divmod(a, b)"])
def test_int_division_by_zero_is_an_error(source):
    # PyTorch's own process dies of `a % 0`.
    with pytest.raises(rushlight.BadInputError):
        Program(source, a=1, b=0).actual(a=1, b=0)


def test_the_lowest_int_divided_by_minus_one_wraps_around():
    lowest = -INT_MAX - 1
    program = Program("a // b, a % b, -a, abs(a), aten.gcd(a, b), [1, 2][a:b:a]", a=1, b=1)
    assert program.actual(a=lowest, b=-1) == (lowest, 0, lowest, lowest, 1, [])


def test_ranges():
    compare("[i for i in range(a, b, c)]", a=small, b=small, c=small)


def test_numbers_from_strings():
    compare("int(a)", a=numeral)
    compare("float(a)", a=numeral)


def test_text_of_values():
    compare("str(a), str([a]), '{} {{}} {0}'.format(a, (a,))", a=finite)
    compare("str((a, [b], {b: c}, None, torch.device('cpu')))", a=ints, b=text, c=flag)
    compare("'%d %i %f %e %E %s %c %%' % (a, a / 2, b, b, a, [a], 65), '%s' % a", a=small, b=finite)
    assert "too few" in str(check_fails("a.format(1)", a="{} {}"))
    assert "too many" in str(check_fails("a % (1, 2)", a="%d"))


@pytest.mark.parametrize(
    "source",
    [
        "len(a), list(a), a + b, a == b, a != b, a < b, a <= b, a > b, a >= b, b in a",
        "a.isalnum(), a.isalpha(), a.isdigit(), a.isdecimal(), a.isnumeric(), a.isspace()",
        "a.islower(), a.isupper(), a.istitle(), a.isprintable(), a.isidentifier()",
        "a.lower(), a.upper(), a.title(), a.capitalize(), a.swapcase()",
        "a.strip(), a.lstrip(), a.rstrip(), a.strip(b), a.lstrip(b), a.rstrip(b)",
        "a.find(b), a.rfind(b), a.count(b), a.startswith(b), a.endswith(b)",
        "i = min(i, len(a))\nreturn a.find(b, i, j), a.rfind(b, i, j), a.count(b, i, j)",
        "a.startswith(b, i, j), a.endswith(b, i, j)",
        "a.index(b), a.rindex(b)",
        "a.split(), a.split(b), a.split(b, i), a.rsplit(), a.rsplit(b, i)",
        "a.splitlines(), a.splitlines(True), a.partition(b), a.rpartition(b)",
        "a.replace(b, 'xy'), a.replace(b, '', i), b.join(list(a))",
        "a.ljust(i + 7), a.rjust(i + 7, '*'), a.center(i + 7), a.zfill(i + 7), a.expandtabs(i)",
        "a[i:j], a[i:], a[:j], a[::-1], a[i:j:2], a[i:j:-2]",
        "a[i], ord(a[i]), chr(70 + i)",
    ],
)
def test_strings(source):
    compare(source, a=text, b=word, i=small, j=small)


def test_strings_are_bytes():
    check("len(a), a + 'é\\n\\\\', a.upper(), a.find('t')", a="été")


@pytest.mark.parametrize(
    "source",
    [
        "len(a), a + b, a * abs(i), 2 * a, a == b, a != b, a == a[:], i in a, a.count(i), list(a)",
        "a[i:j], a[i:], a[:j], a[::-1], a[i:j:3], a[i:j:-2]",
        "a[::i]",
        "a[i]",
        "a.index(i)",
        "sum(a), any(a), all(a), sorted(a), min(a, b), max(a, b)",
        "min(a), max(a)",
        "a[i] = j\nreturn a",
        "a.append(i)\na.extend(b)\na.insert(i, j)\na.reverse()\nreturn a",
        "c = a\na += b\na *= i\nreturn a, c",
        "c = a.copy()\na.clear()\nreturn a, c",
        "return a.pop(i), a.pop(), a",
        "del a[i]\nreturn a",
        "a.remove(i)\nreturn a",
        "a.sort()\nb.sort(reverse=True)\nreturn a, b",
        "c = [(x % 2, -x) for x in a]\nreturn sorted(c)",
        "aten._infer_size([x % 3 for x in a], [x % 2 + 1 for x in b])",
    ],
)
def test_lists(source):
    compare(source, a=ints, b=ints, i=small, j=small)


def test_lists_of_other_things():
    source = "sorted(a), a.count(b), a == [b], any(a), a.index(a[-1])"
    compare(source + ", b in a", a=list_of(word, 1), b=word)
    compare(source + ", b in a, sum(a), min(a), max(a)", a=list_of(finite, 1), b=finite)
    compare(source + ", sum(a), min(a), max(a), all(a)", a=list_of(flag, 1), b=flag)
    check(
        "c = [x for x in a]\nc.sort()\nreturn c, c.index(a[1]), c.count(a[0]), c == c, c != [a[0]]",
        a=rand(4),
    )


@pytest.mark.parametrize(
    "source",
    [
        "return d, len(d), i in d, d.get(i), d.get(i, 'none'), d.keys(), d.values(), d.items()",
        "return d[i]",
        "return d.pop(i), d",
        "return d.pop(i, 'none'), d.setdefault(1, 'one'), d",
        "return d.popitem(), d",
        "del d[i]\nd[i] = 'again'\nreturn d",
        "e = d.copy()\ne.update({i: 'new', 9: 'nine'})\nf = dict(d)\nd.clear()\nreturn d, e, f",
        "return dict(d.items())",
    ],
)
def test_dicts(source):
    compare("d = {a[n]: str(n) for n in range(len(a))}\n" + source, a=ints, i=small)


def test_tensors_are_keys_by_identity():
    check(
        "b = a.clone()\nd = {a: 1, b: 2}\nreturn d[a], d[b], a + 0 in d, a is b, a is a", a=rand(2)
    )


def test_a_list_of_derived_weights_is_changed_in_every_recording():
    check_sizes(
        """
        made = [torch.ones(3000) * 2, torch.ones(3000) * 3]
        last = made.pop()
        return len(made), last[: len(a)] + a + float(len(a))
        """,
        lambda size: {"a": rand(size)},
    )


def test_arithmetic_on_sizes_follows_the_input():
    check_sizes(
        """
        n = a.size(0)
        shape = list(a.shape[:1]) + [max(n // 2, 1), min([n, 5, 9]) % 3 + 1, abs(3 - n) + (n << 1)]
        return torch.zeros(shape), shape == [4, 2, 2, 9], n in [1, 6], sum(shape), n / 2
        """,
        lambda size: {"a": rand(size)},
    )


def test_the_model_is_on_a_cpu():
    check(
        """
        here = a.device
        return (here.type, here.index, here == torch.device("cpu"), here == torch.device("cuda:0"),
                here != torch.device("meta"), torch.is_autocast_enabled(),
                torch.get_autocast_dtype("cpu"), torch.jit.is_scripting())
        """,
        a=rand(1),
    )


@pytest.mark.parametrize(
    "source", ["[1, 2] * a", "'x'.center(a)", "'x'.zfill(a)", "'\\t'.expandtabs(a)"]
)
def test_repetition_has_a_limit(source):
    with pytest.raises(rushlight.LimitError, match="would have over"):
        Program(source, a=1).actual(a=2**62)
