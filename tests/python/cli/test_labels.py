"""The top classes, and label files as people have them."""

import json
from pathlib import Path

import numpy as np
import pytest

NAMES = ["tench, Tinca tinca", "café €", "potter's wheel", "4x4", "tabby", "lynx"]
LOGITS = np.array([[0.5, 3, -1, 2, 6, 1]], np.float32)
LINES = "\n".join(NAMES)


def lines(pattern, first=0):
    return "\n".join(pattern.format(number, name) for number, name in enumerate(NAMES, first))


@pytest.fixture
def classify(cli, models):
    def arguments(labels, scores=LOGITS):
        Path("labels").write_bytes(labels if isinstance(labels, bytes) else labels.encode())
        np.save("in.npy", scores)
        return "run", models.identity(scores.shape), "in.npy", "--labels", "labels"

    return arguments


def labels_by_index(cli, arguments):
    (best,) = cli.json(*arguments, "--top", 100)["top"]["items"]
    return [entry["label"] for entry in sorted(best, key=lambda entry: entry["index"])]


FILES = {
    "plain": LINES + "\n",
    "windows": "\ufeff" + LINES.replace("\n", " \r\n") + "\r\n\r\n",
    "old mac": LINES.replace("\n", "\r"),
    "utf-16": LINES.encode("utf-16"),
    "utf-16 unmarked": LINES.encode("utf-16-be"),
    "windows-1252": LINES.encode("cp1252"),
    "spaced out": "# classes\n\n" + LINES.replace("\n", "\n\n"),
    "background": "background\n" + LINES,
    "synsets": lines("n0144076{} {}"),
    "numbered": lines("{}: {}"),
    "numbered from 1": lines("{}. {}", 1),
    "csv": lines('{},"{}"'),
    "python dict": "{" + lines(" {}: {!r},") + "}",
    "json list": json.dumps(NAMES),
    "json map": json.dumps(dict(reversed(list(enumerate(NAMES))))),
    "json with synsets": json.dumps({i: ["n01440764", name] for i, name in enumerate(NAMES)}),
    "json by name": json.dumps({name: i for i, name in enumerate(NAMES)}),
    "json configuration": json.dumps({"depth": 4, "id2label": dict(enumerate(NAMES))}),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_kind_of_file_gives_the_same_names(cli, classify, kind):
    assert labels_by_index(cli, classify(FILES[kind])) == NAMES


@pytest.mark.parametrize(
    "names",
    [
        list("012345"),
        ["1 star", *(f"{n} stars" for n in range(2, 7))],
        [f"{n}0 km{n}" for n in range(6)],
    ],
)
def test_names_that_begin_with_numbers_keep_them(cli, classify, names):
    assert labels_by_index(cli, classify("\n".join(names))) == names


def test_the_top_five_are_the_softmax(cli, classify):
    (best,) = cli.json(*classify(LINES))["top"]["items"]
    softmax = np.exp(LOGITS[0]) / np.exp(LOGITS).sum()
    assert [entry["index"] for entry in best] == [4, 1, 3, 5, 0]
    np.testing.assert_allclose([e["probability"] for e in best], softmax[[4, 1, 3, 5, 0]], 1e-5)
    assert f"1.  {softmax[4]:.1%}  tabby (class 4)" in cli(*classify(LINES)).stdout


def test_probabilities_are_left_alone_and_a_batch_is_ranked_by_item(cli, classify):
    scores = np.array([[0.25, 0.75], [1, 0]], np.float32).reshape(2, 2, 1, 1)
    items = cli.json(*classify("no\nyes", scores))["top"]["items"]
    assert [(best[0]["label"], best[0]["probability"]) for best in items] == [
        ("yes", 0.75),
        ("no", 1),
    ]


def test_a_label_cannot_command_the_terminal(cli, classify):
    arguments = classify(LINES.replace("tabby", "\x1b[2Jtabby"))
    assert "\\x1b[2Jtabby" in cli(*arguments).stdout
    assert labels_by_index(cli, arguments)[4] == "\x1b[2Jtabby"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\nb\nc", "holds 3 labels, but the model gives 6 scores"),
        ("\n".join(NAMES[1:]), "background"),
        ("name\n" + LINES, '"name", is a title'),
        (json.dumps(NAMES)[:-3], "not valid JSON"),
        ('{"cat": "dog"}', 'entry "cat"'),
        ("<!DOCTYPE html>\n" + LINES, "web page"),
        ("\n \n", "no names"),
        ("a\0\nb\nc\nd\ne\nf", "not a text file"),
        (b"\1\0\0\2\3", "not a text file"),
    ],
)
def test_labels_that_do_not_fit_are_explained(cli, classify, content, cause):
    assert cause in cli.fails(*classify(content))


def test_what_cannot_be_ranked_is_explained(cli, classify):
    assert "NaN" in cli.fails(*classify(LINES, LOGITS * np.nan))
    assert "list of scores" in cli.fails(*classify(LINES, np.zeros((1, 6, 2, 2), np.float32)))
