"""A pretrained classifier from the model hub, run on a photograph from the command line."""

import json
import subprocess

import pytest
import timm
import torch
from PIL import Image
from torchvision import models, transforms

from bench.pytorch import export_onnx

SIDE = 224
LABELS = models.ResNet18_Weights.DEFAULT.meta["categories"]
CATS = {"tabby", "tiger cat", "Egyptian cat"}


@pytest.fixture(scope="module")
def network():
    return timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()


@pytest.fixture
def assert_top_five(network, exporter, rushlight_command, source_dir, tmp_path):
    """Checks the command, given `flags`, against PyTorch behind `preprocess`."""
    cat = source_dir / "examples" / "demo" / "cat.png"
    model, labels = tmp_path / "resnet18.onnx", tmp_path / "labels.txt"
    export_onnx(network, {"image": torch.zeros(1, 3, SIDE, SIDE)}, model, exporter)
    labels.write_text("\n".join(LABELS))

    def check(flags, preprocess):
        command = [rushlight_command, "run", model, cat, "--labels", labels, "--json", *flags]
        (top,) = json.loads(subprocess.check_output(command))["top"]["items"]
        with Image.open(cat) as picture, torch.no_grad():
            expected = network(preprocess(picture)[None])[0].softmax(0).topk(5)

        assert top[0]["label"] in CATS
        assert [row["label"] for row in top] == [LABELS[index] for index in expected.indices]
        assert [row["probability"] for row in top] == pytest.approx(
            expected.values.tolist(), rel=0.01
        )

    return check


def test_names_the_cat_with_pytorchs_top_five(network, assert_top_five):
    config = timm.data.resolve_model_data_config(network)
    stretch = transforms.Compose(
        [
            transforms.Resize((SIDE, SIDE)),
            transforms.ToTensor(),
            transforms.Normalize(config["mean"], config["std"]),
        ]
    )
    assert_top_five(["--normalize", "imagenet"], stretch)


def test_crop_and_filter_reproduce_timms_own_preprocessing(network, assert_top_five):
    config = timm.data.resolve_model_data_config(network)
    flags = ["--crop", str(config["crop_pct"]), "--filter", config["interpolation"]]
    assert_top_five(["--normalize", "imagenet", *flags], timm.data.create_transform(**config))
