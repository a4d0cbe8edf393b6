"""Holds the tables of operators to PyTorch's own schemas."""

import ast
import collections
import functools
import io
import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import torch
import torchvision  # noqa: F401, for its operators' schemas

import rushlight

ROOT = Path(__file__).parents[4]
REQUIRED = object()
LEFT_OUT = (
    "mm.dtype",  # PyTorch's CPU lacks these too
    "to_padded_tensor",  # of nested tensors
    "aten.values",  # of sparse tensors
    "frexp.Tensor",  # listed for numbers alone
    "result_type",  # export evaluates it
    "randint_like.Tensor",  # the bound is a tensor
    "random.default",  # there is no bound
    "random.from",
)

Parameter = collections.namedtuple("Parameter", ["name", "default"])


def _parameter(text):
    declaration, _, default = text.strip().partition("=")
    return Parameter(declaration.split()[-1], ast.literal_eval(default) if default else REQUIRED)


def _tables_text():
    """The tables' source, with its macros expanded and its strings joined."""
    folder = ROOT / "src/formats/torch/aten"
    text = "".join(path.read_text() for path in [*folder.glob("*.h"), *folder.glob("*.cpp")])
    text = re.sub(r"^#(include|pragma).*", "", text, flags=re.MULTILINE)
    command = [os.environ.get("CXX", "c++"), "-E", "-P", "-x", "c++", "-"]
    expanded = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return re.sub(r'"\s+"', "", expanded.stdout.replace('\\"', "'"))


@functools.cache
def rows():
    """The parameters of each row, by operator. The library does not export its tables."""
    found = collections.defaultdict(list)
    for names, listed in re.findall(r'\{\s*"([\w:|]+)\(([^"]*)\)"\s*,', _tables_text()):
        parts = re.findall(r"(?:\[[^]]*]|'[^']*'|[^,])+", listed)
        parameters = [_parameter(part) for part in parts if part.strip() not in ("*", "...")]
        space = "aten"
        for name in names.split("|"):
            if "::" in name:
                space, name = name.split("::")
            found[f"{space}::{name}"].append(parameters)
    return found


def test_every_row_is_found():
    page = (ROOT / "docs/pytorch-operators.md").read_text()
    sections = re.findall(r"^## `(\w+)`\n\n(.*?)(?=\n\n|\Z)", page, re.MULTILINE | re.DOTALL)
    listed = {f"{space}::{name}" for space, text in sections for name in re.findall(r"\w+", text)}
    assert set(rows()) == listed


def _same_default(ours, theirs):
    def single(value):
        return value[0] if isinstance(value, list) and len(set(value)) == 1 else value

    any_white_space = ours is None and isinstance(theirs, str) and theirs.isspace()
    return any_white_space or single(ours) == single(theirs)


def test_defaults_are_pytorchs():
    faults = []
    for name, overloads in rows().items():
        schemas = torch._C._jit_get_schemas_for_operator(name)
        theirs = [argument for schema in schemas for argument in schema.arguments]
        for parameter in (p for row in overloads for p in row if p.default is not REQUIRED):
            namesakes = [a for a in theirs if a.name == parameter.name and a.has_default_value()]
            if namesakes and not any(
                _same_default(parameter.default, argument.default_value) for argument in namesakes
            ):
                faults.append(f"{name}: {parameter.name}={parameter.default!r}")
    assert not faults


def test_parameters_stand_where_pytorchs_of_their_names_do():
    faults = []
    for name, overloads in rows().items():
        places = collections.defaultdict(set)
        for schema in torch._C._jit_get_schemas_for_operator(name):
            for place, argument in enumerate(schema.arguments):
                places[argument.name].add(None if argument.kwarg_only else place)
        for place, parameter in (pair for row in overloads for pair in enumerate(row)):
            if parameter.name in places and not places[parameter.name] & {place, None}:
                faults.append(f"{name}: {parameter.name}")
    assert not faults


_EXAMPLES = {
    "Tensor": {"as_tensor": {"name": "x"}},
    "int": {"as_int": 1},
    "SymInt": {"as_int": 1},
    "number": {"as_float": 0.5},
    "float": {"as_float": 0.5},
    "bool": {"as_bool": False},
    "str": {"as_string": "none"},
    "ScalarType": {"as_scalar_type": 7},
    "Layout": {"as_layout": 7},
    "MemoryFormat": {"as_memory_format": 1},
    "Device": {"as_device": {"type": "cpu"}},
    "Generator": {"as_none": True},
}


