"""torch.export's files, against eager PyTorch."""

import collections
import copy
import dataclasses
import io
import json
import random
import warnings
import zipfile

import numpy as np
import pytest
import torch
from torch import nn
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop
from torch.export import Dim
from torch.export.pt2_archive._package import package_pt2
from torch.utils import _pytree as pytree

import rushlight

PROGRAM = "archive/models/model.json"
both_forms = pytest.mark.parametrize("decompose", [False, True], ids=["as exported", "decomposed"])

Pair = collections.namedtuple("Pair", ["low", "high"])
pytree._register_namedtuple(Pair, serialized_type_name="tests.Pair")


@dataclasses.dataclass
class Answer:
    logits: torch.Tensor
    unset: torch.Tensor = None


torch.export.register_dataclass(Answer, serialized_type_name="tests.Answer")


@torch.library.custom_op("tests::double_", mutates_args=["x"])
def double_(x: torch.Tensor) -> None:
    x.mul_(2)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def module_of(forward, **buffers):
    module = type("Case", (nn.Module,), {"forward": forward})()
    for name, tensor in buffers.items():
        module.register_buffer(name, tensor)
    return module.eval()


def exported(module, *args, dynamic=None, decompose=False, **kwargs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.export.export(module, copy.deepcopy(args), kwargs, dynamic_shapes=dynamic)
        return program.run_decompositions() if decompose else program


def saved(module, *args, extra_files=None, **options):
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.export.save(exported(module, *args, **options), file, extra_files=extra_files)
    return file.getvalue()


def load(data):
    return rushlight.load(data, threads=1)


def entries_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return file.getvalue()


def edited(data, edit, entry=PROGRAM):
    entries = entries_of(data)
    document = json.loads(entries[entry])
    edit(document)
    return zipped(entries | {entry: json.dumps(document)})


def assert_same(actual, expected):
    if isinstance(expected, torch.Tensor):
        wanted = expected.numpy(force=True)
        np.testing.assert_allclose(actual, wanted, rtol=1e-5, atol=1e-5, strict=True)
    elif isinstance(expected, dict):
        assert list(actual) == list(expected)
        assert_same(list(actual.values()), list(expected.values()))
    elif isinstance(expected, list | tuple):
        assert isinstance(actual, list if isinstance(expected, list) else tuple)
        for ours, theirs in zip(actual, expected, strict=True):
            assert_same(ours, theirs)
    else:
        assert type(actual) is type(expected)
        assert actual == pytest.approx(expected)


def check(model, module, *args, **kwargs):
    assert_same(model(*args, **kwargs), module(*copy.deepcopy(args), **kwargs))


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3, padding=1).to(memory_format=torch.channels_last)
        self.norm = nn.BatchNorm2d(4)
        self.norm.running_mean.normal_()
        self.drop = nn.Dropout(0.5)
        self.head = nn.Linear(4, 2)
        self.register_buffer("shift", torch.randn(2), persistent=False)
        self.scale = torch.randn(2)

    def forward(self, image):
        y = self.norm(self.conv(image)).relu_()
        y[:, 0] += 1
        peaks = nn.functional.max_pool2d(y, 2).flatten(2).max(-1).values
        logits = self.head(self.drop(peaks)) * self.scale + self.shift
        return logits.masked_fill(logits > 5, -torch.inf), y.reshape(y.shape[0], -1)


@pytest.fixture(scope="module")
def network():
    module = Network().eval()
    dynamic = [{0: Dim("batch", max=8), 2: 2 * Dim("half", min=2, max=16)}]
    files = {"labels/en.txt": "cat\ndog"}
    return module, saved(module, torch.randn(2, 3, 8, 4), dynamic=dynamic, extra_files=files)


def check_network(data, module):
    model = load(data)
    for batch, height in [(2, 8), (3, 6), (5, 12), (1, 4), (3, 6)]:
        check(model, module, torch.randn(batch, 3, height, 4))
    assert model.extra_files == {"labels/en.txt": b"cat\ndog"}


def test_one_program_serves_every_size_in_its_range(network):
    module, data = network
    check_network(data, module)


