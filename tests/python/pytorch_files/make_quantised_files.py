"""Writes the quantised files beside these tests, and PyTorch's answers for them.

    python make_quantised_files.py            # with PyTorch 2.10, as `make older-torch-env` gives
    python make_quantised_files.py torchao    # with today's, and torchao

Today's PyTorch still reads the packed parameters of old releases, but cannot write them. Those
files are put together here, and their answers come from loading them.
"""

import io
import re
import sys
import warnings
from typing import Optional

import numpy as np
import torch
from archives import FILES, unzipped, without_paths, zipped
from make_files import noise, saved, seeded
from torch import nn
from torch.ao import quantization

FOLDER = FILES / "quantised"
IMAGES = noise(2, 3, 8, 8)


def write(name, data, x, module=None):
    module = module or torch.jit.load(io.BytesIO(data))
    (FOLDER / name).write_bytes(without_paths(data))
    np.savez(FOLDER / f"{name}.npz", input=x.numpy(), output=module(x).detach().numpy())


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.relu = nn.Conv2d(3, 4, 3, padding=1), nn.ReLU()
        self.depthwise = nn.Conv2d(4, 4, 3, padding=1, groups=4)
        self.head = nn.Linear(32, 12)

    def forward(self, x):
        x = torch.max_pool2d(self.relu(self.stem(x)), 2)
        x = torch.cat([x + self.depthwise(x), x], 1)
        return self.head(nn.functional.avg_pool2d(x, 2).flatten(1))


def write_static():
    from torch.ao.quantization.quantize_fx import convert_fx, prepare_fx
    from torch.utils.mobile_optimizer import optimize_for_mobile

    weights = quantization.default_per_channel_weight_observer
    settings = quantization.QConfig(quantization.MinMaxObserver, weights)
    prepared = prepare_fx(
        seeded(Classifier), quantization.QConfigMapping().set_global(settings), (IMAGES,)
    )
    prepared(IMAGES)
    module = convert_fx(prepared)
    scripted = torch.jit.script(module)
    mobile = optimize_for_mobile(scripted)
    for name, data in {
        "traced.pt": saved(torch.jit.save, torch.jit.trace(module, IMAGES)),
        "scripted.pt": saved(torch.jit.save, scripted),
        "frozen.pt": saved(torch.jit.save, torch.jit.freeze(scripted)),
        "lite.ptl": mobile._save_to_buffer_for_lite_interpreter(),
    }.items():
        write(f"static.{name}", data, IMAGES, module)


def write_exported():
    from torch.ao.quantization.quantize_pt2e import convert_pt2e, prepare_pt2e
    from torch.ao.quantization.quantizer import xnnpack_quantizer as xnnpack

    for kind in ("static", "dynamic"):
        settings = xnnpack.get_symmetric_quantization_config(True, is_dynamic=kind == "dynamic")
        graph = torch.export.export(seeded(Classifier), (IMAGES,)).module()
        prepared = prepare_pt2e(graph, xnnpack.XNNPACKQuantizer().set_global(settings))
        prepared(IMAGES)
        program = torch.export.export(convert_pt2e(prepared), (IMAGES,))
        write(f"{kind}.exported.pt2", saved(torch.export.save, program), IMAGES, program.module())


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.wide, self.narrow = nn.Embedding(7, 4), nn.Embedding(7, 4)
        self.lstm, self.half_head = nn.LSTM(4, 3), nn.Linear(3, 5)

    def forward(self, tokens):
        return self.half_head(self.lstm(self.wide(tokens) + self.narrow(tokens))[0])


def write_dynamic():
    settings = {
        "wide": quantization.float_qparams_weight_only_qconfig,
        "narrow": quantization.float_qparams_weight_only_qconfig_4bit,
        "lstm": quantization.default_dynamic_qconfig,
        "half_head": quantization.float16_dynamic_qconfig,
    }
    module = quantization.quantize_dynamic(seeded(Reader), settings)
    module.narrow.dtype = torch.quint4x2  # Embedding.from_float forgets it
    tokens = torch.tensor([[3, 6], [0, 2], [5, 5]])
    write("dynamic.traced.pt", saved(torch.jit.save, torch.jit.trace(module, tokens)), tokens)


Numbers, Tensors = list[int], list[torch.Tensor]
MaybeTensor = Optional[torch.Tensor]  # noqa: UP045, as TorchScript needs it


class Stateful(nn.Module):
    """Pickles as its state."""

    def __init__(self, state):
        super().__init__()
        self.state = state

    @torch.jit.export
    def __getstate__(self):
        return self.state


