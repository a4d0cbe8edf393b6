"""Trains the demo's 3x super-resolution network and writes the demo's files beside this script.

Needs torch, onnx, onnxscript, pillow and scikit-image. Takes about ten minutes on one core.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import onnx
import torch
from PIL import Image
from skimage import data
from torch import Tensor, nn
from torch.nn import functional

SCALE = 3
WIDTH = 32
HIDDEN_LAYERS = 5
PATCH = 24  # the side of a training input, in pixels
BATCH = 16
STEPS = 8000
LEARNING_RATE = 2e-3

# Public-domain and CC0 photographs inside scikit-image's wheel; README.md credits each.
PHOTOGRAPHS = ("astronaut", "coffee", "rocket", "camera", "grass", "gravel", "brick", "coins")
# Reduced copies add detail at other scales, and are sharper than the originals.
ZOOMS = (1.0, 0.75, 0.5)

Pair = tuple[Tensor, Tensor]


class SuperResolution(nn.Module):
    """Maps RGB in 0..1 to RGB in 0..1, three times as high and as wide."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = [nn.Conv2d(3, WIDTH, 3, padding=1), nn.ReLU()]
        for _ in range(HIDDEN_LAYERS):
            layers += [nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.ReLU()]
        self.detail = nn.Sequential(*layers, nn.Conv2d(WIDTH, 3 * SCALE**2, 3, padding=1))
        self.base = bicubic_convolution()
        for layer in layers:
            if isinstance(layer, nn.Conv2d):
                start_near_identity(layer)

    def forward(self, image: Tensor) -> Tensor:
        phases = self.base(image) + 0.1 * self.detail(4 * (image - 0.5))
        return functional.pixel_shuffle(phases, SCALE).clamp(0, 1)


def start_near_identity(layer: nn.Conv2d) -> None:
    """Lets the picture reach the last layer from the first step, which shortens training."""
    with torch.no_grad():
        layer.weight += 0.7 * nn.init.dirac_(torch.empty_like(layer.weight))


def bicubic_convolution() -> nn.Conv2d:
    """Bicubic enlargement as a frozen convolution, so that only the missing detail is learnt."""
    side = 5
    impulses = torch.eye(side * side).reshape(-1, 1, side, side)
    responses = functional.interpolate(impulses, scale_factor=SCALE, mode="bicubic")
    taps = functional.pixel_unshuffle(responses, SCALE)[:, :, side // 2, side // 2]
    per_colour = torch.block_diag(*[taps.T] * 3)  # type: ignore[no-untyped-call]
    layer = nn.Conv2d(3, 3 * SCALE**2, side, padding="same", padding_mode="replicate", bias=False)
    layer.load_state_dict({"weight": per_colour.reshape(layer.weight.shape)})
    return layer.requires_grad_(False)


def large_and_small(picture: Image.Image) -> tuple[Image.Image, Image.Image]:
    width, height = picture.width // SCALE, picture.height // SCALE
    large = picture.convert("RGB").crop((0, 0, width * SCALE, height * SCALE))
    return large, large.resize((width, height), Image.Resampling.BICUBIC)


def photograph(name: str) -> Image.Image:
    return Image.fromarray(getattr(data, name)())


def to_tensor(picture: Image.Image) -> Tensor:
    return torch.from_numpy(np.array(picture)).permute(2, 0, 1) / 255


def training_pairs() -> list[Pair]:
    pairs = []
    for picture in map(photograph, PHOTOGRAPHS):
        for zoom in ZOOMS:
            size = (round(picture.width * zoom), round(picture.height * zoom))
            large, small = large_and_small(picture.resize(size, Image.Resampling.LANCZOS))
            pairs.append((to_tensor(small), to_tensor(large)))
    return pairs


def random_patch(pairs: list[Pair], rng: np.random.Generator) -> Pair:
    """Cuts matching patches, and turns, mirrors and recolours both alike."""
    small, large = pairs[rng.integers(len(pairs))]
    top, left = (int(rng.integers(side - PATCH + 1)) for side in small.shape[1:])
    turns, mirrored = int(rng.integers(4)), rng.random() < 0.5
    colours = torch.from_numpy(rng.permutation(3))
    tint = torch.from_numpy(rng.uniform(0.6, 1.0, (3, 1, 1))).float()

    def cut(picture: Tensor, scale: int) -> Tensor:
        patch = picture.narrow(1, top * scale, PATCH * scale).narrow(2, left * scale, PATCH * scale)
        patch = (patch[colours] * tint).rot90(turns, (1, 2))
        return patch.flip(2) if mirrored else patch

    return cut(small, 1), cut(large, SCALE)


def train(network: nn.Module, steps: int) -> None:
    pairs, rng = training_pairs(), np.random.default_rng(0)
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, total_steps=steps, pct_start=0.05
    )
    for step in range(1, steps + 1):
        small, large = zip(*(random_patch(pairs, rng) for _ in range(BATCH)), strict=True)
        inputs = torch.stack(small).contiguous(memory_format=torch.channels_last)
        loss = functional.smooth_l1_loss(network(inputs), torch.stack(large), beta=0.02)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.4f}", flush=True)


def export(network: nn.Module, example: Tensor, path: Path) -> None:
    torch.onnx.export(
        network.eval(),
        (example,),
        path,
        input_names=["image"],
        output_names=["enlarged"],
        dynamic_shapes=({2: "height", 3: "width"},),
        external_data=False,
        verbose=False,
    )
    # The exporter's notes hold stack traces, with the paths of the machine that it ran on.
    model = onnx.load(path)
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    onnx.save(model, path)


def psnr(picture: Tensor, original: Tensor) -> float:
    return -10 * math.log10(functional.mse_loss(picture, original).item())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)  # the order of sums, and so the weights, depend on the thread count
    network = SuperResolution()
    train(network, arguments.steps)

    cat, small_cat = large_and_small(photograph("chelsea"))
    cat.save(arguments.folder / "cat.png", optimize=True)
    small_cat.save(arguments.folder / "cat_small.png", optimize=True)
    example = to_tensor(small_cat)[None].contiguous()
    export(network, example, arguments.folder / "super_resolution.onnx")

    bicubic = to_tensor(small_cat.resize(cat.size, Image.Resampling.BICUBIC))
    print(f"bicubic: {psnr(bicubic, to_tensor(cat)):.2f} dB")
    print(f"network: {psnr(network(example)[0], to_tensor(cat)):.2f} dB")


if __name__ == "__main__":
    main()
