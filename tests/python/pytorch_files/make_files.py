"""Writes the files beside these tests, and eager PyTorch's answers for them.

    python make_files.py           # with today's PyTorch
    python make_files.py mobile    # with one that has XNNPACK, such as `make older-torch-env` gives

make_old_files.py writes those of old releases.
"""

import io
import sys
import types
import warnings

import networks
import numpy as np
import torch
from archives import FILES, on_device, unzipped, without_paths, zipped
from torch import nn
from torch.utils.mobile_optimizer import optimize_for_mobile


def seeded(network):
    torch.manual_seed(0)
    return network().eval()


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(1))


# The first input is the one that a network is traced or exported with.
NETWORKS = {
    "classifier": (networks.Classifier, [noise(2, 3, 6, 6), noise(3, 3, 5, 8)]),
    "shared_weights": (networks.SharedWeights, [noise(2, 4, 5, 5)]),
}


def saved(save, *arguments, **keywords):
    buffer = io.BytesIO()
    save(*arguments, buffer, **keywords)
    return buffer.getvalue()


def write_model(name, data):
    (FILES / name).write_bytes(without_paths(data))


def write_answers(name, module, inputs):
    """The module is called on each input in turn, so it may keep a state."""
    arrays = {}
    for call, x in enumerate(inputs):
        result = module(x)
        arrays[f"input_{call}"] = x.numpy()
        for i, y in enumerate(result if isinstance(result, tuple) else [result]):
            arrays[f"output_{call}_{i}"] = y.detach().numpy().copy()
    np.savez(FILES / f"{name}.npz", **arrays)


def write_each_format():
    free = torch.export.Dim.DYNAMIC
    for name, (network, inputs) in NETWORKS.items():
        module = seeded(network)
        write_answers(name, module, inputs)
        traced = torch.jit.trace(module, inputs[0])
        scripted = torch.jit.script(module)
        write_model(f"{name}.traced.pt", saved(torch.jit.save, traced))
        write_model(f"{name}.scripted.pt", saved(torch.jit.save, scripted))
        write_model(f"{name}.frozen.pt", saved(torch.jit.save, torch.jit.freeze(scripted)))
        dynamic = [{0: free, 2: free, 3: free}] if len(inputs) > 1 else None
        program = torch.export.export(module, (inputs[0],), dynamic_shapes=dynamic)
        write_model(f"{name}.exported.pt2", saved(torch.export.save, program))
    entries = unzipped((FILES / "classifier.traced.pt").read_bytes())
    write_model("classifier.gpu.pt", zipped(on_device(entries, "cuda:0")))


def write_mobile():
    for name, (network, inputs) in NETWORKS.items():
        mobile = optimize_for_mobile(torch.jit.trace(seeded(network), inputs[0]))
        write_model(f"{name}.mobile.pt", saved(torch.jit.save, mobile))
        write_model(f"{name}.lite.ptl", mobile._save_to_buffer_for_lite_interpreter())


def write_programs():
    extra = {"labels.txt": "cat\ndog\n", "folder/bytes": b"\0\xff"}
    scripted = torch.jit.script(seeded(networks.Accumulator))
    write_model("accumulator.scripted.pt", saved(torch.jit.save, scripted, _extra_files=extra))
    lite = scripted._save_to_buffer_for_lite_interpreter(_extra_files=extra)
    write_model("accumulator.lite.ptl", lite)
    write_answers("accumulator", seeded(networks.Accumulator), list(noise(3, 3)))

    write_model(
        "attributes.pt", saved(torch.jit.save, torch.jit.script(seeded(networks.Attributes)))
    )

    inputs = [noise(2, 3).abs(), -noise(4, 3).abs(), noise(2, 3).abs()]
    dynamic = [{0: torch.export.Dim("rows")}]
    program = torch.export.export(seeded(networks.Gate), (inputs[0],), dynamic_shapes=dynamic)
    write_model("gate.exported.pt2", saved(torch.export.save, program))
    write_answers("gate", seeded(networks.Gate), inputs)


def write_training_modes():
    x = noise(2, 3)
    for name, module in {
        "scripted": torch.jit.script(nn.Sequential(nn.Linear(3, 3), nn.Dropout())),
        "traced": torch.jit.trace(nn.BatchNorm1d(3), x).eval(),
        "harmless": torch.jit.trace(nn.Sequential(nn.Linear(3, 3), nn.Dropout(0.0)), x),
    }.items():
        write_model(f"training.{name}.pt", saved(torch.jit.save, module))


class Holder(nn.Module):
    def __init__(self, tensor):
        super().__init__()
        self.tensor = tensor

    def forward(self):
        return self.tensor


def write_other_tensors():
    for name, tensor in {
        "sparse": torch.eye(2).to_sparse(),
        "meta": torch.empty(2, device="meta"),
    }.items():
        write_model(f"tensor.{name}.pt", saved(torch.jit.save, torch.jit.script(Holder(tensor))))


def write_saved_values():
    numbers = torch.arange(6.0)
    values = nn.Module().state_dict()
    values["parameter"] = nn.Parameter(numbers[1::2])
    values["buffer"] = nn.Buffer(numbers.view(2, 3).t())
    values["untyped"] = numbers.to(torch.uint16)[4:]
    values["size"] = torch.Size([2, 3])
    for protocol in (2, 5):
        data = saved(torch.save, values, pickle_protocol=protocol)
        (FILES / f"other.values_{protocol}.pt").write_bytes(data)


def ultralytics_model():
    """An object that pickles under the name of Ultralytics' class."""
    for name in ("ultralytics", "ultralytics.nn", "ultralytics.nn.tasks"):
        sys.modules[name] = package = types.ModuleType(name)
    package.DetectionModel = type("DetectionModel", (nn.Module,), {"__module__": package.__name__})
    return package.DetectionModel()


def write_other_files():
    module = seeded(lambda: nn.Linear(2, 1))
    weights = module.state_dict()
    checkpoint = {"epoch": 3, "seen": {1}, "loss": np.float64(0.5), "net": weights}
    for name, data in {
        "state_dict.pt": saved(torch.save, weights),
        "state_dict_legacy.pt": saved(torch.save, weights, _use_new_zipfile_serialization=False),
        "checkpoint.pt": saved(torch.save, checkpoint, pickle_protocol=5),
        "tensor.pt": saved(torch.save, noise(2)),
        "module.pt": saved(torch.save, module),
        "lightning.ckpt": saved(
            torch.save, {"pytorch-lightning_version": "2.5.0", "state_dict": weights}
        ),
        "ultralytics.pt": saved(torch.save, {"epoch": -1, "model": ultralytics_model()}),
    }.items():
        (FILES / f"other.{name}").write_bytes(data)

    with torch.package.PackageExporter(FILES / "other.package.pt") as package:
        package.extern("**")
        package.save_pickle("model", "model.pkl", module)
    scripted = torch.jit.script(Holder(noise(2)))
    flatbuffer = scripted._save_to_buffer_for_lite_interpreter(_use_flatbuffer=True)
    (FILES / "other.flatbuffer.ptl").write_bytes(flatbuffer)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:] == ["mobile"]:
        write_mobile()
    else:
        write_each_format()
        write_programs()
        write_training_modes()
        write_other_tensors()
        write_saved_values()
        write_other_files()
