"""Runs clang-tidy on the project's files in a CMake build, skipping those that passed unchanged."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ["src", "cli", "bindings", "examples", "tests"]
CLANG_TIDY = "clang-tidy-22"
CONFIG = ROOT / ".clang-tidy"
ARM64_HEADERS = Path("/usr/aarch64-linux-gnu/include")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """A file and the compiler's arguments for it, less those that name the input and the output."""

    file: Path
    flags: tuple[str, ...]

    @classmethod
    def from_entry(cls, entry: dict[str, str]) -> "Unit":
        _, *flags = shlex.split(entry["command"])
        return cls(Path(entry["file"]).resolve(), tuple(flags[: flags.index("-o")]))

    @property
    def is_neon(self) -> bool:
        return self.file.parent.name.startswith("neon")

    @property
    def folder(self) -> tuple[str, ...]:
        """The folder within which private names are unique, as cmake/Compiler.cmake has it."""
        parts = self.file.relative_to(ROOT).parts
        if parts[:3] == ("src", "formats", "torch"):
            return parts[:-1]
        return parts[:2] if parts[0] == "src" else parts[:1]

    def tidy_flags(self) -> tuple[str, ...]:
        # Warnings are the compiler's business, and the NEON kernels are empty for other targets.
        flags = [flag for flag in self.flags if not flag.startswith("-W")]
        if self.is_neon and ARM64_HEADERS.is_dir():
            flags += ["--target=aarch64-linux-gnu", "-march=armv8.2-a+dotprod+i8mm+fp16"]
        return ("-w", *flags)

    def sources(self) -> set[Path]:
        """The file, and the project's headers that it may include, under whatever condition."""
        folders = [Path(flag[2:]) for flag in self.flags if flag.startswith("-I")]
        found = {self.file}
        unread = [self.file]
        while unread:
            file = unread.pop()
            names = INCLUDE.findall(file.read_text())
            candidates = {folder / name for folder in [file.parent, *folders] for name in names}
            headers = {path.resolve() for path in candidates if path.is_file()} - found
            found |= headers
            unread += headers
        return found

    def fingerprint(self) -> str:
        """Changes whenever clang-tidy's verdict might."""
        digest = hashlib.sha256(repr((CLANG_TIDY, self.file, self.tidy_flags())).encode())
        for file in [CONFIG, *sorted(self.sources())]:
            digest.update(file.read_bytes())
        return digest.hexdigest()


def load_units(build: Path, under: list[Path]) -> list[Unit]:
    units = map(Unit.from_entry, json.loads((build / "compile_commands.json").read_text()))
    return [unit for unit in units if any(map(unit.file.is_relative_to, under))]


def batches(units: Iterable[Unit]) -> list[list[Unit]]:
    """Files to read as one, since the standard headers take longer than any file of ours.

    The largest come first, so that none is left running alone at the end.
    """
    groups = defaultdict(list)
    for unit in units:
        groups[unit.folder, unit.tidy_flags()].append(unit)
    return sorted(groups.values(), key=len, reverse=True)


def failures(batch: list[Unit]) -> list[Unit]:
    """Prints what clang-tidy finds, and returns the files that have not been cleared."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{unit.file}"  // NOLINT\n' for unit in batch)
        joined.flush()
        file = joined.name if len(batch) > 1 else batch[0].file
        command = [CLANG_TIDY, "--quiet", f"--config-file={CONFIG}", str(file), "--"]
        result = subprocess.run(
            [*command, *batch[0].tidy_flags()], capture_output=True, text=True, check=False
        )
    if result.returncode == 0:
        return []
    if len(batch) > 1 and "[clang-diagnostic-error]" in result.stdout:  # names may have clashed
        return [failed for unit in batch for failed in failures([unit])]
    print(result.stdout or result.stderr, end="", flush=True)
    return batch


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured CMake build folder")
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders; by default, all")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    under = [path.resolve() for path in arguments.paths] or [ROOT / name for name in FOLDERS]
    units = load_units(arguments.build, under)
    if not units:
        parser.error(f"{arguments.build} compiles none of those files")
    cache = arguments.build / "clang-tidy-passed"
    cache.mkdir(exist_ok=True)
    marks = {unit: cache / unit.fingerprint() for unit in units}
    unchecked = [unit for unit, mark in marks.items() if not mark.exists()]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failed = {unit for batch in pool.map(failures, batches(unchecked)) for unit in batch}
    for unit in set(unchecked) - failed:
        marks[unit].touch()
    print(f"clang-tidy: {len(units) - len(failed)} of {len(units)} files pass")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
