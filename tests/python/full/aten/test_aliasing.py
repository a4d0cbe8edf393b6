"""Random programs of views, copies and writes behave as in PyTorch, call after call.

Each program works on its inputs, on fresh tensors, and on buffers that it keeps. It is loaded once
and called at several sizes, so recordings, their guards and the kept state are all tested. Set
RUSH_ALIASING_SEEDS to try more programs.
"""

import io
import os
import random
import textwrap

import pytest
import torch
from harness import assert_same

import rushlight

SEEDS = int(os.environ.get("RUSH_ALIASING_SEEDS", "40"))
# Sizes of 1 and repeated sizes change which reshapes are views.
SIZES = [(3, 4), (3, 4), (4, 6), (5, 2), (1, 4), (2, 1), (4, 4), (5, 2), (3, 4)]

# `x` and `y` are tensors, `d` and `e` axes of `x`, and `k` a small number.
VIEWS = [
    "{x}.transpose({d}, {e})",
    "{x}.movedim({d}, {e})",
    "aten.slice({x}, {d}, 1, None)",
    "aten.slice({x}, {d}, None, -1)",
    "aten.slice({x}, {d}, {k} - 1, None, 2)",
    "aten.slice({x}, {d}, -2, None)",
    "{x}.narrow({d}, 0, ({x}.size({d}) + 1) // 2)",
    "{x}.select({d}, 0)",
    "{x}.select({d}, -1)",
    "{x}.chunk(2, {d})[-1]",
    "{x}.unsqueeze({d})",
    "{x}.squeeze({d})",
    "{x}.diagonal(0, {d}, {e})",
    "{x}.unfold({d}, 1, 2)",
    "{x}.detach()",
    "{x}.unsqueeze(0).expand([2] + list({x}.size()))[{k} % 2]",
    # These are views at some sizes and strides, and copies at others.
    "{x}.reshape(-1)",
    "{x}.flatten({d})",
    "{x}.reshape({x}.transpose({d}, {e}).size())",
    "{x}.contiguous()",
    "{x}.float()",
]
COPIES = [
    "{x}.clone()",
    "{x} + {k}",
    "-{x}",
    "{x}.flip({d})",
    "torch.cat([{x}, {x}], {d})",
    "torch.zeros_like({x})",
    "torch.ones({x}.size())",
    "torch.arange(6.0).view(2, 3)",
]
WRITES = [
    "{x}.add_({k})",
    "{x}.neg_()",
    "{x}.fill_({k})",
    "{x}.clamp_(-5, 5)",
    "{x}.copy_({x}.flip({d}))",
    "{x}.sub_({y}.sum().remainder(7))",
    "{x}[{x} > {k}] = {k}",
    "{x}.index_fill_({d}, torch.tensor([0]), {k})",
    "{x}.select({d}, 0).copy_({x}.select({d}, -1) * 2)",
    "{x}.add_(float({y}.sum().item()) % 3)",
    "if bool({y}.sum() > 0):\n    {x}.add_(1)",
    "self.kept = {x}",
    "self.kept.add_({k})",
    "for part in {x}.unbind({d}):\n    part.add_({k})",
]


def fresh_buffers():
    """Two of them share a storage, and one is not row-major."""
    shared = torch.arange(24.0).view(4, 6) - 9
    turned = torch.arange(6.0).view(2, 3).t()
    return {"whole": shared, "part": shared[1:, ::2], "turned": turned, "kept": torch.zeros(2)}


def fresh_inputs(size, seed):
    """Small whole numbers keep all arithmetic exact."""
    generator = torch.Generator().manual_seed(seed)
    return [
        torch.randint(-4, 5, shape, generator=generator).float() for shape in (size, (2, *size))
    ]


def holder():
    module = type("Holder", (torch.nn.Module,), {})()
    for name, tensor in fresh_buffers().items():
        module.register_buffer(name, tensor)
    return module


def scope_for(size):
    a, b = fresh_inputs(size, 0)
    return {"torch": torch, "aten": torch.ops.aten, "self": holder(), "a": a, "b": b}


def random_statements(seed):
    """Statements that PyTorch takes at every size."""
    choices = random.Random(seed)
    names = [*choices.choice([["self.whole", "self.part", "self.turned"], []]), "b", "a"]
    statements = []
    scopes = [scope_for(size) for size in set(SIZES)]
    length = choices.randrange(3, 15)
    while len(statements) < length:
        kind = choices.choice([VIEWS, VIEWS, VIEWS, COPIES, WRITES, WRITES])
        x = choices.choice(names[-3:] if choices.random() < 0.6 else names)
        rank = max(eval(x, scopes[0]).dim(), 1)
        d, e, k = (choices.randrange(bound) for bound in (rank, rank, 4))
        statement = choices.choice(kind).format(x=x, y=choices.choice(names), d=d, e=e, k=k)
        name = f"t{len(statements)}"
        if kind is not WRITES:
            statement = f"{name} = {statement}"
        try:
            for scope in scopes:
                exec(statement, scope)
        except (RuntimeError, IndexError):
            continue
        statements.append(statement)
        if kind is not WRITES:
            names.append(name)
    # What is not returned is not read again, which leaves a recording free to serve other sizes.
    results = choices.sample(names, choices.randrange(1, min(len(names), 5)))
    return [*statements, f"return {', '.join(results)}, self.kept.sum()"]


def loaded(source):
    module = torch.jit.script(holder().eval())
    module._c._define(module._concrete_type, source, {"torch": torch, "aten": torch.ops.aten}.get)
    file = io.BytesIO()
    torch.jit.save(module, file)
    return rushlight.load(file.getvalue(), threads=1)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_program_agrees_with_pytorch(seed):
    body = textwrap.indent("\n".join(random_statements(seed)), "    ")
    source = f"def forward(self, a, b):\n{body}\n"
    print(source)
    scope = scope_for(SIZES[0])
    exec(source, scope)
    model = loaded(source)
    for call, size in enumerate(random.Random(seed).sample(SIZES, len(SIZES))):
        expected = scope["forward"](scope["self"], *fresh_inputs(size, call))
        actual = model(*(tensor.numpy() for tensor in fresh_inputs(size, call)))
        assert_same(actual, expected, tolerance=0, where=f"call {call} at size {size}: the result")
