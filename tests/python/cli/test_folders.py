"""A folder of inputs."""

import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def photos(cli):
    Path("in/more").mkdir(parents=True)
    for level, name in enumerate(["a.png", "b.jpg", "b.png", "more/c.png"], 1):
        Image.new("RGB", (4, 4), (50 * level,) * 3).save(f"in/{name}")
    Path("in/notes.md").write_text("not an input")


def test_each_file_gets_its_own_result(cli, models, photos):
    result = cli("run", models.identity([1, 3, 4, 4]), "in/", "-o", "out/{}.npy")
    written = {
        path.as_posix(): round(255 * np.load(path).mean()) for path in Path("out").rglob("*.npy")
    }
    assert written == {
        "out/a.npy": 50,
        "out/b.jpg.npy": 100,
        "out/b.png.npy": 150,
        "out/more/c.npy": 200,
    }
    assert "4 of 4 files done" in result.stdout
    assert "notes.md" in result.stderr


def test_it_goes_on_past_bad_files_and_says_which(cli, models, photos):
    Path("in/0.jpg").write_bytes(b"")
    Path("in/b.png").write_bytes(Path("in/a.png").read_bytes()[:40])
    np.save("in/b2.npy", np.zeros(3, np.float32))
    files = cli.json("run", models.identity([1, 3, 4, 4]), "x=in", code=1)["files"]
    errors = {file["path"]: file["error"] for file in files if file["result"] is None}
    assert list(errors) == ["in/0.jpg", "in/b.png", "in/b2.npy"]
    assert all(error.startswith(path) for path, error in errors.items())
    assert files[-1]["result"]["outputs"][0]["max"] == pytest.approx(200 / 255)
    assert (
        "failed: in/b.png\nfailed: in/b2.npy\n3 of 6 files done"
        in cli("run", "m.onnx", "in", code=1).stdout
    )


def test_other_inputs_keep_their_places(cli, models):
    Path("in").mkdir()
    np.save("in/one.npy", np.full((1, 3), 5, np.float32))
    np.save("b.npy", np.ones((1, 3), np.float32))
    cli("run", models.difference_and_sum(), "in", "b.npy", "-o", "{}.npy")
    assert np.load("one.npy").tolist() == [[4, 4, 4]]


def test_nothing_is_overwritten(cli, models, photos):
    model = models.identity([1, 3, 4, 4])
    assert "Put {} for its name" in cli.fails("run", model, "in", "-o", "out.png", code=2)
    assert "would overwrite the input" in cli.fails("run", model, "in", "-o", "in/{}.png")


def test_a_terminal_shows_a_bar(cli, models, photos):
    ours, theirs = pty.openpty()
    subprocess.run(
        [cli.program, "run", models.identity([1, 3, 4, 4]), "in"], stderr=theirs, check=True
    )
    assert f"\r[{'#' * 24}] files: 4 of 4".encode() in os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
