"""rushlight.export, through to `rushlight check`."""

import json
import subprocess
from typing import NamedTuple

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import Tensor, nn

import rushlight
from bench.networks.u2net import u2netp

SUFFIXES = [".pt", ".ptl", ".pt2", ".onnx"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)


@pytest.fixture
def check(rushlight_command):
    """Gives the names of the outputs that the command found to be PyTorch's."""

    def run(path):
        command = [rushlight_command, "check", path, "--json"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr
        return [finding["value"] for finding in json.loads(result.stdout)["expected"]]

    return run


def small_network():
    return nn.Sequential(nn.Conv2d(3, 4, 3, stride=2), nn.BatchNorm2d(4), nn.Dropout())


@pytest.mark.filterwarnings("ignore::rushlight.ModelWarning")
def test_u2net_goes_from_a_state_dict_to_a_checked_file(check):
    torch.save(u2netp().state_dict(), "u2netp.pth")
    with pytest.raises(rushlight.NotAModelError, match="export"):
        rushlight.load("u2netp.pth")
    network = u2netp()
    network.load_state_dict(torch.load("u2netp.pth"))
    report = rushlight.export(network, torch.rand(1, 3, 40, 40), "u2netp.pt", {"image": [2, 3]})
    assert report.shapes == [{"image": (1, 3, 40, 40)}, {"image": (1, 3, 53, 54)}]
    assert len(check("u2netp.pt")) == 7
    image = torch.rand(1, 3, 35, 48)
    with torch.no_grad():
        assert_allclose(rushlight.load("u2netp.pt")(image), network.eval()(image), atol=1e-5)


@pytest.mark.filterwarnings("error::rushlight.ModelWarning")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_module_in_training_is_exported_for_any_size_and_left_as_it_was(suffix, check, tmp_path):
    network = small_network()
    network[0].eval()
    image = torch.randn(1, 3, 9, 9)
    random_state = torch.get_rng_state()
    report = rushlight.export(network, image, "m" + suffix, dynamic=True)
    assert [module.training for module in network.modules()] == [True, False, True, True]
    assert torch.equal(torch.get_rng_state(), random_state)
    assert report.shapes[1] == {"input": (2, 3, 14, 15)}
    assert {path.name for path in tmp_path.iterdir()} == {
        f"m{suffix}{end}" for end in ("", ".inputs.npz", ".outputs.npz")
    }
    assert len(check(report.path)) == 1
    image = torch.randn(3, 3, 6, 11)
    assert_allclose(rushlight.load(report.path)(image), network.eval()(image).detach(), atol=1e-5)


class Merging(nn.Linear):
    """As a LoRA layer does, it folds a term into its weight for evaluation."""

    def train(self, mode=True):
        if mode != self.training:
            self.weight.data += -1 if mode else 1
        return super().train(mode)


def test_a_layer_that_changes_its_weights_with_its_mode_gets_them_back():
    layer = Merging(1, 1, bias=False)
    nn.init.ones_(layer.weight)
    rushlight.export(layer, torch.rand(1), "m.pt", capture="trace")
    assert (layer.weight.item(), rushlight.load("m.pt")(torch.ones(1)).item()) == (1, 2)


class Found(NamedTuple):
    best: Tensor
    rest: list[Tensor]


class Nested(nn.Module):
    def forward(
        self, pair: list[Tensor], named: dict[str, Tensor], shift: int, mask: Tensor | None = None
    ):
        total = pair[0] + pair[1].sum(-1, keepdim=True) + shift
        if mask is not None:
            total = total * mask
        return {"a.b": total, "c": named["x.y"].relu()}, Found(total.amax(-1), [total, -total])


@pytest.mark.parametrize(
    ("suffix", "capture"), [(".pt", "script"), (".pt2", None), (".onnx", None), (".onnx", "trace")]
)
def test_inputs_and_outputs_may_nest_and_go_by_keyword(suffix, capture, check):
    args = [torch.randn(2, 3), torch.randn(2, 5)], {"x.y": np.ones(4, np.float32)}
    report = rushlight.export(
        Nested(),
        args,
        "m" + suffix,
        {"pair": {0: "batch"}, "mask": {0: "batch"}, 1: -1},
        kwargs={"mask": torch.rand(2, 3), "shift": 2},
        capture=capture,
    )
    assert report.shapes[1] == {
        "pair.0": (3, 3),
        "pair.1": (3, 5),
        "named.x.y": (5,),
        "mask": (3, 3),
    }
    # TorchScript has the list as one output.
    assert len(check(report.path)) == (4 if suffix == ".pt" else 5)


class ManyNames(nn.Linear):
    def forward(self, x):
        y = super().forward(x).relu()
        named = {"logits": y + 1, "states": [y + 2, None, y + 3], "states_0": y + 4}
        # PyTorch's exporters have values of their own by the last two names.
        named |= {"best": Found(y + 5, [y + 6]), "relu": y + 7, "weight": y + 8}
        return named | {"x": y + 9, "output_x": y + 10, "0": y + 11}


@pytest.mark.parametrize("capture", ["export", "trace"])
def test_outputs_have_the_same_names_in_onnx_and_pt2_where_onnx_allows(capture):
    def names(module, path, capture=None):
        rushlight.export(module, torch.rand(2, 3), path, capture=capture)
        return [port.name for port in rushlight.load(path).outputs if not port.type]

    shared = ["logits", "states_0", "states_2", "states_0_1", "best_best", "best_rest_0"]
    shared += ["relu", "weight"]
    assert names(ManyNames(3, 2), "m.pt2") == [*shared, "x", "output_x", "0"]
    renamed = ["output_output_x", "output_x", "output_0"]
    assert names(ManyNames(3, 2), "m.onnx", capture) == [*shared, *renamed]


class Centred(nn.Module):
    def forward(self, x, mean):
        return x - mean * x.mean()


def test_an_input_may_have_the_name_of_an_operator(check):
    rushlight.export(Centred(), (torch.rand(3), torch.rand(3)), "m.onnx", capture="export")
    assert [port.name for port in rushlight.load("m.onnx").inputs] == ["x", "mean"]
    assert check("m.onnx") == ["output"]


class Difference(nn.Module):
    def forward(self, x, taken=None, added=None):
        return x - taken + 3 * added


@pytest.mark.parametrize("suffix", [".pt", ".pt2", ".onnx"])
def test_a_file_has_the_modules_order_of_parameters_whatever_the_examples(suffix):
    x, taken, added = torch.randn(3, 2)
    rushlight.export(Difference(), {"added": added, "x": x, "taken": taken}, "m" + suffix)
    assert_allclose(rushlight.load("m" + suffix)(x, taken, added), x - taken + 3 * added, atol=1e-6)


class Summing(nn.Linear):
    def forward(self, x, more: list[Tensor]):
        return nn.functional.linear(x + more[0], self.weight)


@pytest.mark.parametrize("suffix", [".pt", ".pt2"])
def test_references_keep_a_type_that_numpy_lacks(suffix, check):
    x, y = torch.randn(2, 3).bfloat16()
    rushlight.export(Summing(3, 2).bfloat16(), (x, [y]), "m" + suffix)
    assert len(check("m" + suffix)) == 1


class Ramp(nn.Module):
    def forward(self, count: int = 3):
        return torch.arange(count)


@pytest.mark.parametrize("suffix", [".pt", ".pt2"])
def test_an_example_may_be_empty(suffix, check):
    rushlight.export(Ramp(), (), "m" + suffix)
    assert len(check("m" + suffix)) == 1


class Spectrum(nn.Module):
    def forward(self, x):
        return x.abs() if x.is_complex() else torch.fft.rfft(x)


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64])
def test_complex_values_are_refused_with_the_way_round(dtype):
    with pytest.raises(rushlight.ExportError, match="view_as_real"):
        rushlight.export(Spectrum(), torch.randn(4, dtype=dtype), "m.pt")


