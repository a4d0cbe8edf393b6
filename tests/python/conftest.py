"""Points the tests at a CMake build folder: RUSH_BUILD_DIR, or else the one that `make` uses."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[2]
BUILD_DIR = ROOT / os.environ.get("RUSH_BUILD_DIR", "build/release")

sys.path.insert(0, str(BUILD_DIR / "python"))

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def source_dir():
    return ROOT


@pytest.fixture(scope="session")
def build_dir():
    return BUILD_DIR


@pytest.fixture(scope="session")
def rushlight_command():
    """The path of the built `rushlight` command."""
    command = BUILD_DIR / "bin" / ("rushlight.exe" if os.name == "nt" else "rushlight")
    if not command.is_file():
        pytest.fail(f"{command} is not built: run `make test`, or set RUSH_BUILD_DIR.")
    return command
