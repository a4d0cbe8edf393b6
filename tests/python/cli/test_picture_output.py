"""An output comes out visible, and its range is stated."""

import json

import numpy as np
import pytest
from PIL import Image

RAMP = np.linspace(0, 1, 600, dtype=np.float32).reshape(20, 30)
COLOUR = np.stack([RAMP, RAMP[::-1], RAMP * 0.5])
CLASSES = (RAMP * 5.9).astype(np.int64)


@pytest.fixture
def draw(cli, models):
    """Gives the pixels, the range that was stated, and standard error."""

    def run(array, *options, name="out.png"):
        np.save("in.npy", array)
        model = models.identity(array.shape, array.dtype)
        result = cli("run", model, "in.npy", "-o", name, "--json", *options)
        stated = json.loads(result.stdout)["written"]["range"]
        return np.asarray(Image.open(name)), stated, result.stderr

    return run


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    ("values", "stated", "expected"),
    [
        (RAMP, "0..1", RAMP),
        (RAMP * 1.13 - 0.05, "0..1", np.clip(RAMP * 1.13 - 0.05, 0, 1)),
        (RAMP * 2 - 1, "-1..1", RAMP),
        (RAMP * 255, "0..255", RAMP),
        (RAMP * 275 - 10, "0..255", np.clip(RAMP * 275 - 10, 0, 255) / 255),
        (RAMP * 20 - 8, "logits", sigmoid(RAMP * 20 - 8)),
        (RAMP * 70 - 20, "logits", sigmoid(RAMP * 70 - 20)),
        (RAMP * 5000, "minmax", RAMP),
        (RAMP * 40, "minmax", RAMP),
        (RAMP * 40 - 0.5, "minmax", RAMP),
        (np.where(RAMP == 1, 70, RAMP), "0..1", RAMP),
        (np.where(RAMP == 1, 300.0, RAMP > 0.5), "0..1", RAMP > 0.5),
        ((RAMP == 1) * 255.0, "0..255", RAMP == 1),
        (RAMP * 0.01, "minmax", RAMP),
        (RAMP * 8 - 14, "minmax", RAMP),
        (RAMP > 0.5, "0..1", RAMP > 0.5),
        ((RAMP * 255).astype(np.uint8), "0..255", RAMP),
    ],
)
def test_a_mask_is_visible_in_any_range(draw, values, stated, expected):
    pixels, chosen, _ = draw(values[None, None])
    assert chosen == stated
    np.testing.assert_allclose(pixels, expected * 255, atol=1)


@pytest.mark.parametrize(
    ("array", "options"),
    [
        (COLOUR[None], []),
        (COLOUR, []),
        (COLOUR.transpose(1, 2, 0)[None], []),
        (COLOUR[None] * 2 - 1, []),
        (COLOUR[None, ::-1], ["--bgr"]),
        (COLOUR[None] * 4 - 2, ["--output-range", "-2..2"]),
    ],
)
def test_colours_come_out_right_in_any_layout(draw, array, options):
    pixels, _, said = draw(array, *options)
    np.testing.assert_allclose(pixels, COLOUR.transpose(1, 2, 0) * 255, atol=0.51)
    assert "out.png" not in said


def test_scores_with_the_classes_last_are_not_drawn_as_a_sliver(draw):
    assert draw(np.stack([RAMP, 1 - RAMP], axis=-1)[None])[0].shape == (20, 30, 3)


def test_a_jpeg_is_written(draw):
    pixels, _, _ = draw(COLOUR[None], name="out.JPG")
    assert Image.open("out.JPG").format == "JPEG"
    np.testing.assert_allclose(pixels, COLOUR.transpose(1, 2, 0) * 255, atol=6)


def test_a_fourth_channel_is_alpha(draw):
    rgba = np.concatenate([COLOUR, RAMP[None]])
    np.testing.assert_allclose(draw(rgba[None])[0], rgba.transpose(1, 2, 0) * 255, atol=0.51)


@pytest.mark.parametrize("count", [2, 4, 21, None])
def test_each_class_gets_a_colour_of_its_own(draw, count):
    classes = CLASSES % (count or 6)
    scores = np.eye(count or 6, dtype=np.float32)[classes].transpose(2, 0, 1) * 12 - 5
    pixels, stated, _ = draw(scores[None] if count else classes[None])
    assert stated == "classes"
    pairs = set(zip(classes.ravel(), map(tuple, pixels.reshape(-1, 3)), strict=True))
    assert len(pairs) == len({colour for _, colour in pairs}) == classes.max() + 1


@pytest.mark.parametrize(
    ("array", "options", "warning"),
    [
        (RAMP * 0, [], "every value is 0"),
        (RAMP * 0.01, [], "--output-range 0..1"),
        (RAMP, ["--output-range", "0..255"], "all but black"),
        (RAMP * 0.01 + 0.5, [], "all but flat"),
        (np.where(RAMP == 1, 70, RAMP * 0.1), [], "black but for a few pixels"),
        (np.where(RAMP > 0.5, np.float32("nan"), RAMP), [], "300 NaN"),
        (np.zeros((1, 5, 20, 30), np.float32), [], "every pixel is of class 0"),
        (np.stack([COLOUR, COLOUR]), [], "only the first"),
    ],
)
def test_a_doubtful_picture_comes_with_a_warning(draw, array, options, warning):
    assert warning in draw(array, *options)[2]


def test_the_range_is_stated_in_words(cli, models):
    np.save("in.npy", RAMP * 2 - 1)
    said = cli("run", models.identity(RAMP.shape), "in.npy", "-o", "out.png").stdout
    assert 'wrote out.png: 30x20 picture of "y"; values -1..1, shown as -1..1' in said


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (RAMP * np.nan, "NaN"),
        (RAMP.reshape(1, -1), "not a picture"),
        (RAMP.reshape(1, -1, 1, 1), "not a picture"),
    ],
)
def test_what_is_no_picture_is_not_written(cli, models, array, cause):
    np.save("in.npy", array)
    assert cause in cli.fails("run", models.identity(array.shape), "in.npy", "-o", "out.png")
