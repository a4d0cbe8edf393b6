import pytest

from scripts.check_layers import violations

HEADERS = [
    "include/rushlight/rushlight.h",
    "src/base/error.h",
    "src/kernels/gemm.h",
    "src/graph/graph.h",
    "src/runtime/model.h",
    "tests/support/random.h",
]


def check(root, file, text):
    for name, content in {**dict.fromkeys(HEADERS, ""), file: text}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return violations(root)


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("src/base/error.cpp", '"base/error.h"'),
        ("src/formats/onnx/reader.cpp", '"base/error.h"'),
        ("src/api/model.cpp", '"rushlight/rushlight.h"'),
        ("cli/main.cpp", "<rushlight/rushlight.h>"),
        ("src/base/error.cpp", "<fmt/core.h>"),
    ],
)
def test_a_folder_may_include_what_lies_beneath_it(file, header, tmp_path):
    assert check(tmp_path, file, f"#include {header}\n") == []


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("src/kernels/gemm.cpp", '"graph/graph.h"'),
        ("src/kernels/gemm.cpp", '"../graph/graph.h"'),
        ("src/formats/onnx/reader.cpp", "<runtime/model.h>"),
        ("src/runtime/model.cpp", '"rushlight/rushlight.h"'),
        ("src/api/model.cpp", '"support/random.h"'),
        ("cli/main.cpp", '"base/error.h"'),
    ],
)
def test_any_other_include_is_reported_with_its_line(file, header, tmp_path):
    (message,) = check(tmp_path, file, f"// First line.\n#  include {header}\n")
    assert message.startswith(f"{file}:2: includes ")


def test_a_new_folder_must_join_the_table(tmp_path):
    (message,) = check(tmp_path, "src/misc/helpers.h", "")
    assert "is in no layer" in message
