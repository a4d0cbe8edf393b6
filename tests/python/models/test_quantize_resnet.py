"""`rushlight quantize` on pretrained ResNet-18, against ONNX Runtime's quantiser."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import skimage.data
import timm
import torch
from onnxruntime import quantization
from PIL import Image
from real_models import cached, from_hub, onnx_runtime

import rushlight
from bench.pytorch import export_onnx

REPOSITORY = "timm/resnet18.a1_in1k"
SIDE = 224
MEAN, DEVIATION = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
# scikit-image's photographs. None is in both lists.
PHOTOGRAPHS = Path(skimage.data.__file__).parent
TO_CALIBRATE = ["astronaut.png", "coffee.png", "grass.png", "rocket.jpg", "ihc.png", "coins.png"]
HELD_OUT = [
    "chelsea.png",
    "motorcycle_left.png",
    "camera.png",
    "brick.png",
    "retina.jpg",
    "gravel.png",
]


def write_resnet(path):
    network = timm.create_model(f"hf_hub:{REPOSITORY}", pretrained=True).eval()
    export_onnx(network, {"image": torch.zeros(1, 3, SIDE, SIDE)}, path, "legacy")


def crops(names, each):
    random = np.random.default_rng(0)
    for name in names:
        with Image.open(PHOTOGRAPHS / name) as photograph:
            picture = photograph.convert("RGB")
        for _ in range(each):
            side = int(min(picture.size) * random.uniform(0.5, 1))
            left, top = (random.integers(size - side + 1) for size in picture.size)
            yield picture.crop((left, top, left + side, top + side)).resize((SIDE, SIDE))


def feed(picture):
    pixels = (np.asarray(picture, np.float32) / 255 - MEAN) / DEVIATION
    return {"image": pixels.transpose(2, 0, 1)[None].copy()}


class Reader(quantization.CalibrationDataReader):
    def __init__(self, pictures):
        self.feeds = map(feed, pictures)

    def get_next(self):
        return next(self.feeds, None)


def test_resnet_is_a_quarter_of_the_size_and_as_close_as_onnx_runtimes(rushlight_command, tmp_path):
    from_hub(REPOSITORY, "model.safetensors")
    original = cached("resnet18.onnx", write_resnet)
    ours, theirs, folder = tmp_path / "ours.onnx", tmp_path / "theirs.onnx", tmp_path / "pictures"
    pictures = list(crops(TO_CALIBRATE, 4))
    folder.mkdir()
    for index, picture in enumerate(pictures):
        picture.save(folder / f"{index}.png", compress_level=0)
    flags = ["--calibrate", folder, "--normalize", "imagenet", "--no-ranking", "-o", ours]
    subprocess.run([rushlight_command, "quantize", original, *flags], check=True)
    quantization.quantize_static(
        original,
        theirs,
        Reader(pictures),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    onnx.checker.check_model(ours, full_check=True)
    assert ours.stat().st_size < 0.26 * original.stat().st_size

    feeds = [feed(picture) for picture in crops(HELD_OUT, 10)]

    def logits(run):
        return np.concatenate([run(inputs)[0] for inputs in feeds])

    expected = logits(onnx_runtime(original))

    def agreement(name, run):
        actual = logits(run)
        error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
        same_class = (actual.argmax(1) == expected.argmax(1)).sum()
        print(f"{name}: error {error:.2%}, the same class for {same_class} of {len(feeds)}")
        return error, same_class

    their_error, their_same = agreement("ONNX Runtime's", onnx_runtime(theirs))
    for name, run in [("here", rushlight.load(ours).run), ("in ONNX Runtime", onnx_runtime(ours))]:
        error, same = agreement(f"ours, {name}", run)
        assert error <= their_error
        assert same >= their_same
