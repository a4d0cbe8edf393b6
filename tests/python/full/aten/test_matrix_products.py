import io

import pytest
import torch
from harness import (
    FLOATS,
    Program,
    check,
    check_aliasing,
    check_dtypes,
    check_exported,
    check_fails,
    check_in_place,
    check_sizes,
    check_views,
    rand,
)

import rushlight

PRODUCTS = """
    torch.mm(m, n), torch.bmm(p, q), torch.mv(m, v), torch.dot(v, v), torch.vdot(v, v),
    torch.matmul(p, n), torch.linalg.matmul(v, q), torch.outer(v, u), torch.ger(u, v),
    torch.addmm(u, m, n, beta=2, alpha=3), torch.baddbmm(u, p, q, alpha=2),
    torch.addbmm(u, p, q, beta=3), torch.addmv(m[:, 0], m, v, beta=0), torch.addr(n, v, u, alpha=2),
    F.linear(p, n.t(), u), F.linear(v, m), F.linear(p, v), torch.inner(p, m), torch.inner(v[0], m),
    torch.tensordot(p, q, [[0, -1], [0, 1]]), torch.kron(m.contiguous(), q.contiguous()),
    torch.kron(v[0], u), torch.linalg.multi_dot([m, n, u]), torch.cross(m, m.flip(1)),
    torch.linalg.cross(p, m[None], dim=-2)
"""


def operands(dtype=torch.float32, rows=3):
    shapes = {"m": (rows, 4), "n": (4, 5), "p": (2, rows, 4), "q": (2, 4, 5), "v": (4,), "u": (5,)}
    return {name: rand(*shape, dtype=dtype) for name, shape in shapes.items()}


def test_every_product():
    check_dtypes(PRODUCTS, operands, (torch.float32, torch.float64, torch.int64))
    check_views(PRODUCTS, **operands())


def test_types():
    check_dtypes("torch.addmm(u, m, n, alpha=2), torch.bmm(p, q), torch.mv(m, v)", operands)
    check("torch.outer(a, b), torch.kron(a, b)", a=rand(3, dtype=torch.int32), b=rand(2))


def test_matmul_broadcasts():
    program = Program("a @ b", a=rand(1), b=rand(1))
    for a in [(4,), (3, 4), (0, 4), (2, 3, 4), (5, 1, 3, 4), ()]:
        for b in [(4,), (4, 2), (2, 4, 1), (3, 4, 2), (5, 2)]:
            program.check_or_fails(a=rand(*a), b=rand(*b))
    program.check(a=rand(3, 0), b=rand(0, 2))


def test_a_beta_of_zero_ignores_nan():
    check("torch.addmm(u * float('nan'), m, n, beta=0, alpha=0.5)", **operands())


def test_in_place():
    check_in_place("n.addmm_(m[:1].expand(4, 4), n.clone(), beta=0.5)", **operands())


def test_sizes_vary():
    source = "F.linear(p, n.t(), u), torch.tensordot(p, n, 1), torch.einsum('bij,bjk->kib', p, q)"
    check_sizes(source, lambda rows: operands(rows=rows))


def test_fused_and_bilinear_layers():
    source = """
        F.bilinear(m, m[:, :2], w, u), F.bilinear(p, p[..., :2], w), torch.linalg.vecdot(p, v),
        torch._trilinear(m, w, m[:, :2], [1, 3], [0], [1, 2], [2, 3]),
        torch._addmm_activation(u, m, n), torch._addmm_activation(u, m, n, use_gelu=True),
        torch.tensordot(m[:, :1], n, 1)
    """
    check_dtypes(source, lambda t: operands(t) | {"w": rand(5, 4, 2, dtype=t)}, FLOATS[:2])


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhid,bhjd->bhij", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("ii", [(3, 3)]),
        ("b i i -> i b", [(2, 3, 3)]),
        ("ij,jk,kA->Ai", [(2, 3), (3, 4), (4, 5)]),
        ("ij,jk->ik", [(2, 1), (3, 4)]),
        ("i,->i", [(3,), ()]),
        ("...i->i", [(2, 3, 4)]),
        ("ij,jk->ik", [(2, 0), (0, 4)]),
    ],
)
def test_einsum(equation, shapes):
    check_dtypes(
        f"torch.einsum('{equation}', all)",
        lambda dtype: {"all": [rand(*shape, dtype=dtype) for shape in shapes]},
        (torch.float32, torch.float64, torch.int64),
    )