class Plain(nn.Module):
    def forward(self, sizes: list[int], word: str, empty: list[Tensor], other: int | None = 3):
        return [size * 2 for size in sizes], word + "!", len(empty), other is None


def test_references_hold_what_is_no_tensor(check):
    rushlight.export(Plain(), ([1, 2], "hi", [], None), "m.pt")
    assert len(check("m.pt")) == 4
    assert np.load("m.pt.outputs.npz")["output_0"].tolist() == [2, 4]


class Unscriptable(nn.Module):
    def forward(self, x, *, gain=1, **rest):
        return {"y": x * gain + rest["bias"]}


def test_a_trace_takes_the_tensors_by_name_and_keeps_the_rest_as_constants(check):
    example = {"x": torch.randn(3), "gain": 4, "bias": torch.randn(3)}
    assert rushlight.export(Unscriptable(), example, "m.pt").capture == "trace"
    model = rushlight.load("m.pt")
    assert model(bias=torch.ones(1), x=torch.ones(1))["y"].tolist() == [5]
    assert check("m.pt") == ["output.y"]


class Buffered(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.ones(3))

    def forward(self, x):
        self.total.add_(x)
        return self.total * 2


@pytest.mark.parametrize(("path", "capture"), [("m.pt", None), ("m.pt", "trace"), ("m.pt2", None)])
def test_a_file_begins_with_the_state_that_the_module_had(path, capture, check):
    module = Buffered()
    rushlight.export(module, torch.rand(3), path, capture=capture)
    assert module.total.tolist() == [1, 1, 1]
    model = rushlight.load(path)
    assert [model(torch.ones(3))[0] for _ in range(2)] == [4, 6]
    assert len(check(path)) == 1


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.seen = [0]

    def forward(self, x):
        self.seen.append(1)
        return x * len(self.seen)


class TiedToSize(nn.Module):
    def forward(self, x):
        return x / int(x.shape[0])


@pytest.mark.parametrize(
    ("module", "dynamic", "message"),
    [(Counting, False, "(?s)on a second call.*state"), (TiedToSize, True, r"(?s)\[4\].*size")],
)
def test_a_wrong_trace_is_refused_and_the_former_file_kept(module, dynamic, message, tmp_path):
    (tmp_path / "m.pt").write_text("former")
    with pytest.raises(rushlight.ExportError, match=message):
        rushlight.export(module(), torch.rand(3), "m.pt", dynamic, capture="trace")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("m.pt", "former")]
    assert rushlight.export(module(), torch.rand(3), "m.pt", dynamic).capture == "script"


