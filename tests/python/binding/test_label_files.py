"""Label files through the library; tests/python/cli has their many forms."""

import pytest

import rushlight
from rushlight.text import load_labels


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_labels_read_alike_however_they_were_saved(tmp_path, encoding, ending):
    content = ending.join(["cat", "café", "", ""]).encode(encoding)
    (tmp_path / "labels.txt").write_bytes(content)
    assert load_labels(content) == load_labels(tmp_path / "labels.txt", 2) == ["cat", "café"]
    with pytest.raises(rushlight.BadInputError, match=r"labels\.txt: it holds 2 labels"):
        load_labels(tmp_path / "labels.txt", 5)
