"""The command here, against an Arm64 agent under qemu. `make test-remote` builds both."""

import json
import subprocess

import pytest

QEMU = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"]


@pytest.mark.parametrize("command", [["check"], ["bench", "-n", "2", "--warmup", "0"]])
def test_the_demo_runs_there_and_agrees_with_the_desktop(
    start_agent, rushlight_command, source_dir, command
):
    remote = start_agent([*QEMU, source_dir / "build/arm64/bin/rushlight"])
    model = source_dir / "examples/demo/super_resolution.onnx"
    arguments = [rushlight_command, *command, model, "--size", "20x16", "--json", *remote]
    report = json.loads(subprocess.check_output(arguments))
    assert report["instruction_set"] == "neon"
    if command == ["check"]:
        assert report["passed"]
        assert report["compared_values"] > 2
    else:
        assert report["runs"] == 2
