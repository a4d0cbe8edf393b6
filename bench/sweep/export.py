"""Writes the sweep's files, with PyTorch's answers. Makes only what is missing or out of date."""

import argparse
import warnings
from collections.abc import Sequence

from bench import older
from bench.catalog import ROOT
from bench.export import discard_unless_from
from bench.sweep import files
from bench.sweep.catalog import Entry, add_choices, chosen


def _recipe(entry: Entry) -> str:
    modules = (entry.builder, "bench.sweep.subject", "bench.sweep.files", "bench.saving")
    return "".join((ROOT / f"{module.replace('.', '/')}.py").read_text() for module in modules)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.sweep.export", description=__doc__)
    add_choices(parser)
    arguments = parser.parse_args(argv)
    warnings.simplefilter("ignore")
    for entry in chosen(arguments):
        discard_unless_from(_recipe(entry), entry.folder / "stamp", list(entry.folder.glob("*")))
        missing = [form for form in arguments.formats if not entry.note_path(form).exists()]
        if missing and entry.group == "torchaudio":
            older.call(files.write, entry, missing)
        elif missing:
            files.write(entry, missing)


if __name__ == "__main__":
    main()