class FirstVersion(Stateful):
    @torch.jit.export
    def __setstate__(
        self, state: tuple[torch.Tensor, torch.Tensor, Tensors, Tensors, Tensors, torch.Tensor]
    ):
        self.state, self.training = state, False


class ThirdVersion(Stateful):
    state: tuple[int, Numbers, list[MaybeTensor]]

    @torch.jit.export
    def __setstate__(self, state: tuple[int, Numbers, list[MaybeTensor]]):
        self.state, self.training = state, False


class Unpacked(Stateful):
    @torch.jit.export
    def __setstate__(self, state: tuple[torch.Tensor, torch.Tensor]):
        self.state, self.training = state, False


class Root(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer


ROOT = """class Root(Module):
  __parameters__ = []
  training : bool
  _is_full_backward_hook : Optional[bool]
  layer : {}
  def forward(self: __torch__.Root, x: Tensor) -> Tensor:
    q = torch.quantize_per_tensor(x, 0.03, 120, 13)
    return torch.dequantize({})
"""
# The packed parameters pass for a tensor, and each call repeats their settings.
CONVOLUTION_1_3 = """class Conv2d(Module):
  __parameters__ = []
  _packed_params : Tensor
  def __getstate__(self: __torch__.torch.nn.quantized.modules.conv.Conv2d) -> Tuple[Tensor, Tensor]:
    w, b = ops.quantized.conv_unpack(self._packed_params)
    return (w, unchecked_cast(Tensor, b))
  def __setstate__(self: __torch__.torch.nn.quantized.modules.conv.Conv2d,
    state: Tuple[Tensor, Tensor]) -> None:
    self._packed_params = ops.quantized.conv_prepack(state[0], state[1], [2, 1], [1, 0], [1, 2], 1)
    return None
"""


def write_old_layout(name, layer, class_name, call, code=None):
    """The layer's state becomes that of an object of another class."""
    module, _, short_name = class_name.rpartition(".")
    entries = unzipped(saved(torch.jit.save, torch.jit.script(Root(layer))))
    entries = {name: data for name, data in entries.items() if not name.startswith("code/")}
    entries["data.pkl"] = re.sub(rb"\.___torch_mangle_\d+", b"", entries["data.pkl"]).replace(
        f"c__torch__\n{type(layer).__name__}\n".encode(), f"c{module}\n{short_name}\n".encode()
    )
    entries["code/__torch__.py"] = ROOT.format(class_name, call).encode()
    if code:
        entries[f"code/{module.replace('.', '/')}.py"] = code.encode()
    write(f"{name}.pt", zipped(entries), IMAGES)


def write_old_layouts():
    weight, bias = torch.quantize_per_tensor(noise(4, 3, 3, 2), 0.02, 0, torch.qint8), noise(4)
    packed = "__torch__.torch.classes.quantized.Conv2dPackedParamsBase"
    call = "ops.quantized.conv2d(q, self.layer, 0.1, 128)"
    pairs = [[torch.tensor([n]) for n in pair] for pair in ([2, 1], [1, 0], [1, 2])]
    first = FirstVersion((weight, bias, *pairs, torch.tensor([1])))
    write_old_layout("packing.version_1", first, packed, call)
    third = ThirdVersion((3, [2, 2, 1, 1, 0, 1, 2, 0, 0, 1, 0], [None, weight, bias]))
    write_old_layout("packing.version_3", third, packed, call)
    write_old_layout(
        "packing.as_tensor",
        Unpacked((weight, bias)),
        "__torch__.torch.nn.quantized.modules.conv.Conv2d",
        "ops.quantized.conv2d(q, self.layer._packed_params, [2, 1], [1, 0], [1, 2], 1, 0.1, 128)",
        CONVOLUTION_1_3,
    )


def write_torchao():
    from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerGroup, quantize_
    from torchao.utils import unwrap_tensor_subclass

    module, x = seeded(lambda: nn.Sequential(nn.Linear(64, 6))), noise(2, 3, 64)
    quantize_(module, Int8DynamicActivationIntxWeightConfig(torch.int4, PerGroup(32)))
    program = torch.export.export(unwrap_tensor_subclass(module), (x,)).run_decompositions()
    write("torchao.exported.pt2", saved(torch.export.save, program), x, program.module())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    FOLDER.mkdir(exist_ok=True)
    if sys.argv[1:] == ["torchao"]:
        write_torchao()
    else:
        torch.backends.quantized.engine = "fbgemm"
        write_dynamic()
        torch.backends.quantized.engine = "qnnpack"
        write_static()
        write_exported()
        write_old_layouts()
