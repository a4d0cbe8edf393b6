"""Models the Arm kernels' inner loops with llvm-mca, and counts their spills. Nothing is run."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench.report import print_heading, print_row

_SOURCES = Path(__file__).resolve().parent.parent / "src"
_LLVM = 22
_TRIPS = 200
_MULTIPLY = re.compile(r"(fmla|[su]dot|smmla|smull2?|smlal2?|vmla\.f32|vmull\.s8|vmlal\.s16)\s")
_PAIRWISE_ADD = re.compile(r"(sadalp|vpadal\.s16)\s")
_SPILL = re.compile(r"(ldu?r|stu?r|ldp|stp|vld\S+|vst\S+)\s+\{?[qd]\d.*\[sp|v(ld|st)m")


@dataclass(frozen=True)
class _Target:
    triple: str
    flags: tuple[str, ...]
    in_order: str
    out_of_order: str
    wider: str | None = None


def _arm64(features: str, small: str = "cortex-a55", large: str = "neoverse-n1") -> _Target:
    """LLVM's models of the Neoverse N1 and N2 are also those of the Cortex-A76 and A710."""
    return _Target("aarch64-linux-gnu", (f"-march={features}",), small, large, "neoverse-n2")


_NEON = _arm64("armv8-a")
_DOT = _arm64("armv8.2-a+dotprod")
_FP16 = _arm64("armv8.2-a+fp16")
_I8MM = _arm64("armv8.2-a+dotprod+i8mm", "cortex-a510", "neoverse-n2")
_ARM32 = _Target("arm-linux-gnueabihf", ("-mfpu=neon",), "cortex-a9", "cortex-a57")

_KERNELS = (
    ("float32 product", _NEON, "neon/floats", r"gemm_tiles<.*float, .*AllLanes>"),
    ("Winograd's product", _NEON, "neon/floats", "multiply_tiles"),
    ("attention", _NEON, "neon/floats", "panel_tiles"),
    ("thin convolution", _NEON, "neon/floats", r"thin_tiles<.*, 3>"),
    (
        "depthwise 3x3, with its clamps and stores",
        _NEON,
        "neon/floats",
        "depthwise_tile<.*3, 1, 4, 4>",
    ),
    ("float16 product", _FP16, "neon_fp16/half_arithmetic", "half_tiles"),
    ("int8 product, `smull`", _NEON, "neon/integers", "integer_tiles"),
    ("int8 product, `sdot`", _DOT, "neon_dot/integers", "integer_tiles"),
    ("int8 product, `smmla`", _I8MM, "neon_i8mm/integers", "integer_tiles"),
    ("Arm32 float32 product", _ARM32, "neon/floats", r"gemm_tiles<.*float, .*AllLanes>"),
    ("Arm32 Winograd's product", _ARM32, "neon/floats", "multiply_tiles"),
    ("Arm32 int8 product", _ARM32, "neon/integers", "integer_tiles"),
)


def _output(command: Sequence[str], text: str | None = None) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


@cache
def _assembly(compiler: str, target: _Target, file: str) -> str:
    """With the flags that src/CMakeLists.txt gives."""
    program = {
        "GCC": [f"{target.triple}-g++", "-fno-schedule-insns"],
        "Clang": [f"clang++-{_LLVM}", f"--target={target.triple}"],
    }[compiler]
    flags = ["-std=c++20", "-O3", "-ffp-contract=off", "-fPIC", "-w", f"-I{_SOURCES}"]
    source = _SOURCES / "kernels" / "isa" / f"{file}.cpp"
    return _output([*program, *flags, *target.flags, "-S", "-o", "-", str(source)])


def _inner_loops(assembly: str, function: str) -> Iterator[list[str]]:
    """Each stretch from a label to a branch back to it that holds no other such branch."""
    symbols = re.findall(r"^(_Z\S+):", assembly, re.MULTILINE)
    names = _output(["c++filt"], "\n".join(symbols)).splitlines()
    wanted = {s for s, name in zip(symbols, names, strict=True) if re.search(function, name)}
    is_wanted = False
    code: list[str] = []
    labels: dict[str, int] = {}
    for line in (re.split("//|@", line)[0].strip() for line in assembly.splitlines()):
        if line.startswith("_Z"):
            is_wanted, code, labels = line.removesuffix(":") in wanted, [], {}
        elif line.endswith(":"):
            labels[line[:-1]] = len(code)
        elif is_wanted and line and not line.startswith((".", "#")):
            code.append(line)
            if (goal := line.split()[-1]) in labels:
                yield code[labels[goal] :]
                labels = {}


def _matching(pattern: re.Pattern[str], loop: Sequence[str]) -> list[str]:
    return [line for line in loop if pattern.match(line)]


def _figure(name: str, target: _Target, core: str, code: Sequence[str]) -> float:
    triple = target.triple.replace("arm-", "thumbv7-")
    command = [f"llvm-mca-{_LLVM}", f"-mtriple={triple}", f"-mcpu={core}", "-mattr=+neon"]
    report = _output([*command, f"-iterations={_TRIPS}"], "\n".join(code))
    return float(report.partition(f"{name}:")[2].split()[0])


def _use(target: _Target, core: str, loop: Sequence[str]) -> float:
    """The cycles in which the core could issue just the multiply-adds, over those of the loop."""
    arithmetic = _matching(_MULTIPLY, loop) + _matching(_PAIRWISE_ADD, loop)
    least = _figure("Block RThroughput", target, core, arithmetic)
    return least * _TRIPS / _figure("Total Cycles", target, core, loop)


def hottest_loop(compiler: str, target: _Target, file: str, function: str) -> list[str]:
    """That of the largest register tile. Of equals the shortest, which takes whole vectors."""
    loops = _inner_loops(_assembly(compiler, target, file), function)
    return max(loops, key=lambda loop: (len(_matching(_MULTIPLY, loop)), -len(loop)))


def _cells(compiler: str, target: _Target, file: str, function: str) -> list[str]:
    loop = hottest_loop(compiler, target, file, function)
    cores = (target.out_of_order, target.wider, target.in_order)
    uses = [f"{_use(target, core, loop):.0%}" if core else "-" for core in cores]
    return [*uses, str(len(_matching(_SPILL, loop)))]


def main() -> None:
    print("The share of cycles in which the multipliers are busy, by GCC / by Clang.\n")
    print_heading(["inner loop"], ["out of order", "wider", "in order", "spills"])
    with ThreadPoolExecutor(2) as pool:
        for title, target, file, function in _KERNELS:
            both = [pool.submit(_cells, name, target, file, function) for name in ("GCC", "Clang")]
            columns = zip(*(cells.result() for cells in both), strict=True)
            print_row([title, *map(" / ".join, columns)])


if __name__ == "__main__":
    main()