def test_ports_have_types_shapes_and_symbols(network):
    model = load(network[1])
    (image,) = model.inputs
    batch, channels, height, width = image.shape
    assert (image.name, image.dtype, channels, width) == ("image", np.float32, 3, 4)
    assert height.startswith("2*s")
    assert [port.name for port in model.outputs] == ["output_0", "output_1"]
    assert tuple(model.outputs[0].shape) == (batch, 2)
    assert model.methods == {"forward": "(image: Tensor) -> Tuple[Tensor, Tensor]"}
    assert model.format.startswith("torch.export")


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (torch.zeros(9, 3, 8, 4), "has size 9 on axis 0, but the model takes at most 8"),
        (torch.zeros(2, 3, 2, 4), "has size 2 on axis 2, but the model takes at least 4"),
        (torch.zeros(2, 3, 7, 4), r"has size 7 on axis 2, but the model takes 2\*s\d+ for a whole"),
        (torch.zeros(2, 3, 8, 6), r"has shape \[2,3,8,6\], but the model takes"),
        (torch.zeros(2, 8, 4, 3), "The channels seem to be last"),
        (torch.zeros(2, 3, 8, 4).double(), "is float64, but the model takes float32"),
        ("cat", "the model takes a tensor"),
    ],
)
def test_other_inputs_are_refused_even_by_a_recording_for_free_sizes(network, image, message):
    model = load(network[1])
    for batch, height in [(2, 8), (3, 6), (4, 10)]:
        model(torch.zeros(batch, 3, height, 4))
    with pytest.raises(rushlight.BadInputError, match=message):
        model(image)


def torch_saved(value):
    file = io.BytesIO()
    torch.save(value, file)
    return file.getvalue()


def test_the_layout_with_weights_in_a_nested_archive_loads(network):
    module, data = network
    entries = {name: content for name, content in entries_of(data).items() if "/data/" not in name}
    entries["archive/data/weights/model.pt"] = torch_saved(module.state_dict(keep_vars=True))
    constants = {"shift": module.shift, "scale": module.scale}
    entries["archive/data/constants/model.pt"] = torch_saved(constants)
    check_network(zipped(entries), module)


def test_the_flat_layout_loads_with_bare_infinities_and_every_argument_named(network):
    module, data = network
    program = json.loads(entries_of(data)[PROGRAM])
    program["schema_version"] = {"major": 5, "minor": 3}
    del program["guards_code"], program["torch_version"]
    del program["graph_module"]["module_call_graph"][0]["signature"]["forward_arg_names"]
    for node in program["graph_module"]["graph"]["nodes"]:
        del node["name"]
        for argument in node["inputs"]:
            del argument["kind"]
    text = json.dumps(program)
    assert '"-Infinity"' in text
    entries = {
        "serialized_exported_program.json": text.replace('"-Infinity"', "-Infinity"),
        "serialized_state_dict.pt": torch_saved(module.state_dict()),
        "serialized_constants.pt": torch_saved({"shift": module.shift, "scale": module.scale}),
        "version": "5.3",
        "extra_files/labels/en.txt": "cat\ndog",
    }
    check_network(zipped(entries), module)


def test_a_program_from_a_gpu_loads(network):
    module, data = network
    entries = entries_of(data)
    for name in entries:
        if name.endswith(".json"):
            entries[name] = entries[name].replace(b'"cpu"', b'"cuda"')
    check_network(zipped(entries), module)


def test_weights_share_storage_with_offsets_and_strides():
    module = module_of(lambda m, x: (x @ m.whole.T, x @ m.turned, x[:, ::2] * m.part, x + m.tied))
    block = torch.randn(5, 6)
    module.whole = nn.Parameter(block)
    module.turned = nn.Parameter(block[1:].T)
    module.part = nn.Parameter(block[2, 1::2])
    module.tied = module.again = nn.Parameter(torch.randn(1).expand(6))
    module.register_buffer("none", torch.empty(0, 3))
    x = torch.randn(2, 6)
    check(load(saved(module, x)), module, x)


@both_forms
def test_buffers_that_the_model_changes_are_its_state(decompose):
    def forward(self, x):
        old = self.first.clone()
        self.first.copy_(self.second)
        self.second.copy_(old)
        self.total[1:] += x[1:] * self.first[1:]
        self.calls += 1
        x.neg_()
        return self.total / self.calls + x

    buffers = {"first": torch.randn(3), "second": torch.randn(3), "total": torch.zeros(3)}
    module = module_of(forward, calls=torch.tensor(0), **buffers)
    model = load(saved(module, torch.randn(3), decompose=decompose))
    fresh = copy.deepcopy(module)
    for _ in range(4):
        x = torch.randn(3)
        before = x.clone()
        assert_same(model(x), module(before.clone()))
        assert torch.equal(x, before)
    model.reset_state()
    check(model, fresh, x)


