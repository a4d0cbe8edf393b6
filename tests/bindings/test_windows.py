"""The DLL and the command as they are installed, under Wine."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest


@pytest.fixture(scope="module")
def sdk(build):
    return build / "windows-mingw/sdk"


@pytest.fixture
def command(sdk, tmp_path):
    def run(*arguments):
        program = ["wine", sdk / "bin/rushlight.exe", *arguments]
        return subprocess.run(program, cwd=tmp_path, capture_output=True, timeout=120)

    return run


def test_a_c_program_gets_the_same_answers_and_errors(sdk, shared, tmp_path):
    source, program = Path(__file__).with_name("same_answer.c"), tmp_path / "same_answer.exe"
    flags = [f"-I{sdk}/include", f"-L{sdk}/lib", "-lrushlight", "-o", program]
    subprocess.run(["x86_64-w64-mingw32-gcc-posix", source, *flags], check=True)
    shutil.copy(sdk / "bin/rushlight.dll", tmp_path)
    result = subprocess.run(["wine", program], cwd=shared, capture_output=True, encoding="utf-8")
    assert re.fullmatch(r"[1-9]\d+ passed, 0 failed\n", result.stdout)


def test_the_dll_exports_the_c_abi_and_needs_only_windows(sdk):
    dump = ["x86_64-w64-mingw32-objdump", "-p", sdk / "bin/rushlight.dll"]
    headers = subprocess.check_output(dump, text=True)
    # The agent is a library of its own.
    parts = [path for path in sdk.glob("include/rushlight/*.h") if path.name != "agent.h"]
    declared = "".join(path.read_text() for path in parts)
    exported = re.findall(r"^\t\[ *\d+\] (\S+)$", headers, re.MULTILINE)
    assert set(exported) == set(re.findall(r"RUSH_API [^(;\n]*?(rush_\w+)\(", declared))
    needed = set(re.findall(r"DLL Name: (\S+)", headers))
    assert needed <= {"ADVAPI32.dll", "KERNEL32.dll", "msvcrt.dll"}


def test_the_command_reads_and_writes_unicode_paths(command, shared, tmp_path):
    shutil.copy(shared / "net.pt2", tmp_path / "モデル 🐈.pt2")
    shutil.copy(shared / "input.npy", tmp_path / "入力.npy")
    for _ in range(2):  # The second run replaces the first one's file.
        result = command("run", "モデル 🐈.pt2", "入力.npy", "-o", "答え 🐈.npy")
        assert result.returncode == 0, result.stderr
    scores = np.load(tmp_path / "答え 🐈.npy")
    np.testing.assert_allclose(scores, np.load(shared / "expected.npy"), rtol=0, atol=1e-5)
    assert len(list(tmp_path.iterdir())) == 3


def test_a_model_its_weights_and_its_cache_may_lie_on_a_share(command, shared, tmp_path):
    share = Path(os.environ["WINEPREFIX"]) / "dosdevices/unc/server/share"
    shutil.rmtree(share, ignore_errors=True)
    share.mkdir(parents=True)
    for name in ("net_external.onnx", "net_external.onnx.data", "input.npy"):
        shutil.copy(shared / name, share)
    model, image, scores, cache = (
        rf"\\server\share\{name}" for name in ("net_external.onnx", "input.npy", "y.npy", "cache")
    )
    for _ in range(2):
        result = command("run", model, image, "-o", scores, "--cache", cache)
        assert result.returncode == 0, result.stderr
    expected = np.load(shared / "expected.npy")
    np.testing.assert_allclose(np.load(share / "y.npy"), expected, rtol=0, atol=1e-5)
    assert (share / "cache").is_dir()


def test_the_command_names_a_missing_file_in_utf8(command):
    result = command("inspect", "無い 🐈.onnx")
    assert result.returncode == 1
    assert "無い 🐈.onnx: there is no such file" in result.stderr.decode()


def test_an_extra_file_is_printed_byte_for_byte(command, shared, tmp_path):
    shutil.copy(shared / "module.pt", tmp_path)
    result = command("inspect", "module.pt", "--extra-file", "labels.txt")
    assert result.stdout == "cat\n猫\n".encode()


def test_a_replaced_model_does_not_get_the_cached_weights(command, tmp_path):
    random = np.random.default_rng(0)
    x, weights = random.random((1, 200), np.float32), random.random((200, 200), np.float32)

    def save(matrix):
        model = onnx.parser.parse_model(
            '<ir_version: 8, opset_import: ["": 17]>'
            "g (float[1, 200] x) => (float[1, 200] y) { y = MatMul(x, w) }"
        )
        model.graph.initializer.append(onnx.numpy_helper.from_array(matrix, "w"))
        onnx.save(model, tmp_path / "net.onnx")

    def product():
        flags = ["-o", "y.npy", "--cache", "キャッシュ", "--json"]
        json.loads(command("run", "net.onnx", "x.npy", *flags).stdout)
        return np.load(tmp_path / "y.npy")

    np.save(tmp_path / "x.npy", x)
    save(weights)
    time.sleep(2.1)  # Only then is the file known by its times.
    for _ in range(2):
        np.testing.assert_allclose(product(), x @ weights, rtol=1e-5)
    assert any((tmp_path / "キャッシュ").iterdir())
    save(-weights)
    np.testing.assert_allclose(product(), x @ -weights, rtol=1e-5)
