"""Where the models come from, and what it means to agree on them."""

import inspect
import os
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from bench.accuracy import TOLERANCE, relative_error
from bench.catalog import MODEL_DIR
from bench.export import fingerprint, making

FOLDER_VARIABLE = "RUSH_TEST_MODELS"
# ONNX Runtime's waveform from Piper moves by 2e-4 when its optimisations are turned off, and its
# masks from Mask R-CNN are 1e-4 from PyTorch's.
ILL_CONDITIONED_TOLERANCE = 1e-3


def from_hub(repository, name):
    try:
        return Path(hf_hub_download(repository, name))
    except (HfHubHTTPError, LocalEntryNotFoundError):
        pytest.skip(f"{name} of {repository} cannot be downloaded")


def from_folder(name):
    folder = os.environ.get(FOLDER_VARIABLE)
    if not folder or not Path(folder, name).exists():
        pytest.skip(f"{name} is absent: name its folder in {FOLDER_VARIABLE}")
    return Path(folder, name)


def cached(name, write):
    """Returns a file that `write(path)` made, anew if the module of `write` has changed since."""
    module = inspect.getmodule(write)
    version = fingerprint(inspect.getsource(module))[:8]
    path = MODEL_DIR / "tests" / f"{module.__name__}.{version}" / name
    if not path.exists():
        with making(path) as draft:
            write(draft)
    return path


def onnx_runtime(path):
    """Returns a function from inputs by name to a list of outputs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Without VNNI, its faster 8-bit products saturate.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(path, options)
    return lambda feeds: session.run(None, feeds)


def assert_agree(outputs, expected, tolerance=TOLERANCE):
    """Integers must be equal, and the rest within a share of each output's largest magnitude."""
    assert [(o.shape, o.dtype) for o in outputs] == [(e.shape, e.dtype) for e in expected]
    for index, (output, answer) in enumerate(zip(outputs, expected, strict=True)):
        if answer.dtype.kind == "f":
            assert relative_error([output], [answer]) <= tolerance, f"output {index}"
        else:
            np.testing.assert_array_equal(output, answer)
