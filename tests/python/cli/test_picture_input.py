"""What a model receives for a picture, against Pillow."""

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

FREE = ["batch", 3, "height", "width"]
MEAN = np.array([0.485, 0.456, 0.406])
STD = np.array([0.229, 0.224, 0.225])


@pytest.fixture
def photo(cli, source_dir):
    picture = Image.open(source_dir / "examples/demo/cat_small.png").convert("RGB")
    picture.save("photo.png")
    return picture


@pytest.fixture
def fed(cli, models):
    def feed(path, shape=FREE, *options, dtype=np.float32):
        cli("run", models.identity(shape, dtype), path, *options, "-o", "fed.npy")
        return np.load("fed.npy")

    return feed


def assert_shows(tensor, picture, worst=0, mean=0.02):
    """Compares a [1,C,H,W] tensor of 0..1 with a picture, in levels of 255."""
    expected = np.atleast_3d(np.asarray(picture)).transpose(2, 0, 1)[None]
    assert tensor.shape == expected.shape
    error = np.abs(tensor * 255 - expected)
    assert error.max() <= worst + 1e-3
    assert error.mean() <= mean


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "1"])
def test_every_kind_of_png_becomes_rgb(fed, photo, mode):
    photo.convert(mode).save("in.png")
    assert_shows(fed("in.png"), photo.convert(mode).convert("RGB"))


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {}),
        ("RGB", {"progressive": True}),
        ("RGB", {"subsampling": 0}),
        ("L", {}),
        ("CMYK", {}),
    ],
)
def test_every_kind_of_jpeg_becomes_rgb_whatever_its_name(fed, photo, mode, options):
    photo.convert(mode).save("really a jpég.png", "JPEG", **options)
    expected = Image.open("really a jpég.png").convert("RGB")
    assert_shows(fed("really a jpég.png"), expected, worst=4, mean=0.5)


def test_sixteen_bits_keep_their_precision(fed):
    depth = np.random.default_rng(0).integers(0, 65536, (5, 6), np.uint16)
    Image.fromarray(depth).save("in.png")
    np.testing.assert_allclose(fed("in.png", [1, 1, 5, 6])[0, 0], depth / 65535, atol=1e-7)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["in.jpg", "in.png"])
def test_exif_orientation_is_honoured(fed, photo, orientation, name):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[ExifTags.Base.Make] = "camera"
    exif[ExifTags.Base.Orientation] = orientation
    photo.save(name, exif=exif)
    assert_shows(fed(name), ImageOps.exif_transpose(Image.open(name)), worst=4, mean=0.5)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "RGB", "L"])
def test_transparency_is_laid_on_white_or_kept(fed, photo, mode):
    picture = photo.convert(mode)
    if mode.endswith("A"):
        picture.putalpha(Image.linear_gradient("L").resize(photo.size))
        picture.save("in.png")
    else:
        picture.save("in.png", transparency=picture.getpixel((9, 9)))
    rgba = Image.open("in.png").convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), rgba)
    assert_shows(fed("in.png"), on_white.convert("RGB"), worst=1)
    assert_shows(fed("in.png", [1, 4, "h", "w"]), rgba)


@pytest.mark.parametrize("size", [(224, 224), (37, 21), (150, 31), (1, 1), (301, 7)])
@pytest.mark.parametrize("name", ["bilinear", "bicubic"])
def test_resizing_matches_pillow(fed, photo, size, name):
    tensor = fed("photo.png", [1, 3, size[1], size[0]], "--filter", name)
    assert_shows(tensor, photo.resize(size, Image.Resampling[name.upper()]), worst=1, mean=0.05)


def test_cropping_matches_torchvision(fed, photo):
    # Resize(64), then CenterCrop(56).
    expected = photo.resize((96, 64), Image.Resampling.BILINEAR).crop((20, 4, 76, 60))
    assert_shows(fed("photo.png", [1, 3, 56, 56], "--crop", 0.875), expected, worst=1, mean=0.05)


@pytest.mark.parametrize(
    ("declared", "options", "shape"),
    [
        (FREE, [], (1, 3, 100, 150)),
        (FREE, ["--size", "64x48"], (1, 3, 48, 64)),
        (FREE, ["--size", "32"], (1, 3, 32, 32)),
        ([1, 3, 32, "width"], [], (1, 3, 32, 48)),
        ([None] * 4, [], (1, 3, 100, 150)),
        (["batch", 28, 28], [], (1, 28, 28)),
        ([3, 8, 9], [], (3, 8, 9)),
        (["n", "h", "w", 3], ["--size", "9x8"], (1, 8, 9, 3)),
    ],
)
def test_free_dimensions_follow_the_picture_or_the_size(fed, photo, declared, options, shape):
    assert fed("photo.png", declared, *options).shape == shape


def test_grey_bytes_channels_last_and_batches(fed, photo):
    assert_shows(fed("photo.png", [1, 1, 100, 150]), photo.convert("L"))
    batch = fed("photo.png", [2, 100, 150, 3], dtype=np.uint8)
    np.testing.assert_array_equal(batch, np.stack([photo, photo]), strict=True)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--normalize", "imagenet"], lambda x: (x - MEAN) / STD),
        (["--normalize", "imagenet", "--bgr"], lambda x: ((x - MEAN) / STD)[..., ::-1]),
        (["--mean", "[0.485, 0.456, 0.406]", "--std", "0.5"], lambda x: (x - MEAN) / 0.5),
        (["--input-range", "-1..1"], lambda x: 2 * x - 1),
        (
            ["--input-range", "0..255", "--bgr", "--mean", "104,117,123"],
            lambda x: 255 * x[..., ::-1] - [104, 117, 123],
        ),
    ],
)
def test_values_are_normalised_as_asked(fed, photo, options, expected):
    tensor = fed("photo.png", FREE, *options)[0].transpose(1, 2, 0)
    np.testing.assert_allclose(tensor, expected(np.asarray(photo) / 255), atol=1e-4)


def test_it_says_what_it_did(cli, models, photo):
    said = cli("run", models.identity([1, 3, 20, 20]), "photo.png").stderr
    assert "photo.png: 150x100 RGB, stretched to 20x20 (bilinear), values 0..1" in said


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "remedy"),
    [
        ([1, 784], np.float32, [], ".npy"),
        ([1, 6, 8, 8], np.float32, [], ".npy"),
        ([1, 3, 8, 8], np.int64, [], ".npy"),
        ([1, 3, 8, 8], np.float32, ["--size", "9"], "dynamic sizes"),
        ([1, 1, 8, 8], np.float32, ["--normalize", "imagenet"], "one number each"),
        ([1, 8, 8, 3], np.uint8, ["--mean", "0.5"], "Leave out"),
    ],
)
def test_a_picture_that_cannot_fit_is_explained(cli, models, photo, shape, dtype, options, remedy):
    assert remedy in cli.fails("run", models.identity(shape, dtype), "photo.png", *options)
