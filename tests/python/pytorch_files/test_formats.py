"""The committed files of each format give eager PyTorch's answers."""

import json
import re
import subprocess
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from archives import FILES, on_device, unzipped, zipped

import rushlight

ANSWERS = sorted(FILES.glob("*.npz"))
MODELS = [file.name for a in ANSWERS for file in sorted(FILES.glob(f"{a.stem}.*.pt*"))]


def entries_of(name):
    return unzipped((FILES / name).read_bytes())


def assert_answers(source, network, **options):
    model = rushlight.load(source, **options)
    with np.load(FILES / f"{network}.npz") as answers:
        for call in range(sum(name.startswith("input") for name in answers)):
            result = model(answers[f"input_{call}"])
            outputs = result if isinstance(result, tuple) else [result]
            assert len(outputs) == sum(name.startswith(f"output_{call}_") for name in answers)
            for i, output in enumerate(outputs):
                expected = answers[f"output_{call}_{i}"]
                np.testing.assert_allclose(output, expected, rtol=1e-5, atol=1e-5, strict=True)


def test_every_format_is_among_the_files():
    forms = {name.split(".")[1] for name in MODELS}
    assert forms == {"traced", "scripted", "frozen", "mobile", "lite", "exported", "gpu"}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_eager_pytorchs_answers_and_no_warning(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_answers(FILES / name, name.split(".")[0])


@pytest.mark.parametrize("name", ["classifier.lite.ptl", "classifier.exported.pt2"])
def test_the_format_is_told_by_content(name, tmp_path):
    data = (FILES / name).read_bytes()
    (tmp_path / "model.onnx").write_bytes(data)
    assert_answers(tmp_path / "model.onnx", "classifier")
    assert_answers(data, "classifier")


@pytest.mark.parametrize("device", ["cuda:3", "mps", "xpu:0"])
def test_a_model_loads_wherever_it_was_saved(device):
    entries = on_device(entries_of("classifier.frozen.pt"), device)
    assert device.encode() in entries["constants.pkl"]
    assert_answers(zipped(entries), "classifier")


def from_macos(entries):
    files = {"net/": "", "net/code/": "", "net/.DS_Store": "x", "__MACOSX/net/._data.pkl": "x"}
    files |= {f"net/{name}": content for name, content in sorted(entries.items())}
    return zipped(files | {"net/code/.___torch__.py": b"\0\5"}, "", zipfile.ZIP_DEFLATED)


def without_checksums(entries):
    data = zipped(entries)
    # In each record of the directory, the checksum is at byte 16.
    return re.sub(rb"(PK\x01\x02.{12}).{4}", lambda found: found[1] + bytes(4), data, flags=re.S)


REPACKERS = {
    "macOS": from_macos,
    "Windows": lambda entries: zipped({n.replace("/", "\\"): c for n, c in entries.items()}, "a\\"),
    "no folder": lambda entries: zipped(entries, ""),
    "two folders": lambda entries: zipped(entries, "downloads/modèle/", zipfile.ZIP_STORED),
    "no checksums": without_checksums,
    "no debug records": lambda entries: zipped(
        {name: content for name, content in entries.items() if "debug" not in name}
    ),
}


@pytest.mark.parametrize("repacker", REPACKERS)
@pytest.mark.parametrize("name", ["classifier.traced.pt", "classifier.exported.pt2"])
def test_a_model_that_was_packed_again(name, repacker):
    assert_answers(REPACKERS[repacker](entries_of(name)), "classifier")


def test_a_big_endian_model():
    entries = entries_of("shared_weights.traced.pt") | {"byteorder": b"big"}
    for name in entries:
        if name.startswith("data/"):
            entries[name] = np.frombuffer(entries[name], np.uint32).byteswap().tobytes()
    assert_answers(zipped(entries), "shared_weights")


@pytest.mark.parametrize("name", ["accumulator.scripted.pt", "accumulator.lite.ptl"])
def test_methods_share_a_state_and_take_nested_values(name):
    model = rushlight.load(FILES / name)
    x = np.float32([1, 2, 3])
    model(x)
    np.testing.assert_array_equal(model(x, scale=3.0), 2 * x)
    sums, summary = model.call("summarise", {"one": [x], "two": [x, x]})
    assert {key: total.tolist() for key, total in sums.items()} == {
        "one": [1, 2, 3],
        "two": [2, 4, 6],
    }
    assert (summary.total.tolist(), summary.calls) == ([4, 8, 12], 2)
    model.call("reset")
    np.testing.assert_array_equal(model(x), x)
    assert model.extra_files == {"labels.txt": b"cat\ndog\n", "folder/bytes": b"\0\xff"}


def test_attributes_of_every_kind():
    model = rushlight.load(FILES / "attributes.pt")
    ints = [0, 255, 256, 65536, -1, 2**31, -(2**63), 2**63 - 1]
    collections = (ints, [0.1, -np.inf], [True, False], {"né": ["a", ""], "": ["b"]}, {3: 0.5}, [])
    assert model.call("plain") == (collections, None, True, 7)

    tensors, waves, empty, scalar = model.call("arrays")
    numbers = [0, 1, 100]
    assert [tensor.tolist() for tensor in tensors] == [numbers] * 5 + [[0, 1, 1]] + [numbers] * 3
    assert (waves.tolist(), empty.shape, scalar.tolist()) == ([[[3, -4], [6, 0]]], (0, 2), 2.5)
    clamped = model(np.float32([-9, 0, 9]))
    np.testing.assert_array_equal(clamped, np.float64([-1.5, 0, 2.5]), strict=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("classifier.traced.pt", "TorchScript, version 3"),
        ("classifier_1_3.traced.pt", "TorchScript, version 1"),
        ("arithmetic_1_8.scripted.pt", "TorchScript, version 5"),
        ("accumulator.lite.ptl", "TorchScript for the lite interpreter, version 4"),
    ],
)
def test_the_format_is_named(name, text):
    assert rushlight.load(FILES / name).format == text


