"""Each mistake gets its cause and its remedy, the right exit code, and harms no file."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from onnx import helper
from PIL import Image

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 99\n"
PAGE = b'\n\n<!DOCTYPE html>\n<html lang="en"><head><title>model</title></head></html>'
NOT_THE_FILE = {
    "missing": (lambda path: None, "no such file", "path"),
    "folder": (Path.mkdir, "folder", "give"),
    "empty": (Path.touch, "empty", "again"),
    "pointer": (lambda path: path.write_bytes(POINTER), "git lfs", "git lfs pull"),
    "page": (lambda path: path.write_bytes(PAGE), "web page", "download"),
}


@pytest.fixture
def model(models):
    np.save("in.npy", np.zeros((1, 3, 8, 8), np.float32))
    return models.convolution([1, 3, 8, 8])


def picture_bytes(kind):
    pixels = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", NOT_THE_FILE)
@pytest.mark.parametrize("role", ["model", "input", "labels"])
def test_a_file_that_is_not_the_file(cli, model, kind, role):
    make, cause, remedy = NOT_THE_FILE[kind]
    make(Path("suspect"))
    arguments = {
        "model": ["suspect", "in.npy"],
        "input": [model, "suspect"],
        "labels": [model, "in.npy", "--labels", "suspect"],
    }
    message = cli.fails("run", *arguments[role]).lower()
    assert message.startswith("rushlight: suspect: ")
    assert cause in message
    assert remedy in message


@pytest.mark.parametrize("command", ["run", "inspect", "bench", "profile"])
def test_a_cut_off_model(cli, model, command):
    Path(model).write_bytes(Path(model).read_bytes()[:500])
    message = cli.fails(command, model)
    assert "cut off" in message
    assert "again" in message


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "npy", "npz"])
def test_a_cut_off_input(cli, model, kind):
    np.savez("in.npz", image=np.load("in.npy"))
    whole = picture_bytes(kind) if kind.isupper() else Path(f"in.{kind}").read_bytes()
    Path("cut").write_bytes(whole[: len(whole) * 3 // 4])
    message = cli.fails("run", model, "cut")
    assert "cut off" in message
    assert "again" in message


@pytest.mark.parametrize("kind", ["WebP", "GIF", "TIFF", "BMP"])
def test_another_kind_of_picture(cli, model, kind):
    Path("photo.jpg").write_bytes(picture_bytes(kind))
    assert f"{kind} picture, which is not supported. Convert" in cli.fails(
        "run", model, "photo.jpg"
    )


@pytest.mark.parametrize("side", [16_000, 60_000])
def test_a_picture_past_the_limit(cli, model, side):
    small = picture_bytes("PNG")
    Path("huge.png").write_bytes(small[:16] + struct.pack(">II", side, side) + small[24:])
    assert "limit" in cli.fails("run", model, "huge.png")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["imgae=in.npy"], ['no input named "imgae"', '"image"']),
        ([], ['"image" (float32 [1,3,8,8])', "NAME=FILE"]),
        (["in.npy", "in.npy"], ["1 input", "-o"]),
        (["image=in.npy", "image=in.npy"], ["twice"]),
        (["last.npy"], ["[1,8,8,3]", "[1,3,8,8]", "transpose"]),
        (["double.npy"], ['"image"', "float64", "float32"]),
        (["others.npz"], ['"p", "q"', '"image"']),
    ],
)
def test_a_wrong_input_name_shape_or_type(cli, model, arguments, words):
    np.save("last.npy", np.zeros((1, 8, 8, 3), np.float32))
    np.save("double.npy", np.zeros((1, 3, 8, 8)))
    np.savez("others.npz", p=0, q=0)
    message = cli.fails("run", model, *arguments, "-o", "out.npy")
    assert [word for word in words if word not in message] == []


def test_all_unsupported_operators_are_listed_at_once(cli, models):
    nodes = [
        helper.make_node("Frobnicate", ["x"], ["t"], domain="com.example"),
        helper.make_node("Twiddle", ["t"], ["y"], domain="com.example"),
    ]
    model = models.build(nodes, [("x", np.float32, [1])], [("y", np.float32, [1])])
    message = cli.fails("inspect", model)
    assert "Frobnicate" in message
    assert "Twiddle" in message


@pytest.mark.parametrize(
    ("destination", "cause"),
    [
        ("in.npy", "would overwrite the input"),
        ("./link.npy", "would overwrite the input"),
        ("nowhere/out.npy", "Create it first"),
        ("folder.npy", "this is a folder"),
    ],
)
def test_a_bad_destination(cli, model, destination, cause):
    Path("link.npy").symlink_to("in.npy")
    Path("folder.npy").mkdir()
    assert cause in cli.fails("run", model, "in.npy", "-o", destination)


def test_a_made_up_input_past_the_limit(cli, models):
    assert "limit" in cli.fails("bench", models.convolution(), "--shape", "1,3,50000,50000")


def test_a_trace_never_replaces_a_weight_file(cli, model):
    assert "End its name in .json" in cli.fails("profile", model, "-o", "m.onnx.data", code=2)


def test_a_trace_never_replaces_the_model(cli, model):
    assert "would overwrite" in cli.fails("profile", model, "--trace", model)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "no command"),
        ("m.onnx", '"m.onnx" is not a command'),
        ("run", "MODEL"),
        ("run m.onnx --frob", "--frob"),
        ("run m.onnx -o out.txt", ".png, .jpg, .wav, .npy or .npz"),
        ("run m.onnx --size 3x", "WIDTHxHEIGHT"),
        ("run m.onnx --size 99999x99999", "at most"),
        ("run m.onnx --std 0", "above 0"),
        ("run m.onnx --mean 0,5", "one for each channel"),
        ("run m.onnx --mean 0.5 0.4 0.4", "Join"),
        ("run m.onnx --mean nan", "one for each channel"),
        ("run m.onnx --normalize imagenet --mean 1", "excludes"),
        ("run m.onnx --output-range 1..0", "LOW..HIGH"),
        ("run m.onnx --crop 224", "0.875"),
        ("bench m.onnx --runs 0", "from 1"),
        ("bench m.onnx --threads 65", "to 64"),
        ("inspect m.onnx --shape 1,-3", "1,3,224,224"),
    ],
)
def test_a_wrong_command_line_exits_with_2(cli, arguments, words):
    assert words in cli.fails(*arguments.split(), code=2)
