"""Takes zip archives apart and puts them together. It also runs on Python 3.7."""

import io
import pickletools
import re
import struct
import zipfile
from pathlib import Path

FILES = Path(__file__).parent / "files"


def unzipped(data):
    """The entries' contents by their names, without the folder that holds them all."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def zipped(entries, folder="archive/", method=None):
    """Unless there is a `method`, only text is deflated, as in PyTorch's files."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            is_text = name.startswith("code/") or name.endswith(".json")
            usual = zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED
            archive.writestr(
                zipfile.ZipInfo(folder + name), content, usual if method is None else method
            )
    return buffer.getvalue()


def pickled_text(text):
    return b"X" + struct.pack("<I", len(text.encode())) + text.encode()


def with_strings(pickle, change):
    """The pickle, with `change` applied to each of its strings."""
    opcodes = list(pickletools.genops(pickle))
    result = b""
    for i, (opcode, argument, start) in enumerate(opcodes):
        end = opcodes[i + 1][2] if i + 1 < len(opcodes) else len(pickle)
        is_string = opcode.name == "BINUNICODE"
        result += pickled_text(change(argument)) if is_string else pickle[start:end]
    return result


def on_device(entries, device):
    """The entries of a TorchScript file, as if its tensors had been saved on `device`."""
    moved = dict(entries)
    for name in ("data.pkl", "constants.pkl"):
        moved[name] = with_strings(entries[name], lambda text: device if text == "cpu" else text)
    return moved


def _without_folders(text):
    text = re.sub(r"(?:/[\w.+-]+)+/site-packages/", "site-packages/", text)
    return re.sub(r"(?<![\w.-])(?:/[\w.+-]+)*/([\w.-]+\.py)", r"\1", text)


def without_paths(data):
    """The archive, with the folders of the machine that made it taken out of its debug records."""
    entries = unzipped(data)
    for name, content in entries.items():
        if name.endswith("debug_pkl") or name.startswith("debug/"):
            entries[name] = with_strings(content, _without_folders)
        elif name.endswith(".json"):
            entries[name] = _without_folders(content.decode()).encode()
    return zipped(entries)
