"""Einsum, against NumPy's."""

import numpy as np
import pytest
from layer_cases import Case, drawer

import rushlight


def random_equation(rng):
    """Sizes of 1 broadcast, and ellipses differ in rank."""
    sizes = dict(
        zip(
            "abcDE",
            rng.choice([0, 1, 2, 3, 4, 5], 5, p=[0.02, 0.08, 0.3, 0.3, 0.2, 0.1]),
            strict=True,
        )
    )
    terms, shapes = [], []
    for _ in range(rng.integers(1, 5)):
        own = {name: size if rng.random() < 0.85 else 1 for name, size in sizes.items()}
        term = list(rng.choice(list(sizes), rng.integers(0, 5)))
        shape = [own[name] for name in term]
        if rng.random() < 0.3:
            place = rng.integers(len(term) + 1)
            term.insert(place, "...")
            shape[place:place] = [rng.choice([1, 2]), rng.choice([1, 3])][rng.integers(3) :]
        terms.append("".join(term))
        shapes.append(shape)
    equation = ", ".join(terms)
    if rng.random() < 0.75:
        result = [name for name in sizes if name in equation and rng.random() < 0.5]
        equation += " -> " + "".join(rng.permutation([*result, "..."]))
    return equation, shapes


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.uint8])
def test_random_equations(dtype):
    rng = np.random.default_rng(np.dtype(dtype).num)
    for _ in range(150 if dtype == np.float32 else 30):
        equation, shapes = random_equation(rng)
        operands = [rng.integers(-3, 4, shape).astype(dtype) for shape in shapes]
        constant = [i for i in range(len(shapes)) if rng.random() < 0.3]
        expected = np.einsum(equation, *operands)
        Case("Einsum", operands, constant=constant, equation=equation).expect(expected)


def test_an_ellipsis_that_the_result_lacks_is_summed():
    a, b = drawer(0)(2, 3, 4), drawer(1)(4, 5)
    Case("Einsum", [a, b], equation="...i,ij->j").expect(np.einsum("abi,ij->j", a, b))


@pytest.mark.parametrize(
    ("equation", "kind", "cause"),
    [
        ("ij,jk", rushlight.DamagedError, "does not have 1 operands"),
        ("i.j", rushlight.DamagedError, "only letters and one ellipsis"),
        ("...i...", rushlight.DamagedError, "only letters and one ellipsis"),
        ("ij->ii", rushlight.DamagedError, "repeats a letter"),
        ("ij->k", rushlight.DamagedError, "no operand has"),
        ("ii", rushlight.BadInputError, r'\[2,3\] does not fit the subscripts "ii"'),
        ("i...jk", rushlight.BadInputError, r'does not fit the subscripts "i\.\.\.jk"'),
    ],
)
def test_a_wrong_equation_is_explained(equation, kind, cause):
    with pytest.raises(kind, match=cause):
        Case("Einsum", [drawer(0)(2, 3)], equation=equation).run()
