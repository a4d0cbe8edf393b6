"""Operators on strings."""

import itertools

import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx_models import make_model
from text_models import assert_like_onnx_runtime, assert_same, load

import rushlight


def strings(values):
    return np.array(values, dtype=object)


def run(operator, *inputs, outputs=("y",), **attributes):
    feed = {f"x{i}": value for i, value in enumerate(inputs)}
    node = helper.make_node(operator, list(feed), outputs, **attributes)
    return load(make_model([node], feed, outputs=outputs, opset=21)).run(feed)


def test_joining_and_comparing_broadcast():
    left, right = strings([["é"], ["a\0"], [""]]), strings(["", "x", "é", "a\0"])
    assert_same(run("StringConcat", left, right), [left + right])
    assert_same(run("Equal", left, right), [left == right])
    assert_same(run("StringConcat", left, right[:0]), [strings([[], [], []])])


@pytest.mark.parametrize("delimiter", ["", " ", "--", "é"])
@pytest.mark.parametrize("most", [-1, 0, 2])
def test_splitting_is_as_in_python(delimiter, most):
    texts = ["", "  a b\t\nc\u3000d e ", "a---b--é--", "éé", " ", "à\u0085"]
    rows = [
        text.split(delimiter, most) if delimiter else text.strip().split(None, most)
        for text in texts
    ]
    width = max(map(len, rows))
    parts = strings([row + [""] * (width - len(row)) for row in rows]).reshape(2, 3, width)
    counts = np.int64([len(row) for row in rows]).reshape(2, 3)
    x = strings(texts).reshape(2, 3)
    assert_same(
        run("StringSplit", x, outputs=("y", "n"), delimiter=delimiter, maxsplit=most),
        [parts, counts],
    )


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"case_change_action": "UPPER"}, ["ÉTÉ", "ПРИВЕТ", "GRÜßE", "II", ""]),
        ({"case_change_action": "LOWER", "stopwords": ["éTÉ", ""]}, ["привет", "grüße", "ii"]),
        ({"stopwords": ["été", "Ii"], "is_case_sensitive": 1}, ["Été", "Привет", "Grüße", ""]),
        (
            {
                "case_change_action": "UPPER",
                "locale": "tr_TR",
                "stopwords": ["été", "привет", "grüße"],
            },
            ["Iİ", ""],
        ),
        ({"stopwords": ["été", "привет", "grüße", "ii", ""]}, [""]),
    ],
)
def test_normalising_knows_unicode(attributes, expected):
    words = strings([["Été", "Привет", "Grüße", "Ii", ""]])
    assert_same(run("StringNormalizer", words, **attributes), [strings([expected])])


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize("of_strings", [False, True])
def test_ngrams_are_counted_as_by_onnx_runtime(mode, of_strings):
    random = np.random.default_rng(0)
    ngrams = [list(itertools.product(range(3), repeat=n))[::n] for n in (1, 2, 3)]
    pools = [np.ravel(group) for group in ngrams]
    pool, count = np.concatenate(pools), sum(map(len, ngrams))
    for shortest, longest, skips, shape in [
        (1, 3, 2, (3, 20)),
        (2, 2, 0, (9,)),
        (2, 3, 30, (1, 12)),
        (1, 1, 1, (2, 0)),
    ]:
        x = random.integers(0, 4, shape)
        feed = {"x": x.astype(str).astype(object) if of_strings else x}
        node = helper.make_node(
            "TfIdfVectorizer",
            ["x"],
            ["y"],
            mode=mode,
            min_gram_length=shortest,
            max_gram_length=longest,
            max_skip_count=skips,
            ngram_counts=[0, len(pools[0]), len(pools[0]) + len(pools[1])],
            ngram_indexes=random.permutation(count).tolist(),
            weights=random.random(count).tolist(),
            **{"pool_strings": pool.astype(str).tolist()}
            if of_strings
            else {"pool_int64s": pool.tolist()},
        )
        assert_like_onnx_runtime(make_model([node], feed), feed)


@pytest.mark.parametrize(
    "fault",
    [
        {"ngram_counts": [0, 9]},
        {"ngram_counts": [0, 2]},
        {"ngram_indexes": [0]},
        {"ngram_indexes": [0, -1]},
        {"weights": [1.0]},
    ],
)
def test_a_pool_that_contradicts_itself_is_damaged(fault):
    lengths = {"min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 0}
    pool = {"pool_int64s": [1, 2, 3], "ngram_counts": [0, 1], "ngram_indexes": [0, 1]}
    with pytest.raises(rushlight.DamagedError):
        run("TfIdfVectorizer", np.int64([1]), mode="IDF", **lengths, **pool | fault)


@pytest.mark.parametrize(
    ("numbers", "texts"),
    [
        (
            np.float32([0.1, -2, 1e20, np.inf, -np.inf, np.nan]),
            ["0.1", "-2", "1e+20", "INF", "-INF", "NaN"],
        ),
        (np.float64([0.1, 1 / 3]), ["0.1", "0.3333333333333333"]),
        (np.float16([1.5]), ["1.5"]),
        (np.int8([-128, 65]), ["-128", "65"]),
        (np.int64([2**63 - 1, -(2**53) - 1]), ["9223372036854775807", "-9007199254740993"]),
        (np.uint64([2**64 - 1]), ["18446744073709551615"]),
        (np.array([True, False]), ["1", "0"]),
    ],
)
def test_numbers_become_strings_and_come_back(numbers, texts):
    assert_same(run("Cast", numbers, to=TensorProto.STRING), [strings(texts)])
    np.testing.assert_array_equal(run("CastLike", strings(texts), numbers)[0], numbers, strict=True)


def test_numbers_are_read_in_every_spelling():
    texts = strings([" 1E3 ", "+7", "-100.5", "+inf", "nAn", ".5"])
    assert_same(
        run("Cast", texts, to=TensorProto.DOUBLE),
        [np.float64([1000, 7, -100.5, np.inf, np.nan, 0.5])],
    )
    assert_same(
        run("Cast", texts, to=TensorProto.INT64), [np.int64([1000, 7, -100, 2**63 - 1, 0, 0])]
    )


@pytest.mark.parametrize("text", ["", "Hello", "1,5", "1 2", "+-1", "1\0"])
@pytest.mark.parametrize("to", [TensorProto.FLOAT, TensorProto.INT32])
def test_text_that_is_no_number_is_bad_input(text, to):
    with pytest.raises(rushlight.BadInputError, match="is not a number"):
        run("Cast", strings([text]), to=to)