class Branching(nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else -x


def test_a_branch_on_values_is_an_error_or_a_warning_as_the_format_has_it():
    with pytest.raises(rushlight.ExportError, match='capture="export": PyTorch fails with'):
        rushlight.export(Branching(), torch.rand(3), "m.pt2")
    with pytest.warns(rushlight.ModelWarning, match="test_export.py:"):
        rushlight.export(Branching(), torch.rand(3), "m.pt", capture="trace")


class ThroughNumPy(nn.Module):
    def forward(self, x):
        return torch.from_numpy(np.sort(x.numpy()))


class DynamicCache:
    pass


class Caching(nn.Module):
    def forward(self, x):
        return x, DynamicCache()


@pytest.mark.parametrize(
    ("module", "remedy"),
    [
        (Branching, r"(?s)x\.sum\(\) > 0.*Export a \.pt file"),
        (TiedToSize, "name fewer axes"),
        (ThroughNumPy, "NumPy's work"),
        (Caching, "use_cache"),
    ],
)
def test_a_usual_failure_has_its_remedy_and_none_of_pytorchs_debugging_hints(module, remedy):
    with pytest.raises(rushlight.ExportError, match=remedy) as caught:
        rushlight.export(module(), torch.rand(3), "m.pt2", dynamic=True)
    assert not any(hint in str(caught.value) for hint in ("TORCHDYNAMO", "draft_export"))


class WarmingUp(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0
        self.width = 0

    def forward(self, x):
        self.calls += 1
        self.width = x.shape[-1]
        return x * int(self.calls > 10)


class OneApart(nn.Module):
    def forward(self, x):
        return x.sum(1) if x.shape[1] > 1 else x[:, 0] * 2


@pytest.mark.filterwarnings("error::rushlight.ModelWarning")
@pytest.mark.parametrize(
    ("module", "dynamic", "message"),
    [(WarmingUp, False, 'changes "calls" from'), (OneApart, True, r'of one: on "x" \[2, 1\]')],
)
def test_what_only_a_script_keeps_is_warned_of(module, dynamic, message):
    with pytest.warns(rushlight.ModelWarning, match=message):
        rushlight.export(module(), torch.rand(2, 3), "m.pt2", dynamic)
    rushlight.export(module(), torch.rand(2, 3), "m.pt", dynamic)


class Encoder(nn.Module):
    @torch.jit.export
    def encode(self, x):
        return x + 1


def test_the_command_names_the_methods_of_a_module_without_forward(rushlight_command):
    torch.jit.script(Encoder().eval()).save("m.pt")
    np.save("x.npy", np.ones(2))
    command = [rushlight_command, "run", "m.pt", "x.npy"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert 'It has "encode", which run, bench and profile call with --method' in result.stderr


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="PyTorch lacks MKL-DNN")
def test_a_file_for_mkldnn_says_how_it_came_to_be():
    torch.jit.optimize_for_inference(torch.jit.script(small_network().eval())).save("m.pt")
    with pytest.raises(rushlight.UnsupportedError, match="before optimize_for_inference"):
        rushlight.load("m.pt")(torch.rand(1, 3, 9, 9))


class Noisy(nn.Module):
    def forward(self, x):
        return x + torch.randn_like(x)


def test_a_random_module_is_compared_by_shape_and_has_no_reference_outputs(tmp_path):
    rushlight.export(torch.jit.script(nn.ReLU()), torch.rand(3), "m.pt")
    with pytest.warns(rushlight.ModelWarning, match="random"):
        assert rushlight.export(Noisy(), torch.rand(3), "m.pt").reference_outputs is None
    assert not (tmp_path / "m.pt.outputs.npz").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"module": {"weight": torch.ones(1)}}, "load_state_dict"),
        ({"path": "m.pth"}, ".onnx, .pt2, .pt, .ptl"),
        ({"path": "absent/m.pt"}, "no folder"),
        ({"capture": "export"}, '"script" or "trace"'),
        ({"example_inputs": [torch.ones(1)] * 2}, r"forward\(input\)"),
        ({"example_inputs": torch.ones(1, 4, 5, 5)}, "module itself fails on the example"),
        ({"dynamic": {"image": 0}}, r'"input" \[1, 3, 5, 5\]'),
        ({"dynamic": {0: [4]}}, "axis 4"),
        ({"dynamic": {0: [0, 1]}}, 'axis 1 of "input" has another size'),
        ({"dynamic": [0, 2]}, "axes by input"),
        ({"tolerance": -1}, "above 0"),
    ],
)
def test_a_mistake_is_explained(changes, message, tmp_path):
    arguments = {
        "module": small_network(),
        "example_inputs": torch.ones(1, 3, 5, 5),
        "path": "m.pt",
    }
    with pytest.raises(rushlight.Error, match=message):
        rushlight.export(**arguments | changes)
    assert not any(tmp_path.iterdir())
