"""bench in an app's conditions, doctor and tune."""

import pytest


def test_bench_stages_what_it_is_asked_to(cli, models):
    flags = ["--fps", 200, "--busy", 1, "--nice", "--cold-cache", "-n", 3, "--repeats", 2]
    model = models.convolution([1, 3, 16, 16])
    report = cli.json("bench", model, *flags, "--warmup", 0)
    assert report["conditions"] == {"fps": 200, "busy_threads": 1, "nice": 10, "cold_cache": True}
    assert report["runs"] == sum(each["runs"] for each in report["histogram"]) == 6
    text = cli("bench", model, *flags, "--warmup", 0).stdout
    assert "at 200 frames a second, beside 1 busy thread, at nice 10, with cold caches" in text
    assert "each repeat's median" in text
    assert "#" in text


def test_doctor_gives_the_parts_the_surroundings_and_a_remedy(cli, models):
    arguments = ["doctor", models.convolution([1, 3, 64, 64]), "-t", 64, "-n", 9]
    report = cli.json(*arguments, "--mode", "battery")
    assert (report["runs"], report["mode"], report["thermal_status"]) == (9, "battery", None)
    text = cli(*arguments).stdout
    assert "waiting for a core" in text
    assert "unknown" in text
    assert report["cores"] >= 64 or "number of threads to Rushlight" in text


def test_tune_writes_a_file_that_other_commands_take(cli, models):
    model = models.convolution([1, 3, 64, 64])
    report = cli.json("tune", model, "--budget", 0.3)
    assert report["output"] == "m.tuning.json"
    assert report["tuned_ms"] <= report["untuned_ms"]
    assert "ignored" not in cli("check", model, "--tuning", "m.tuning.json").stderr
    other = models.identity([2])
    assert "another model" in cli("bench", other, "-n", 1, "--tuning", "m.tuning.json").stderr


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["bench", "--fps", "0"], 2, "a number from 0.1"),
        (["bench", "--mode", "turbo"], 2, "latency"),
        (["bench", "--tuning", "none.json"], 1, 'the tuning file "none.json"'),
        (["tune", "-o", "m.onnx"], 2, "End its name in .json"),
        (["tune", "-o", "no/folder.json"], 1, "no/folder.json"),
    ],
)
def test_mistakes_are_explained(cli, models, arguments, code, words):
    command, *flags = arguments
    assert words in cli.fails(command, models.identity([2]), *flags, code=code)