def _example(kind):
    """An argument of that type, as torch.export writes it."""
    if isinstance(kind, torch.OptionalType):
        return _example(kind.getElementType())
    if isinstance(kind, torch.ListType):
        ((tag, content),) = _example(kind.getElementType()).items()
        return {tag + "s": [content]}
    return _EXAMPLES[str(kind)]


def _calls(schema):
    """With every argument, the required alone, None wherever it may stand, and all by name."""

    def call(arguments, optional):
        return [
            {
                "name": a.name,
                "kind": 2 if a.kwarg_only else 1,
                "arg": {"as_none": True}
                if not optional and isinstance(a.real_type, torch.OptionalType)
                else _example(a.real_type),
            }
            for a in arguments
        ]

    required = [a for a in schema.arguments if not a.has_default_value()]
    full = call(schema.arguments, True)
    by_name = [argument | {"kind": None} for argument in full]
    return full, call(required, True), call(schema.arguments, False), by_name


def _node(overload, inputs, outputs):
    return {"target": f"torch.ops.{overload}", "inputs": inputs, "outputs": outputs, "metadata": {}}


class OneNode:
    """Makes programs that call one operator, far faster than torch.export does."""

    def __init__(self):
        file = io.BytesIO()
        module = type("Same", (torch.nn.Module,), {"forward": lambda _, x: x})()
        torch.export.save(torch.export.export(module, (torch.ones(2, 2),)), file)
        with zipfile.ZipFile(file) as archive:
            self.entries = {n: archive.read(n) for n in archive.namelist() if "sample" not in n}
        self.program = json.loads(self.entries.pop("archive/models/model.json"))

    def refusal(self, overload, inputs, of_complex):
        """The message, if no row takes the call. A row may well find the arguments wrong."""
        x = {"as_tensor": {"name": "x"}}
        nodes = [_node(overload, inputs, [])]
        if of_complex:
            nodes.insert(
                0, _node("aten.view_as_complex.default", [{"name": "self", "arg": x}], [x])
            )
        self.program["graph_module"]["graph"]["nodes"] = nodes
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in self.entries.items():
                archive.writestr(name, content)
            archive.writestr("archive/models/model.json", json.dumps(self.program))
        try:
            rushlight.load(file.getvalue(), threads=1)(np.ones((2, 2), np.float32))
        except rushlight.UnsupportedError as error:
            if re.search("not supported for the arguments|uses operators or types", str(error)):
                return f"{overload}: {error}"
        except (rushlight.BadInputError, rushlight.DamagedError):
            pass
        return None

    def refusals(self, overloads):
        calls = [
            (overload, inputs) for overload in overloads for inputs in _calls(overload._schema)
        ]
        messages = (self.refusal(*call, False) and self.refusal(*call, True) for call in calls)
        return [message for message in messages if message]


def overloads_of(names):
    for name in sorted(names):
        space, _, operator = name.partition("::")
        packet = getattr(getattr(torch.ops, space), operator, None)
        if isinstance(packet, torch._ops.OpOverloadPacket):
            yield from (getattr(packet, overload) for overload in packet.overloads())


def test_every_core_operator_has_a_row_that_takes_it():
    names = {s.name for s in torch._C._jit_get_all_schemas() if s.name.startswith("aten::")}
    core = [overload for overload in overloads_of(names) if torch.Tag.core in overload.tags]
    assert len(core) > 180
    assert not OneNode().refusals(core)


def _can_be_exported(overload):
    arguments = overload._schema.arguments
    return (
        torch._C._dispatch_has_kernel(overload.name())
        and not any(argument.is_out for argument in arguments)
        and all(re.findall(r"\w+", str(a.real_type))[-1] in _EXAMPLES for a in arguments)
    )


def test_every_overload_of_a_listed_operator_has_a_row_that_takes_it():
    listed = [
        o
        for o in overloads_of(rows())
        if _can_be_exported(o) and not any(part in str(o) for part in LEFT_OUT)
    ]
    assert len(listed) > 600
    assert not OneNode().refusals(o for o in listed if torch.Tag.core not in o.tags)
