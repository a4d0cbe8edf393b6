"""The quantised MobileNetV2 that PyTorch's demo apps shipped, against the engine that they used."""

from functools import cache

import numpy as np
import pytest
import torch
from PIL import Image
from real_models import from_folder
from skimage import data
from torchvision.transforms import functional as F
from vision_networks import cat

import rushlight

STEP = 0.1531  # of its scores


@cache
def both():
    path = from_folder("mobilenet_quantized.pt")
    return rushlight.load(path), torch.jit.load(path)


def photograph(name):
    if name == "cat":
        return cat(224, 224)
    return F.to_tensor(Image.fromarray(getattr(data, name)()).convert("RGB").resize((224, 224)))[
        None
    ]


@pytest.fixture
def scores(name):
    """Ours and PyTorch's, in steps. Its own engines differ by up to 8 of them."""
    before, torch.backends.quantized.engine = torch.backends.quantized.engine, "qnnpack"
    image = F.normalize(photograph(name), (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    try:
        ours, theirs = (np.rint(np.asarray(model(image))[0] / STEP) for model in both())
    finally:
        torch.backends.quantized.engine = before
    assert np.abs(ours - theirs).max() <= 12
    assert np.abs(ours - theirs).mean() <= 2.5
    return ours, theirs


@pytest.mark.parametrize("name", ["cat", "chelsea", "coffee", "astronaut", "clock", "camera"])
def test_it_gives_pytorchs_top_class(scores):
    ours, theirs = scores
    assert ours.argmax() == theirs.argmax()


@pytest.mark.parametrize("name", ["rocket", "brick"])
def test_where_pytorchs_engines_disagree_it_gives_one_of_the_closest_classes(scores):
    ours, theirs = scores
    assert theirs[ours.argmax()] >= theirs.max() - 3