def test_a_view_counts_for_its_own_elements(rushlight_command):
    command = [rushlight_command, "inspect", "--json", FILES / "shared_weights.scripted.pt"]
    facts = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    views_of_the_pool, biases, last_filter = 3 * 24 + 6 + 8, 6 + 4 + 2, 2 * 6 * 9
    assert facts["parameters"] == views_of_the_pool + biases + last_filter


@pytest.mark.parametrize(
    ("name", "cause"),
    [("scripted", 'saved in training mode, on which its module "1"'), ("traced", "its batch_norm")],
)
def test_training_mode_gets_a_warning(name, cause):
    with pytest.warns(match=rf"{cause}.*model\.eval\(\)"):
        rushlight.load(FILES / f"training.{name}.pt")


def test_training_mode_that_changes_nothing_gets_none():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        rushlight.load(FILES / "training.harmless.pt")


def line_number(script, text):
    lines = (FILES.parent / script).read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if text in line)


def error_from(model, shape):
    with pytest.raises(rushlight.Error) as caught:
        model(np.zeros(shape, np.float32))
    return str(caught.value)


def error_for(source, shape):
    return error_from(rushlight.load(source), shape)


def test_an_error_in_scripted_code_quotes_the_authors_line():
    text = 'raise ValueError("three numbers, please")'
    place = f"networks.py, line {line_number('networks.py', text)}: {text}"
    model = rushlight.load(FILES / "accumulator.scripted.pt")
    with ThreadPoolExecutor(3) as pool:
        calls = [partial(model.session().call, "forward") for _ in range(3)]
        messages = pool.map(error_from, calls, [2, 4, 5])
    assert all(place in message for message in messages)


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("classifier.traced.pt", "networks.py"),
        ("classifier_1_3.traced.pt", "make_old_files.py"),
        ("classifier_1_8.traced.pt", "make_old_files.py"),
    ],
)
def test_an_error_in_traced_code_names_the_authors_line(name, script):
    place = f"{script}, line {line_number(script, 'pooled = ')}, in forward"
    assert place in error_for(FILES / name, (1, 7, 6, 6))


@pytest.mark.parametrize("release", ["1_3", "1_8"])
def test_old_debug_records_are_read(release):
    text = "quotients = torch.div(x, torch.tensor([2, -2, 3, 3]))"
    place = f"make_old_files.py, line {line_number('make_old_files.py', text)}: {text}"
    assert place in error_for(FILES / f"arithmetic_{release}.scripted.pt", 3)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-40], lambda data: b"\x80\x02K\x01.", lambda data: b""]
)
def test_damaged_debug_records_cost_only_the_line(damage):
    entries = entries_of("accumulator.scripted.pt")
    entries |= {name: damage(data) for name, data in entries.items() if name.endswith("debug_pkl")}
    assert_answers(zipped(entries), "accumulator")
    message = error_for(zipped(entries), 2)
    assert "three numbers, please" in message
    assert "raise ValueError" not in message


def test_the_files_hold_no_folders_of_the_machine_that_made_them():
    for file in FILES.rglob("*.*"):
        data = file.read_bytes()
        text = b"".join(unzipped(data).values()) if zipfile.is_zipfile(file) else data
        assert re.findall(rb"/(?:home|root|tmp|work|Users|opt|usr)/", text) == [], file.name