@both_forms
def test_arithmetic_on_sizes(decompose):
    def forward(self, x, n):
        rows, columns = x.shape
        ratio = rows / columns
        sizes = [rows**2, -rows % 3, (rows - 7) // 2, torch.sym_max(rows, n), x.numel() + n]
        sizes += [torch.sym_ite(rows > columns, rows, n), torch.sym_int(ratio * 2.5)]
        either = (rows == n) | ((rows > 3) & torch.sym_not(columns > 3))
        sizes.append(torch.sym_ite(either, rows, columns))
        return sizes, x * ratio * columns**-0.5, torch.arange(rows * n).to(torch.int16)

    module = module_of(forward)
    dynamic = {"x": [Dim.DYNAMIC] * 2, "n": Dim.DYNAMIC}
    model = load(saved(module, torch.randn(4, 3), 5, dynamic=dynamic, decompose=decompose))
    for rows, columns, n in [(4, 3, 5), (2, 5, 2), (6, 2, 5), (9, 4, 5), (4, 3, 4)]:
        check(model, module, torch.randn(rows, columns), n)


@both_forms
def test_sizes_that_depend_on_data_and_the_checks_on_them(decompose):
    def forward(self, x):
        count = x.argmax().item()
        torch._check(count >= 0)
        torch._check(count < 3)
        torch._assert_async(x.min() > -50, "too low")
        return x[x > 0] * x.sum().item(), x.new_ones(count), count

    module = module_of(forward)
    model = load(saved(module, torch.tensor([3.0, 1, 2, 0]), decompose=decompose))
    for x in [[3.0, 1, 2, 0], [-1.0, -2, 4, 1], [-2.0, -1, -3, -4], [3.0, 1, 2, 0]]:
        check(model, module, torch.tensor(x))
    with pytest.raises(rushlight.BadInputError, match="a check in the model fails"):
        model(torch.arange(4.0))
    source = r"test_exported_programs.py, line \d+: torch._assert_async\(x.min"
    with pytest.raises(rushlight.BadInputError, match=source + ".*too low"):
        model(torch.tensor([1.0, 0, 0, -99]))


def test_the_branches_that_export_took_on_sizes_are_checked():
    def forward(self, *xs, more):
        rows, others = xs[0].shape[0], more["y"][0].shape[0]
        largest = torch.sym_max(torch.sym_max(rows, others), 3)
        if rows % 2 == 0 and (rows / 2) ** 0.5 < 3 and largest * 2 - 1 != 13:
            return xs[0] + 1
        return xs[0] - 1

    module = module_of(forward)
    x, y = torch.randn(4), torch.randn(5)
    dynamic = {"xs": ([Dim.AUTO],), "more": {"y": [[Dim.AUTO]]}}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = load(saved(module, x, more={"y": [y]}, dynamic=dynamic))
    for rows, others in [(4, 5), (6, 3), (8, 7), (2, 9)]:
        check(model, module, torch.randn(rows), more={"y": [torch.randn(others)]})
    for rows, others in [(5, 5), (18, 5), (4, 7)]:
        with pytest.raises(rushlight.BadInputError, match=r"exported for inputs with .*xs\[0\]"):
            model(torch.randn(rows), more={"y": [torch.randn(others)]})


def test_a_guard_that_cannot_be_checked_is_warned_of(network):
    data = edited(network[1], lambda file: file["guards_code"].append("L['other'].ndim == 2"))
    with pytest.warns(rushlight.ModelWarning, match="ndim == 2, which is not checked"):
        load(data)


def test_sizes_that_were_exported_as_related_must_be():
    module = module_of(lambda _, x, y, z: torch.cat([x, x, y[:1]]) + y + z.sum())
    size = Dim("size", max=50)
    shapes = [[size], [2 * size + 1], [size]]
    model = load(saved(module, *map(torch.randn, (3, 7, 3)), dynamic=shapes))
    for sizes in [(3, 7, 3), (4, 9, 4), (5, 11, 5), (1, 3, 1), (0, 1, 0)]:
        check(model, module, *map(torch.randn, sizes))
    message = 'input "y" has size 7 on axis 0, but the model takes 9, since input "x" has size 4'
    with pytest.raises(rushlight.BadInputError, match=message):
        model(*map(torch.randn, (4, 7, 4)))
    with pytest.raises(rushlight.BadInputError, match='input "z" has size 5'):
        model(*map(torch.randn, (4, 9, 5)))


@both_forms
def test_cond_takes_the_branch_of_each_call(decompose):
    def forward(self, x):
        def grow(x):
            return torch.cond(x.shape[0] > 3, lambda: x + self.step, lambda: x * 3)

        return torch.cond(x.sum() > 0, grow, lambda x: x.cos(), (x,))

    module = module_of(forward, step=torch.randn(2))
    model = load(saved(module, torch.randn(4, 2), dynamic=[{0: Dim("n")}], decompose=decompose))
    for rows, sign in [(4, 1), (4, -1), (2, 1), (5, 1), (3, -1), (4, 1)]:
        x = sign * torch.rand(rows, 2)
        grown = x + module.step if rows > 3 else x * 3
        assert_same(model(x), grown if sign > 0 else x.cos())


def test_loops_maps_and_scans():
    def forward(self, x, limit):
        start = (torch.tensor(0), x.clone())
        count, power = while_loop(lambda i, _: i < limit, lambda i, y: (i + 1, y * x), start)
        shifted = map_rows(lambda row, step: row.flip(0) + step, x, self.step)
        last, sums = scan(lambda total, row: (total + row, total * self.step), x[0] * 0, x)
        return count, power, shifted, last, sums

    module = module_of(forward, step=torch.randn(2))
    model = load(saved(module, torch.randn(3, 2), torch.tensor(2)))
    for limit in (2, 0, 4, 2):
        x, step = torch.randn(3, 2), module.step
        totals = torch.cat([x[:1] * 0, x]).cumsum(0)
        expected = (torch.tensor(limit), x ** (limit + 1), x.flip(1) + step)
        assert_same(model(x, torch.tensor(limit)), (*expected, totals[-1], totals[:-1] * step))


@both_forms
def test_regions_and_effects_that_change_no_answer(decompose):
    def forward(self, x):
        with torch.no_grad():
            y = x + 1
        with torch.autocast("cpu", enabled=False):
            z, w = y @ y.T, y.sum()
        torch.ops.aten._print("")
        return z * w

    module, x = module_of(forward), torch.randn(2, 3)
    check(load(saved(module, x, decompose=decompose)), module, x)


def test_each_kind_of_argument():
    def forward(self, x, index):
        image = x[None, None].expand(1, 2, -1, -1).contiguous(memory_format=torch.channels_last)
        turned = torch.view_as_real(torch.view_as_complex(x[:, :2].contiguous()) * (2 - 0.5j))
        return (
            [x.to(getattr(torch, name)) for name in ("int8", "int32", "half", "double", "bool")],
            torch.ones(2, dtype=torch.uint8, layout=torch.strided, device="cpu"),
            nn.functional.interpolate(image, scale_factor=(2.0, 1.5)),
            nn.functional.gelu(x, approximate="tanh"),
            (x[:, index], *x.split([1, 3], 1), x.sort(1, descending=True).indices),
            (x.clamp(max=torch.inf), x.masked_fill(x > 0, torch.nan), x.bfloat16().float()),
            (turned, torch.view_as_real(self.wave * x[0, :2])),
        )

    module = module_of(forward, wave=torch.randn(5, dtype=torch.complex64)[1::2])
    arguments = torch.randn(3, 4), torch.tensor([3, 0])
    check(load(saved(module, *arguments)), module, *arguments)


@pytest.fixture(scope="module")
def nested():
    def forward(self, pair, named, mode, scale=1.0, mask=None):
        total = (pair.low + pair.high + named["a"][0] + named[7]) * scale
        return {"sum": total, "parts": [Pair(-total, total + 1), None], "mode": mode, 3: 4}

    module = module_of(forward)
    x = [torch.randn(2) for _ in range(4)]
    arguments = Pair(x[0], x[1]), {"a": [x[2]], 7: x[3]}, "fast"
    return module, arguments, load(saved(module, *arguments, scale=2.0, mask=None))


def test_nested_values_go_in_and_come_out(nested):
    module, (pair, named, mode), model = nested
    expected = module(pair, named, mode, scale=2.0)
    assert_same(model(pair, named, mode, scale=2.0, mask=None), expected)
    assert_same(model(list(pair), dict(reversed(named.items())), mode, 2), expected)
    assert_same(model(named=named, pair=pair._asdict()), expected)
    assert model(pair, named)["parts"][0]._fields == ("low", "high")


def test_ports_are_the_leaves_of_nested_values(nested):
    module, (pair, named, mode), model = nested
    names = ["pair_low", "pair_high", "named_a_0", "named_7", "mode", "scale", "mask"]
    assert [port.name for port in model.inputs] == names
    assert [port.type for port in model.inputs if port.has_default] == ["str", "float", "None"]
    outputs = ["sum", "parts_0_low", "parts_0_high", "parts_1", "mode", "output_3"]
    assert [port.name for port in model.outputs] == outputs
    feeds = dict(zip(names, [*pair, named["a"][0], named[7]], strict=False))
    assert_same(model.run(feeds), pytree.tree_leaves(module(pair, named, mode, scale=2.0)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mode": "slow"}, 'input "mode" is "slow", but the model was exported for "fast" alone'),
        ({"scale": 3}, "is 3, but the model was exported for 2"),
        ({"mask": torch.ones(2)}, "exported for None alone"),
        ({"other": 1}, r'no parameter "other".\n.*\(pair: Tuple\[Tensor, Tensor\], named: Dict'),
        ({"pair": torch.ones(2)}, "pair is of type Tensor, but the model takes a tuple of 2"),
        ({"named": {"a": []}}, 'named lacks the key 7, but .* a dict with the keys "a", 7'),
        ({"named": {"a": [], 7: 0, 8: 0}}, "named has 3 keys"),
        ({"named": {"a": [], 7: 0}}, r'named\["a"\] has 0 items, but the model takes a list of 1'),
    ],
)
def test_other_structures_and_constants_are_refused(nested, change, message):
    _, (pair, named, _), model = nested
    with pytest.raises(rushlight.BadInputError, match=message):
        model(**({"pair": pair, "named": named} | change))


def test_arguments_must_be_given_once_each(nested):
    _, (pair, named, _), model = nested
    with pytest.raises(rushlight.BadInputError, match='argument "named" is missing'):
        model(pair)
    with pytest.raises(rushlight.BadInputError, match='argument "pair" is given twice'):
        model(pair, named, pair=pair)
    with pytest.raises(rushlight.BadInputError, match="6 arguments are given"):
        model(pair, named, "fast", 2.0, None, None)


def test_a_class_with_fields_comes_out_as_a_dict():
    from transformers.modeling_outputs import BaseModelOutput

    module = module_of(lambda _, x: (Answer(x + 1), BaseModelOutput(x - 1, attentions=(-x,))))
    x = torch.randn(2)
    expected = {"logits": x + 1}, {"last_hidden_state": x - 1, "attentions": (-x,)}
    assert_same(load(saved(module, x))(x), expected)


def test_each_program_of_a_package_is_a_method():
    x, file = torch.randn(1, 2), io.BytesIO()
    modules = {"encode": nn.Linear(2, 3), "model": nn.Linear(2, 4)}
    package_pt2(file, exported_programs={name: exported(m, x) for name, m in modules.items()})
    model = load(file.getvalue())
    assert list(model.methods) == ["forward", "encode"]
    assert_same(model(x), modules["model"](x))
    assert_same(model.call("encode", x), modules["encode"](x))


@pytest.mark.parametrize("layer", [nn.Dropout(), nn.BatchNorm1d(2)], ids=["dropout", "norm"])
@both_forms
def test_training_mode_is_warned_of(layer, decompose):
    data = saved(layer.train(), torch.randn(3, 2), decompose=decompose)
    with pytest.warns(rushlight.ModelWarning, match=r"training mode.*model\.eval\(\)"):
        load(data)


def test_norms_without_statistics_are_not_taken_for_training():
    layers = nn.BatchNorm1d(2, track_running_stats=False), nn.InstanceNorm1d(2), nn.Dropout()
    module, x = nn.Sequential(*layers).eval(), torch.randn(3, 2, 4)
    data = saved(module, x, decompose=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check(load(data), module, x)


@both_forms
def test_all_that_is_unsupported_is_listed_with_its_line(decompose):
    def forward(self, x):
        y = x.clone()
        double_(y)
        with torch.autocast("cpu"):
            z = y @ y
        return torch.vmap(torch.sum)(z).float() + torch.special.airy_ai(x)

    with pytest.raises(rushlight.UnsupportedError) as caught:
        load(saved(module_of(forward), torch.randn(2, 2), decompose=decompose))
    message = str(caught.value)
    assert "tests::double_: at " in message
    assert "aten::special_airy_ai: at " in message
    assert ": double_(y))" in message
    assert ("torch.autocast" in message) == ("torch.vmap or" in message) == (not decompose)


def test_files_without_a_usable_program_say_what_they_are(network):
    def refuse(data, message):
        with pytest.raises(rushlight.UnsupportedError, match=message):
            load(data)

    def pickle_bias(file):
        file["config"]["head.bias"]["use_pickle"] = True

    data = network[1]
    entries = entries_of(data)
    config = "archive/data/weights/model_weights_config.json"
    refuse(edited(data, pickle_bias, config), '"head.bias" is a tensor subclass')
    refuse(edited(data, lambda file: file["schema_version"].update(major=9)), "version 9")
    refuse(zipped(entries | {"archive/data/weights/weight_0": b""}), "meta device")
    entries["archive/data/aotinductor/model/a.so"] = entries.pop(PROGRAM)
    with pytest.raises(rushlight.Error, match="AOTInductor package"):
        load(zipped(entries))


def test_deep_nesting_is_an_error(network):
    entries = entries_of(network[1])
    for text in ("[" * 200_000, '{"a":' * 200_000 + "1" + "}" * 200_000):
        with pytest.raises(rushlight.DamagedError):
            load(zipped(entries | {PROGRAM: text}))

    def nest_graphs(file):
        graph = {"inputs": [], "nodes": [], "outputs": []}
        for _ in range(40):
            inputs = [{"name": "", "arg": {"as_graph": {"graph": graph}}}]
            node = {"target": "torch.ops.higher_order.wrap", "outputs": [], "metadata": {}}
            graph = graph | {"nodes": [node | {"inputs": inputs}]}
        file["graph_module"]["graph"]["nodes"] += graph["nodes"]

    with pytest.raises(rushlight.LimitError, match="nested"):
        load(edited(network[1], nest_graphs))


def places_in(value):
    """Each container within a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def damage(document, rng):
    places = list(places_in(document))
    container, key = rng.choice(places)
    old = container[key]
    alike = [c[k] for c, k in places if type(c[k]) is type(old) and (k == key or type(k) is int)]
    how = rng.randrange(5)
    if how == 0:
        del container[key]
    elif how == 1:
        container[key] = rng.choice([None, [], {}, "", -1, 0, 2**62, 2**64, 0.5, True])
    elif how == 2 and isinstance(old, str) and old:
        place = rng.randrange(len(old))
        container[key] = old[:place] + rng.choice("()[]',-*0") + old[place + rng.randrange(3) :]
    else:
        container[key] = copy.deepcopy(rng.choice(alike))


def test_damaged_json_gives_an_error_or_an_answer_but_never_a_crash():
    def forward(self, x, named):
        self.total += x.sum(0)
        y = torch.cond(x.sum() > 0, lambda: x + self.total, lambda: x * 2)
        halves = (y * named["gain"]).reshape(-1, 4) if x.shape[0] % 2 == 0 else y
        return {"halves": halves.split(2, 1), "rows": map_rows(torch.sin, y)}

    arguments = torch.rand(4, 2), {"gain": torch.randn(1)}
    module = module_of(forward, total=torch.zeros(2))
    entries = entries_of(saved(module, *arguments, dynamic=[{0: Dim.AUTO}, {"gain": None}]))
    names = [PROGRAM] * 9 + ["archive/data/weights/model_weights_config.json"]
    rng, outcomes = random.Random(0), collections.Counter()
    for _ in range(300):
        name = rng.choice(names)
        document = json.loads(entries[name])
        damage(document, rng)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                load(zipped(entries | {name: json.dumps(document)}))(*arguments)
            outcomes[None] += 1
        except rushlight.Error as error:
            outcomes[type(error)] += 1
    assert outcomes[rushlight.InternalError] == 0
    assert min(outcomes[None], outcomes[rushlight.DamagedError]) > 25
