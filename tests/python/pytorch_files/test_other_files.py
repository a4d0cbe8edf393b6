"""What people hand over in a model's place is recognised, and they are shown what to do."""

import ast
import io
import pickle
import struct
import zipfile

import numpy as np
import pytest
from archives import FILES, unzipped, zipped

import rushlight
from rushlight import NotAModelError, UnsupportedError

EXPORT = 'rushlight.export(model, example_inputs, "model.pt2")'
LOAD = 'torch.load(path, map_location="cpu"'

# A version, a description, and an ML program in field 502.
CORE_ML = b"\x08\x07" + b"\x12\x03\x0a\x01x" + b"\xb2\x1f\x02\x08\x01"


def committed(name):
    return (FILES / f"other.{name}").read_bytes()


def safetensors(header_size):
    header = b'{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}'.ljust(header_size)
    return struct.pack("<Q", header_size) + header + bytes(4)


def flatbuffer(identifier):
    return struct.pack("<I", 28) + identifier + bytes(40)


def arrays():
    buffer = io.BytesIO()
    np.savez(buffer, x=np.zeros(2))
    return buffer.getvalue()


def compiled_package():
    entries = unzipped((FILES / "gate.exported.pt2").read_bytes())
    kept = {name: entries[name] for name in entries if not name.startswith(("models/", "data/"))}
    return zipped(kept | {"data/aotinductor/model/kernels.wrapper.so": b"\x7fELF"})


# The file, the error, what the file is said to be, and the advice.
CASES = {
    "state dict": (committed("state_dict.pt"), NotAModelError, "a state dict", LOAD + "))", EXPORT),
    "legacy": (committed("state_dict_legacy.pt"), NotAModelError, "a state dict", EXPORT),
    "checkpoint": (committed("checkpoint.pt"), NotAModelError, "checkpoint", ')["net"])', EXPORT),
    "tensor": (committed("tensor.pt"), NotAModelError, "data that torch.save wrote", EXPORT),
    "module": (committed("module.pt"), NotAModelError, "whole module", "weights_only", EXPORT),
    "lightning": (committed("lightning.ckpt"), NotAModelError, "Lightning", "load_from_", EXPORT),
    "ultralytics": (committed("ultralytics.pt"), NotAModelError, "Ultralytics", '"torchscript"'),
    "package": (committed("package.pt"), UnsupportedError, "torch.package", EXPORT),
    "early": (committed("early.pt"), UnsupportedError, "before PyTorch 1.3", "torch.jit.load"),
    "flatbuffer": (committed("flatbuffer.ptl"), UnsupportedError, "Mobile flatbuffer", EXPORT),
    "compiled": (compiled_package(), UnsupportedError, "AOTInductor", EXPORT),
    "executorch": (flatbuffer(b"ET12"), UnsupportedError, "ExecuTorch", EXPORT),
    "tflite": (flatbuffer(b"TFL3"), UnsupportedError, "TensorFlow Lite", EXPORT),
    "safetensors": (safetensors(56), NotAModelError, "safetensors", "load_file", EXPORT),
    "safetensors that begin as a pickle": (safetensors(0x280), NotAModelError, "safetensors"),
    "mlmodel": (CORE_ML, UnsupportedError, "Core ML", EXPORT),
    "zipped mlpackage": (
        zipped({"Manifest.json": "{}", "Data/com.apple.CoreML/model.mlmodel": CORE_ML}),
        UnsupportedError,
        "Core ML",
        EXPORT,
    ),
    "pickle": (pickle.dumps({"a": 1}), NotAModelError, "Python pickle", EXPORT),
    "cut-off legacy": (committed("state_dict_legacy.pt")[:200], NotAModelError, "Python pickle"),
    "model in a zip": (
        zipped({"README": "", "net.pt": (FILES / "classifier.frozen.pt").read_bytes()}),
        NotAModelError,
        'zip archive with "net.pt" inside',
        "Unpack",
    ),
    "npz": (arrays(), NotAModelError, "NumPy arrays"),
    "other zip": (zipped({"README": ""}), NotAModelError, "compressed archive"),
    "empty zip": (zipped({}), NotAModelError, "compressed archive"),
}


def message_for(source, error):
    with pytest.raises(error) as caught:
        rushlight.load(source)
    return str(caught.value)


@pytest.mark.parametrize("case", CASES)
def test_a_file_is_told_by_content_and_the_advice_is_python(case, tmp_path):
    data, error, *phrases = CASES[case]
    (tmp_path / "model.onnx").write_bytes(data)
    for source in (data, tmp_path / "model.onnx"):
        message = message_for(source, error)
        assert [phrase for phrase in phrases if phrase not in message] == []
        for line in message.splitlines()[1:]:
            ast.parse(line.strip())


def test_a_checkpoints_key_never_becomes_code():
    entries = unzipped(committed("checkpoint.pt"))
    entries["data.pkl"] = entries["data.pkl"].replace(b"\x03net", b'\x03"]#')
    assert LOAD + ")[key])" in message_for(zipped(entries), NotAModelError)


@pytest.mark.parametrize(
    ("folder", "entry"),
    [("net.mlpackage", "Data/com.apple.CoreML/model.mlmodel"), ("net.mlmodelc", "coremldata.bin")],
)
def test_a_core_ml_folder(tmp_path, folder, entry):
    (tmp_path / folder / entry).parent.mkdir(parents=True)
    (tmp_path / folder / entry).write_bytes(CORE_ML)
    message = message_for(tmp_path / folder, UnsupportedError)
    assert "Core ML" in message
    assert EXPORT in message


def test_a_model_that_was_unzipped(tmp_path):
    with zipfile.ZipFile(FILES / "classifier.frozen.pt") as archive:
        archive.extractall(tmp_path)
    assert "was unzipped" in message_for(tmp_path / "archive", NotAModelError)