@pytest.mark.parametrize(
    "equation", ["ijk->kij", "i...->...i", "iji->ji", "iii->i", "...kj", "ijk->ik"]
)
def test_einsum_is_a_view_where_it_sums_nothing(equation):
    check_aliasing(f"torch.einsum('{equation}', a)", a=rand(3, 3, 3))


def test_einsum_refuses_types_that_pytorch_promotes_by_its_order_of_terms():
    with pytest.raises(rushlight.UnsupportedError, match="int32"):
        check("torch.einsum('i->', a)", a=rand(3, dtype=torch.int32))


@pytest.mark.parametrize("batch", [(), (2,), (2, 0)])
def test_linear_algebra(batch):
    source = """
        torch.det(a), torch.linalg.det(a), torch._linalg_det(a)[0], torch.inverse(a),
        torch.linalg.inv(a), torch.linalg.inv_ex(a)[0], torch.linalg.solve(a, b),
        torch.linalg.solve(a, b[:, 0]), torch.linalg.solve(a, b[:, [0, 1, 0]], left=False)
    """

    def make(dtype):
        matrices = rand(*batch, 3, 3, dtype=dtype) + 4 * torch.eye(3).flip(0)
        return {"a": matrices, "b": rand(3, 2, dtype=dtype)}

    check_dtypes(source, make, FLOATS[:2])


def test_a_singular_matrix_is_reported():
    singular = torch.tensor([[1.0, 2.0], [2.0, 4.0]])
    assert "singular" in str(check_fails("torch.inverse(a)", a=singular))
    check("torch.linalg.inv_ex(a)[1]", a=torch.stack([torch.eye(2), singular]))
    file = io.BytesIO()
    module = type("Inverse", (torch.nn.Module,), {"forward": lambda _, a: torch.linalg.inv(a)})()
    torch.export.save(torch.export.export(module, (torch.eye(2),)).run_decompositions(), file)
    with pytest.raises(rushlight.BadInputError, match="singular"):
        rushlight.load(file.getvalue())(singular)


@pytest.mark.parametrize("p", [0.0, 0.5, 1.0, 2.0, 3.0, torch.inf])
def test_distances(p):
    source = """
        torch.cdist(a, b, p), torch._cdist_forward(a, b, p, 2), torch.pdist(b, p),
        torch._pdist_forward(b[:1], p), torch.pairwise_distance(a, b[0], p, 1e-3, True)
    """
    check_dtypes(
        source.replace("torch._", "aten._"),
        lambda dtype: {"a": rand(2, 3, 4, dtype=dtype), "b": rand(5, 4, dtype=dtype), "p": p},
        FLOATS[:2],
    )


def test_distances_of_many_points():
    source = "torch.cdist(a, b), aten._euclidean_dist(a, b)"
    check_sizes(source, lambda n: {"a": rand(n, 8), "b": rand(3, 8)}, (4, 30, 26))


def test_cosine_similarity():
    source = "F.cosine_similarity(a, b), F.cosine_similarity(a * 0, b[:1], -1, 0.5)"
    check_dtypes(source, lambda t: {"a": rand(2, 3, 4, dtype=t), "b": rand(4, dtype=t)}, FLOATS[:2])
    check(source, a=rand(2, 3, 4, dtype=torch.int32), b=rand(4))


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    source = """
        F.linear(p, n.T, u), torch.einsum('bij,bjk->kib', p, q), p @ v, torch.cdist(m, m * 2),
        F.pdist(m), torch.linalg.inv(n[:, :4] + 4 * torch.eye(4)), torch.tensordot(p, n, 1),
        torch.linalg.solve(n[:, :4] + 4 * torch.eye(4), v)
    """
    check_exported(source, decompose=decompose, **operands())


@pytest.mark.parametrize(
    "call",
    [
        "mm(p, n)",
        "mm(m, n.double())",
        "bmm(p[:1], q)",
        "dot(v, u)",
        "addmm(p[:, :, :1], m, n)",
        "tensordot(m, n, [[0], [0]])",
        "tensordot(m, n, [[1, 1], [0, 0]])",
        "tensordot(m, n, [[2], [0]])",
        "cross(n, n)",
        "cross(v[0], v[0])",
        "einsum('ij,jk->iz', m, n)",
        "inverse(m)",
        "inverse(v)",
        "cdist(m, n)",
    ],
)
def test_bad_arguments_are_refused(call):
    check_fails(f"torch.{call}", **operands())
