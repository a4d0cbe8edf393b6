"""Weights in files beside the model."""

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_models import make_model, normal

import rushlight

X = {"x": normal(1, 2, 4, 4)}


def relocate(path, **entries):
    model = onnx.load(path, load_external_data=False)
    for entry in model.graph.initializer[0].external_data:
        entry.value = entries.get(entry.key, entry.value)
    path.write_bytes(model.SerializeToString())


def assert_doubles(model):
    np.testing.assert_array_equal(model(X["x"]), 2 * X["x"])


@pytest.fixture
def split_model(tmp_path):
    path = tmp_path / "folder" / "model.onnx"
    path.parent.mkdir()
    model = make_model([helper.make_node("Add", ["x", "w"], ["y"])], X, {"w": X["x"]})
    onnx.save(model, path, save_as_external_data=True, location="weights.data", size_threshold=0)
    return path


def test_weights_beside_the_model_are_read(split_model):
    assert_doubles(rushlight.load(split_model))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("version https://git-lfs.github.com/spec/v1", "Git LFS pointer"), ("<html>", "web page")],
)
def test_a_failed_download_is_not_read_as_weights(split_model, text, cause):
    split_model.with_name("weights.data").write_text(text + " " * 1000)
    with pytest.raises(rushlight.NotAModelError, match=f"weights.data.*{cause}"):
        rushlight.load(split_model)


def test_a_weight_file_that_is_out_of_reach_is_named(split_model):
    weights = split_model.with_name("weights.data")
    with pytest.raises(rushlight.NotFoundError, match="Load the model by its path"):
        rushlight.load(split_model.read_bytes())
    weights.write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(rushlight.DamagedError, match=r'"weights\.data" is cut off'):
        rushlight.load(split_model)
    weights.unlink()
    with pytest.raises(rushlight.NotFoundError, match=r'"weights\.data" cannot be opened'):
        rushlight.load(split_model)


@pytest.mark.parametrize(
    "location",
    [
        "../outside.data",
        "inner/../../outside.data",
        "{root}/outside.data",
        "..\\outside.data",
        "\\outside.data",
        "C:outside.data",
        "./C:\\outside.data",
        "weights.data\0.other",
        "",
    ],
)
def test_weights_outside_the_models_folder_are_neither_read_nor_asked_for(
    split_model, tmp_path, location
):
    (tmp_path / "outside.data").write_bytes(X["x"].tobytes())
    relocate(split_model, location=location.format(root=tmp_path))
    with pytest.raises(rushlight.DamagedError, match="not inside the model's folder"):
        rushlight.load(split_model)
    with pytest.raises(rushlight.DamagedError, match="not inside the model's folder"):
        rushlight.load(split_model.read_bytes(), weights=lambda *asked: pytest.fail(str(asked)))


@pytest.mark.parametrize(
    ("link", "location"), [("weights.data", "link"), ("", "link/weights.data")]
)
def test_a_link_out_of_the_folder_is_not_followed(split_model, tmp_path, link, location):
    outside = tmp_path / "folder2"
    outside.mkdir()
    split_model.with_name("weights.data").rename(outside / "weights.data")
    split_model.with_name("link").symlink_to(outside / link)
    relocate(split_model, location=location)
    with pytest.raises(rushlight.NotFoundError, match="leads out of the model's folder"):
        rushlight.load(split_model)


def test_a_cache_that_links_the_model_and_its_weights_to_blobs_works(split_model, tmp_path):
    (tmp_path / "blobs").mkdir()
    for number, path in enumerate(list(split_model.parent.iterdir())):
        path.rename(tmp_path / "blobs" / str(number))
        path.symlink_to(f"../blobs/{number}")
    assert_doubles(rushlight.load(split_model))


def test_a_subfolder_may_be_spelt_as_on_windows(split_model, monkeypatch):
    monkeypatch.chdir(split_model.parent)
    split_model.with_name("inner").mkdir()
    split_model.with_name("weights.data").rename("inner/weights.data")
    relocate(split_model, location=".\\inner\\weights.data")
    assert_doubles(rushlight.load(split_model.name))


def test_weights_may_lie_past_four_gigabytes(split_model):
    offset = 2**32 + 3
    with split_model.with_name("weights.data").open("wb") as file:
        file.seek(offset)
        file.write(X["x"].tobytes())
    relocate(split_model, offset=str(offset))
    assert_doubles(rushlight.load(split_model))
    split_model.with_name("weights.data").unlink()


def test_a_model_in_memory_asks_for_its_weights(split_model):
    relocate(split_model, location="./inner/../weights.data", offset=str(2**40))
    asked = []

    def weights(*request):
        asked.append(request)
        return X["x"].tobytes()

    assert_doubles(rushlight.load(split_model.read_bytes(), weights=weights))
    assert asked == [("weights.data", 2**40, X["x"].nbytes)]
