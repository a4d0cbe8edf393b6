"""The trained model that `make demo` runs."""

import numpy as np
import pytest
from PIL import Image

import rushlight


@pytest.fixture(scope="module")
def demo_dir(source_dir):
    return source_dir / "examples" / "demo"


@pytest.fixture(scope="module")
def model(demo_dir):
    return rushlight.load(demo_dir / "super_resolution.onnx")


def psnr(picture, original):
    difference = np.asarray(picture, np.float64) - np.asarray(original, np.float64)
    return 10 * np.log10(255**2 / np.mean(difference**2))


def enlarge(model, picture):
    planes = np.asarray(picture, np.float32).transpose(2, 0, 1) / 255
    (enlarged,) = model.run({"image": planes[None]})
    return np.rint(enlarged[0].transpose(1, 2, 0) * 255)


def test_the_model_is_under_300_kb(demo_dir):
    assert (demo_dir / "super_resolution.onnx").stat().st_size < 300_000


def test_it_beats_bicubic_on_a_photograph_it_never_saw(model, demo_dir):
    with Image.open(demo_dir / "cat.png") as cat, Image.open(demo_dir / "cat_small.png") as small:
        bicubic = small.resize(cat.size, Image.Resampling.BICUBIC)
        assert psnr(enlarge(model, small), cat) > psnr(bicubic, cat) + 0.5


@pytest.mark.parametrize(("height", "width"), [(1, 1), (7, 40), (33, 5)])
def test_any_size_is_tripled_and_stays_in_range(model, height, width):
    picture = np.random.default_rng(0).integers(0, 256, (height, width, 3))
    enlarged = enlarge(model, picture)
    assert enlarged.shape == (3 * height, 3 * width, 3)
    assert 0 <= enlarged.min() <= enlarged.max() <= 255
