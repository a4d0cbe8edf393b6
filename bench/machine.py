"""Describes the machine that a measurement was taken on."""

import os
import platform
import subprocess
import sys
from pathlib import Path


def describe() -> str:
    return f"{_processor()}, {os.cpu_count()} CPUs, {platform.system()} {platform.machine()}"


def _processor() -> str:
    if sys.platform == "darwin":
        command = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.check_output(command, text=True).strip()
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    fields = {key.strip(): value.strip() for key, _, value in lines}
    name = fields.get("model name", "Unnamed processor")
    if "cpu family" in fields:  # a virtual machine's name for its processor leaves this out
        name += f" (family {fields['cpu family']}, model {fields['model']})"
    return name
