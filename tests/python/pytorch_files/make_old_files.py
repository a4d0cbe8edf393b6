"""Writes the files of old releases: run it on Python 3.7 with PyTorch 1.2.0, 1.3.1 and 1.8.1.

The files quote its lines: after a change, make them again.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from archives import FILES, without_paths
from torch import nn

RELEASE = "_".join(torch.__version__.split(".")[:2])


class Arithmetic(nn.Module):
    """Each of these changed its meaning with the archive's version."""

    def forward(self, x):
        quotients = torch.div(x, torch.tensor([2, -2, 3, 3]))
        return quotients, x / 2, torch.full([2], 7), torch.linspace(0, 1)


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU())
        self.head = nn.Linear(4, 5)
        self.features[1].running_mean.normal_()

    def forward(self, image):
        pooled = self.features(image).mean(3).mean(2)
        return self.head(pooled)


def write_model(name, save):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pt")
        save(str(path))
        (FILES / name).write_bytes(without_paths(path.read_bytes()))


def write_answers(name, module, x):
    result = module(x)
    outputs = result if isinstance(result, tuple) else [result]
    arrays = {f"output_0_{i}": y.detach().numpy() for i, y in enumerate(outputs)}
    np.savez(str(FILES / f"{name}.npz"), input_0=x.numpy(), **arrays)


def write_models():
    name = f"arithmetic_{RELEASE}"
    write_model(f"{name}.scripted.pt", torch.jit.script(Arithmetic().eval()).save)
    write_answers(name, Arithmetic(), torch.tensor([7, 7, -7, 6]))

    name = f"classifier_{RELEASE}"
    module, image = Classifier().eval(), torch.randn(2, 3, 6, 6)
    traced = torch.jit.trace(module, image)
    write_model(f"{name}.traced.pt", traced.save)
    write_model(f"{name}.scripted.pt", torch.jit.script(module).save)
    write_answers(name, module, image)
    if RELEASE == "1_8":
        from torch.utils.mobile_optimizer import optimize_for_mobile

        write_model(f"{name}.lite.ptl", optimize_for_mobile(traced)._save_for_lite_interpreter)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    if RELEASE == "1_2":
        write_model("other.early.pt", torch.jit.trace(nn.ReLU(), torch.zeros(1)).save)
    else:
        write_models()
