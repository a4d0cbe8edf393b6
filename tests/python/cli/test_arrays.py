"""Arrays in and out of `rushlight run`, against NumPy."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest

A = np.arange(6, dtype=np.float32).reshape(2, 3)
B = A * A


def assert_comes_back(cli, models, array):
    native = array.dtype.newbyteorder("=")
    cli("run", models.identity(array.shape, native), "in.npy", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), array.astype(native), strict=True)


@pytest.mark.parametrize(
    "dtype", ["?", "u1", "i1", "<u2", ">i2", "<i4", ">u4", ">i8", "<u8", "<f2", ">f4", "<f8"]
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_every_type_and_order_comes_back(cli, models, dtype, order):
    array = np.random.default_rng(0).integers(0, 100, (2, 3, 4)).astype(dtype, order=order)
    np.save("in.npy", array)
    assert_comes_back(cli, models, array)


@pytest.mark.parametrize("shape", [(), (1,), (5,), (0,), (2, 0, 3), (1,) * 30])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_shape_and_version_comes_back(cli, models, shape, version):
    array = np.asarray(np.random.default_rng(0).random(shape), np.float32)
    with Path("in.npy").open("wb") as file:
        np.lib.format.write_array(file, array, (version, 0))
    assert_comes_back(cli, models, array)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}, None]), "Python objects"),
        (np.array([1j]), "complex numbers"),
        (np.array(["2020-01-01"], "M8[D]"), "dates"),
        (np.zeros(2, [("a", "f4")]), "records"),
    ],
)
def test_arrays_that_are_not_numbers_are_explained(cli, models, array, cause):
    np.save("in.npy", array)
    message = cli.fails("run", models.identity([2]), "in.npy")
    assert "in.npy" in message
    assert cause in message


@pytest.mark.parametrize(
    "arguments",
    [
        ["a.npy", "b.npy"],
        ["b=b.npy", "a=a.npy"],
        ["b.npy", "a=a.npy"],
        ["named.npz"],
        ["deflated.npz"],
        ["unnamed.npz"],
        ["finder.npz"],
        ["b=named.npz", "single.npz"],
        ["lr=0.1.bin", "b=b.npy"],
    ],
)
def test_inputs_go_by_position_or_by_name(cli, models, arguments):
    np.save("a.npy", A)
    np.save("b.npy", B)
    np.savez("named.npz", b=B, unused=B, a=A)
    np.savez_compressed("deflated.npz", b=B, a=A)
    np.savez("unnamed.npz", A, B)
    np.savez("single.npz", anything=A)
    Path("lr=0.1.bin").write_bytes(Path("a.npy").read_bytes())
    with zipfile.ZipFile("finder.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("a.npy")
        archive.write("b.npy")
        archive.writestr("__MACOSX/._a.npy", "metadata")

    cli("run", models.difference_and_sum(), *arguments, "-o", "out.npz")

    with np.load("out.npz") as outputs:
        assert outputs.files == ["difference", "/head/sum"]
        np.testing.assert_array_equal(outputs["difference"], A - B)
        np.testing.assert_array_equal(outputs["/head/sum"], A + B)


def test_one_of_several_outputs_can_be_chosen(cli, models):
    np.savez("in.npz", a=A, b=B)
    run = ("run", models.difference_and_sum(), "in.npz", "-o", "out.npy")
    assert "--select" in cli(*run).stderr
    np.testing.assert_array_equal(np.load("out.npy"), A - B)
    for choice in ["/head/sum", "1"]:
        Path("out.npy").unlink()
        cli(*run, "--select", choice)
        np.testing.assert_array_equal(np.load("out.npy"), A + B)
    assert '"difference", "/head/sum"' in cli.fails(*run, "--select", "2")


def test_without_a_file_to_write_each_output_is_summarised(cli, models):
    array = np.arange(12, dtype=np.float32)
    array[:2] = np.nan, np.inf
    np.save("in.npy", array)
    run = ("run", models.identity([12]), "in.npy")
    summary, latency = cli(*run).stdout.splitlines()
    assert summary == '"y" float32 [12]: min 2, max 11, mean 6.5, 1 NaN, 1 infinite'
    assert latency.startswith("latency: ")
    (output,) = cli.json(*run)["outputs"]
    assert (output["mean"], output["nan_count"], output["shape"]) == (6.5, 1, [12])


def test_a_damaged_archive_is_noticed(cli, models):
    buffer = io.BytesIO()
    np.savez(buffer, x=A)
    Path("in.npz").write_bytes(buffer.getvalue().replace(A.tobytes(), B.tobytes()))
    assert "checksum" in cli.fails("run", models.identity([2, 3]), "in.npz")


def test_writing_through_a_link_keeps_the_link_and_the_permissions(cli, models):
    np.save("in.npy", A)
    for suffix in [".npy", ".png"]:
        real, link = Path("real" + suffix), Path("link" + suffix)
        real.touch(0o600)
        link.symlink_to(real)
        cli("run", models.identity([2, 3]), "in.npy", "-o", link)
        assert link.is_symlink()
        assert real.stat().st_size > 0
        assert real.stat().st_mode & 0o777 == 0o600
