"""inspect, bench, profile, --version and the C and C++ examples."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from onnx import helper


def convolution_flops(pixels):
    return 2 * 8 * 3 * 3 * 3 * pixels


def test_version_names_the_build_and_the_kernels(cli):
    assert re.fullmatch(r"rushlight [\d.]+ \(\w+ build, \w+ kernels\)\n", cli("--version").stdout)


@pytest.mark.parametrize("command", ["run", "inspect", "bench", "profile"])
def test_the_manual_has_every_flag(cli, source_dir, command):
    flags = set(re.findall(r"--[a-z-]+", cli(command, "--help").stdout))
    manual = set(re.findall(r"--[a-z-]+", (source_dir / "docs/command.md").read_text("utf-8")))
    assert "--json" in flags
    assert flags <= manual


def test_inspect_describes_the_model(cli, models):
    report = cli.json("inspect", models.convolution(), "--size", "30x20")
    assert report["inputs"] == [
        {"name": "image", "dtype": "float32", "shape": ["batch", 3, "height", "width"]}
    ]
    assert report["operators"] == {"Conv": 1, "Relu": 1}
    assert report["parameters"] == 8 * 3 * 3 * 3
    assert report["plan"]["assumptions"] == ["batch = 1"]
    assert report["plan"]["outputs"][0]["shape"] == [1, 8, 20, 30]
    assert report["plan"]["flops"] == pytest.approx(convolution_flops(600), rel=0.05)


def test_inspect_states_the_size_that_it_assumed(cli, models):
    text = cli("inspect", models.convolution()).stdout
    assert "[batch,3,height,width]" in text
    assert "assuming batch = 1, height = 224, width = 224" in text
    assert "assuming" not in cli("inspect", models.convolution(), "--shape", "2x3x5x5").stdout


def test_a_named_dimension_has_one_size_in_all_inputs(cli, models):
    plan = cli.json("inspect", models.difference_and_sum(), "--shape", "b=7,3")["plan"]
    assert [port["shape"] for port in plan["inputs"]] == [[7, 3], [7, 3]]


def test_inspect_shows_what_it_can_when_its_guess_does_not_fit(cli, models):
    node = helper.make_node("Reshape", ["x", "shape"], ["y"])
    ports = [("x", np.float32, ["n"])], [("y", np.float32, [2, 3])]
    model = models.build([node], *ports, {"shape": np.array([2, 3])})
    result = cli("inspect", model)
    assert "Reshape" in result.stdout
    assert "--shape" in result.stderr
    assert cli.json("inspect", model, "--shape", "6")["plan"]["outputs"][0]["shape"] == [2, 3]
    assert "Reshape" in cli.fails("inspect", model, "--shape", "5")


def test_bench_reports_ordered_figures(cli, models):
    arguments = ("bench", models.convolution(), "--size", 32, "--runs", 7, "--threads", 2)
    report = cli.json(*arguments)
    times = [report[f"{name}_ms"] for name in ["min", "median", "p90", "p99", "max"]]
    assert times == sorted(times)
    assert min(times[0], report["load_ms"], report["first_run_ms"]) > 0
    assert (report["runs"], report["threads"]) == (7, 2)
    assert report["inputs"][0]["shape"] == [1, 3, 32, 32]
    text = cli(*arguments).stdout
    assert all(
        name in text for name in ["load", "first run", "median", "p90", "p99", "peak memory"]
    )


def test_peak_memory_follows_the_size_of_the_buffers(cli, models):
    def peak(count):
        arguments = ("bench", models.identity(["n"]), "--shape", count, "--runs", 1, "--warmup", 0)
        return cli.json(*arguments)["peak_memory_bytes"]

    assert peak(5_000_000) - peak(1) >= 0.9 * 2 * 4 * 5_000_000


def test_profile_times_each_step_and_writes_a_trace(cli, models):
    np.save("in.npy", np.ones((1, 3, 20, 30), np.float32))
    report = cli.json("profile", models.convolution(), "in.npy", "--runs", 3)
    steps = report["steps"]
    (convolution,) = (step for step in steps if step["flops"] >= convolution_flops(600))
    assert convolution["node"] == 'first "conv"'
    assert "Conv" in convolution["operation"]
    assert convolution["gflops_per_second"] > 0
    assert sum(step["share"] for step in steps) == pytest.approx(1)
    assert {entry["kernel"] for entry in report["kernels"]} == {step["kernel"] for step in steps}

    events = json.loads(Path("m.trace.json").read_text("utf-8"))["traceEvents"]
    assert [event["name"] for event in events] == [step["operation"] for step in steps]
    assert all(event["ph"] == "X" and event["dur"] >= 0 for event in events)
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)


def test_profile_can_do_without_a_trace(cli, models):
    text = cli("profile", models.convolution(), "--size", 8, "--runs", 1, "--no-trace").stdout
    assert "GFLOP/s" in text
    assert [path.name for path in cli.files()] == ["m.onnx"]


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_the_examples_agree_with_onnx_runtime(rushlight_command, models, language):
    model = models.convolution()
    program = rushlight_command.with_stem(f"example_{language}_frames")
    text = subprocess.run([program, model], capture_output=True, text=True, check=True).stdout
    session = onnxruntime.InferenceSession(model)
    frames = [np.full((1, 3, 120, 160), grey, np.float32) for grey in [0.25, 0.5, 0.75]]
    expected = [session.run(None, {"image": frame})[0].mean() for frame in frames]
    means = [float(line.split()[-1]) for line in text.splitlines()]
    np.testing.assert_allclose(means, expected, atol=2e-4)
