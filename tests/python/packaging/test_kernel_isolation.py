import platform
import subprocess

import pytest


@pytest.mark.skipif(platform.system() != "Linux", reason="reads the symbols of an ELF object")
def test_the_wide_kernels_share_no_code_with_the_baseline(build_dir):
    """The linker could keep a shared inline function's AVX2 copy, which older processors lack."""
    wide = list(build_dir.rglob("isa/avx*/*.cpp.o"))
    assert wide
    command = ["nm", "--defined-only", "--extern-only", "--demangle", "--print-file-name", *wide]
    symbols = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert [line for line in symbols.splitlines() if line.split()[1] in {"T", "W"}] == []
