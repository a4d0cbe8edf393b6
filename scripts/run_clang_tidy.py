"""Runs clang-tidy on the project's files in a CMake build, skipping those that passed unchanged."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ["src", "cli", "bindings", "examples", "tests"]
CLANG_TIDY = "clang-tidy-19"
ARM64_HEADERS = Path("/usr/aarch64-linux-gnu/include")


@dataclass(frozen=True)
class Unit:
    """A file and the compiler's arguments for it, less those that name the input and the output."""

    file: Path
    compiler: str
    flags: list[str]

    @classmethod
    def from_entry(cls, entry: dict[str, str]) -> "Unit":
        compiler, *flags = shlex.split(entry["command"])
        return cls(Path(entry["file"]).resolve(), compiler, flags[: flags.index("-o")])

    @property
    def is_neon(self) -> bool:
        return self.file.stem.startswith("neon")

    def tidy_command(self) -> list[str]:
        # Warnings are the compiler's business, and the NEON kernels are empty for other targets.
        flags = [flag for flag in self.flags if not flag.startswith("-W")]
        if self.is_neon and ARM64_HEADERS.is_dir():
            flags.append("--target=aarch64-linux-gnu")
        return [CLANG_TIDY, "--quiet", str(self.file), "--", "-w", *flags]

    def headers(self) -> list[Path]:
        """The project's headers that the file includes."""
        if self.is_neon:
            return sorted((ROOT / "src").rglob("*.h"))
        command = [self.compiler, *self.flags, "-MM", str(self.file)]
        rule = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        return [Path(name) for name in shlex.split(rule.replace("\\\n", " "))[2:]]

    def fingerprint(self) -> str:
        """Changes whenever clang-tidy's verdict might."""
        configs = [folder / ".clang-tidy" for folder in self.file.parents]
        digest = hashlib.sha256(repr(self.tidy_command()).encode())
        for file in [self.file, *self.headers(), *filter(Path.exists, configs)]:
            digest.update(file.read_bytes())
        return digest.hexdigest()


def load_units(build: Path, under: list[Path]) -> list[Unit]:
    """The largest come first, so that none is left running alone at the end."""
    units = map(Unit.from_entry, json.loads((build / "compile_commands.json").read_text()))
    chosen = [unit for unit in units if any(map(unit.file.is_relative_to, under))]
    return sorted(chosen, key=lambda unit: -unit.file.stat().st_size)


def passes(unit: Unit, cache: Path) -> bool:
    mark = cache / unit.fingerprint()
    if mark.exists():
        return True
    result = subprocess.run(unit.tidy_command(), capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    mark.touch()
    return True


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
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = sum(pool.map(lambda unit: passes(unit, cache), units))
    print(f"clang-tidy: {passed} of {len(units)} files pass")
    return 0 if passed == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
