"""rushlight.quantize, whose results ONNX Runtime must run too."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from quantize_cases import (
    MODES,
    TOLERANCE,
    Network,
    assert_close,
    classifier,
    error,
    language_model,
    open_in_onnx_runtime,
    operators,
    pictures,
    sentences,
)

import rushlight

FILES = Path(__file__).parents[1] / "pytorch_files/files"
SOURCE, RESULT = Path("float.onnx"), Path("small.onnx")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def quantize(model, samples=None, **options):
    onnx.save(model, SOURCE)
    options.setdefault("rank_layers", "keep_worst" in options)
    return rushlight.quantize(SOURCE, RESULT, samples, threads=1, **options)


def assert_like_original(feeds, mode):
    assert_close(RESULT, feeds, open_in_onnx_runtime(SOURCE).run(None, feeds), TOLERANCE[mode])


@pytest.mark.parametrize("mode", MODES)
def test_a_classifier_keeps_its_answers_at_another_size(mode):
    quantize(classifier(), pictures(8), mode=mode)
    assert_like_original({"x": pictures(1, seed=2, shape=(3, 3, 10, 16))[0]}, mode)
    assert "BatchNormalization" not in operators(RESULT)


@pytest.mark.parametrize(
    ("mode", "share"), [("int8", 0.5), ("dynamic-int8", 0.45), ("int4", 0.35), ("float16", 0.55)]
)
def test_a_language_model_shrinks_and_keeps_its_answers(mode, share):
    report = quantize(language_model(), sentences(16), mode=mode)
    assert_like_original({"ids": sentences(1, seed=2)[0]}, mode)
    assert [layer.name for layer in report.layers] == ["embedding", "up", "down", "head"]
    assert report.original_bytes == SOURCE.stat().st_size
    assert report.quantized_bytes == RESULT.stat().st_size < share * report.original_bytes


def test_static_int8_is_integer_from_end_to_end():
    quantize(classifier(), pictures(4))
    first, *rest = (step.kernel for step in rushlight.load(RESULT).profile({"x": pictures(1)[0]}))
    assert first == "quantize"
    assert {kernel for kernel in rest if not kernel.startswith("int8-")} <= {"max-pool", "copy"}


def test_static_int8_is_integer_from_end_to_end_in_onnx_runtime():
    quantize(classifier(), pictures(4))
    open_in_onnx_runtime(RESULT, optimised="fused.onnx")
    assert operators("fused.onnx").keys() - {"Flatten", "DequantizeLinear", "QuantizeLinear"} == {
        *("QLinearConv", "MaxPool", "QLinearAdd", "QLinearSigmoid", "QLinearConcat"),
        *("QLinearGlobalAveragePool", "QGemm"),
    }
    # It has no Flatten of integers.
    assert operators("fused.onnx")["QuantizeLinear"] <= 2


@pytest.mark.parametrize("mode", MODES)
def test_ports_and_metadata_survive(mode):
    model = classifier()
    model.producer_name, model.model_version, model.doc_string = "me", 7, "about"
    model.graph.doc_string = model.graph.input[0].doc_string = "more"
    helper.set_model_props(model, {"labels": "cat,dog"})
    quantize(model, pictures(1), mode=mode)
    result = onnx.load(RESULT)
    assert (result.graph.input, result.graph.output) == (model.graph.input, model.graph.output)
    assert rushlight.load(RESULT).metadata == rushlight.load(SOURCE).metadata


def test_the_file_does_not_depend_on_threads_or_on_the_kind_of_sample():
    samples = pictures(4)
    quantize(classifier(), samples)

    def refilled():
        array = np.empty_like(samples[0])
        for sample in samples:
            array[...] = sample
            yield {"x": array}

    Path("folder").mkdir()
    for index, sample in enumerate(samples):
        (np.save if index % 2 else np.savez)(f"folder/{index}", sample)
    for calibrate in (refilled(), [(sample,) for sample in samples], "folder"):
        rushlight.quantize(SOURCE, "again.onnx", calibrate, threads=3, rank_layers=False)
        assert Path("again.onnx").read_bytes() == RESULT.read_bytes()


def test_the_report_has_the_error_that_the_file_has():
    samples = pictures(4)
    report = quantize(classifier(), samples)
    before, after = (
        np.concatenate([model(x) for x in samples])
        for model in map(rushlight.load, (SOURCE, RESULT))
    )
    (output,) = report.outputs
    assert output.name == "head:0"
    assert output.error == pytest.approx(error(after, before), rel=1e-3)
    assert output.largest_error == pytest.approx(np.abs(after - before).max(), rel=1e-3)
    assert output.same_top == np.mean(after.argmax(1) == before.argmax(1))
    assert f"{output.error:.2%}" in str(report)


@pytest.mark.parametrize("mode", MODES[:3])
def test_the_worst_layer_is_named_and_can_stay_in_float(mode):
    n = Network()
    # One huge weight in each channel, which meets only zeros, takes all the range.
    spoilt = n.normal(32, 32, depth=32)
    spoilt[0] = 100
    gate = np.float32(np.arange(32) > 0)
    x = n("MatMul", n("Mul", n.linear("x", 32, 32, name="first"), gate), spoilt, name="second")
    y = n.linear(x, 32, 32, name="third")
    model, samples = n.model({"x": [8, 32]}, {y: [8, 32]}), pictures(4, shape=(8, 32))

    whole = quantize(model, samples, mode=mode, rank_layers=True)
    assert whole.layers[0].name == "second"
    kept = quantize(model, samples, mode=mode, keep_worst=1)
    assert [layer.kept for layer in kept.layers] == [True, False, False]
    assert kept.outputs[0].error < whole.outputs[0].error / 5
    by_rank = RESULT.read_bytes()
    quantize(model, samples, mode=mode, keep="s*d")
    assert RESULT.read_bytes() == by_rank


def test_float_layers_sit_between_integer_ones():
    report = quantize(classifier(), pictures(8), keep=["block.*"])
    assert sum(layer.kept for layer in report.layers) == 2
    assert_like_original({"x": pictures(1, seed=2)[0]}, "int8")


def test_calibration_clips_a_lone_outlier():
    n = Network()
    y = n("MatMul", "x", np.eye(64, dtype=np.float32))
    samples = pictures(4, shape=(4096, 64))
    samples[0][0, 0] = 12
    quantize(n.model({"x": [4096, 64]}, {y: [4096, 64]}), samples)
    x = np.concatenate(samples)
    step = (x.max() - x.min()) / 255
    by_extremes = error(np.round(x / step) * step, x)
    assert error(np.concatenate(list(map(rushlight.load(RESULT), samples))), x) < 0.9 * by_extremes


def test_the_bias_makes_up_for_rounded_weights():
    n = Network()
    weight = np.full((64, 8), 0.4, np.float32)
    weight[0] = 127  # so all the others round to zero
    y = n("Add", n("MatMul", "x", weight), np.zeros(8, np.float32))
    x = np.float32(np.arange(64) > 0)[None]
    quantize(n.model({"x": [1, 64]}, {y: [1, 8]}), [x])
    assert_like_original({"x": x}, "int8")


def test_the_roundings_in_a_window_cancel():
    n = Network()
    weight = np.full((1, 2, 3, 3), 0.45, np.float32)
    weight[0, 0] = 127  # so each of the others is nearest to zero
    y = n("Conv", "x", weight)
    flat = [np.float32([0, level]).repeat(9).reshape(1, 2, 3, 3) for level in (-1, 1)]
    quantize(n.model({"x": [1, 2, 3, 3]}, {y: [1, 1, 1, 1]}), flat)
    assert_like_original({"x": flat[1]}, "int8")


def test_dead_channels_and_dead_layers_keep_their_biases():
    n = Network()
    weight = n.normal(4, 3, 1, 1) * np.float32([1, 0, 1e-12, 1e-42])[:, None, None, None]
    live = n("Conv", "x", weight, np.float32([0, 1, -2, 3]))
    dead = n("Relu", n("Conv", live, np.zeros((4, 4, 1, 1), np.float32), -np.ones(4, np.float32)))
    y = n("Add", n("Conv", dead, n.normal(4, 4, 1, 1), np.float32([1, 2, 3, 4])), live)
    quantize(n.model({"x": [2, 3, 12, 12]}, {y: [2, 4, 12, 12]}), pictures(4))
    assert_like_original({"x": pictures(1)[0]}, "int8")


def test_a_decoder_of_pictures_keeps_its_answers():
    n = Network()
    left = n("Clip", n.conv("x", 3, 8), np.float32(-0.5), np.float32(1))
    joined = n("Concat", left, n("Relu", n.conv("x", 3, 8)), axis=1)
    larger = n("Resize", joined, "", np.float32([1, 1, 2, 2]), mode="linear")
    padded = n("Pad", larger, np.int64([0, 0, 1, 1] * 2), np.float32(9))
    up = n("ConvTranspose", padded, n.normal(16, 4, 2, 2, depth=16), strides=[2, 2])
    y = n("Mul", n.batch_norm(up, 4), n.normal(4, 1, 1))
    quantize(n.model({"x": [2, 3, 12, 12]}, {y: [2, 4, 52, 52], left: [2, 8, 12, 12]}), pictures(4))
    assert_like_original({"x": pictures(1)[0]}, "int8")


@pytest.mark.parametrize("mode", ["int8", "dynamic-int8"])
def test_reduced_range_has_seven_bits(mode):
    for reduce_range, largest in [(False, 127), (True, 63)]:
        quantize(classifier(), pictures(2), mode=mode, reduce_range=reduce_range)
        codes = [t for t in onnx.load(RESULT).graph.initializer if t.data_type == TensorProto.INT8]
        assert max(np.abs(numpy_helper.to_array(tensor)).max() for tensor in codes) == largest


def test_a_decoders_head_gets_eight_bits():
    n = Network()
    y = n.linear(n.linear("x", 40, 40, name="body"), 40, 100, name="head")
    model, feeds = n.model({"x": [2, 40]}, {y: [2, 100]}), {"x": n.normal(2, 40)}
    quantize(model, mode="int4")
    products = [node for node in onnx.load(RESULT).graph.node if node.op_type == "MatMulNBits"]
    assert [helper.get_node_attr_value(node, "bits") for node in products] == [4, 8]
    quantize(model, mode="int4", keep="body")
    assert_like_original(feeds, "dynamic-int8")


def test_smaller_blocks_lose_less():
    reports = [
        quantize(language_model(), sentences(4), mode="int4", block_size=size) for size in (16, 128)
    ]
    assert_like_original({"ids": sentences(1)[0]}, "int4")
    assert reports[0].outputs[0].error < reports[1].outputs[0].error


@pytest.mark.parametrize("opset", [7, 9, 10, 11, 12])
def test_an_old_opset_is_raised(opset):
    n = Network(opset)

    def moved(op_type, x, since, **values):
        if opset < since:
            return n(op_type, x, **values)
        arrays = [np.asarray(value) for value in values.values()]
        return n(op_type, x, *(np.float32(a) if a.dtype.kind == "f" else a for a in arrays))

    x = moved("Clip", n.batch_norm(n.conv("x", 3, 4), 4), 11, min=0.0, max=6.0)
    x = moved("Pad", x, 11, pads=[0, 0, 1, 0, 0, 0, 0, 1])
    x = moved("Slice", x, 10, starts=[1], ends=[9], axes=[2])
    if opset < 11:
        x = moved("Upsample" if opset < 10 else "Resize", x, 9, scales=[1.0, 1.0, 2.0, 1.0])
    else:
        x = n("Resize", x, np.float32([]), np.float32([]), np.int64([2, 4, 16, 13]))
    x = n("Squeeze", n("Unsqueeze", n("Dropout", x), axes=[0]), axes=[0])
    y = n("ReduceSum", n("Softmax", x, axis=2), axes=[3], keepdims=0)
    quantize(n.model({"x": [2, 3, 12, 12]}, {y: [2, 4, None]}), pictures(4))
    assert_like_original({"x": pictures(1)[0]}, "int8")


def test_an_old_resize_keeps_its_pixels_whether_it_shrinks_or_grows():
    n = Network(10)
    y = n("Resize", n.conv("x", 3, 4), np.float32([1, 1, 0.6, 1.75]))
    quantize(n.model({"x": [2, 3, 12, 12]}, {y: [2, 4, None, None]}), pictures(4))
    assert_like_original({"x": pictures(1)[0]}, "int8")


@pytest.mark.parametrize("mode", MODES)
def test_branches_and_functions_survive(mode):
    n = Network()
    shared = n.weight(n.normal(32, 32, depth=32))
    x = n("MatMul", "x", shared)

    def branch(nodes):
        output = helper.make_tensor_value_info("y", TensorProto.FLOAT, [4, 32])
        return helper.make_graph(nodes, "branch", [], [output])

    product = branch([helper.make_node("MatMul", [x, shared], ["y"], "inner")])
    call = branch([helper.make_node("Twice", [x], ["y"], domain="mine")])
    y = n("If", "flag", then_branch=product, else_branch=call)
    model = n.model({"x": [4, 32], "flag": []}, {y: [4, 32]})
    body = [helper.make_node("Add", ["a", "a"], ["b"])]
    model.functions.append(
        helper.make_function("mine", "Twice", ["a"], ["b"], body, model.opset_import)
    )
    model.opset_import.append(helper.make_opsetid("mine", 1))
    samples = [{"x": pictures(1, shape=(4, 32))[0], "flag": np.array(f)} for f in (True, False)]
    if mode == "int8":
        with pytest.warns(rushlight.ModelWarning, match='"inner" stays in float'):
            quantize(model, samples)
    else:
        assert len(quantize(model, samples, mode=mode).layers) == 2
    cases = [(feeds, open_in_onnx_runtime(SOURCE).run(None, feeds)) for feeds in samples]
    tolerance = TOLERANCE[mode]
    for feeds, (expected,) in cases:
        assert error(rushlight.load(RESULT).run(feeds)[0], expected) <= tolerance
    if mode == "dynamic-int8":
        # Without VNNI, ONNX Runtime saturates on the branch's weights even in its exact mode.
        quantize(model, mode=mode, reduce_range=True)
        tolerance *= 2
    for feeds, expected in cases:
        assert_close(RESULT, feeds, expected, tolerance)


def test_weights_past_float16s_range_stay_as_they_are():
    n = Network()
    y = n("MatMul", n.linear("x", 8, 8), n.normal(8, 8) * 1e6, name="huge")
    with pytest.warns(rushlight.ModelWarning, match='"huge" stays in float'):
        report = quantize(n.model({"x": [2, 8]}, {y: [2, 8]}), mode="float16")
    assert (report.outputs, report.original_ms) == ([], None)
    assert_like_original({"x": n.normal(2, 8)}, "float16")


def test_weights_come_from_and_go_to_other_files():
    onnx.save(language_model(), SOURCE, save_as_external_data=True, location="taken.onnx.data")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for output in ("taken.onnx.data", "taken.onnx"):
        with pytest.raises(rushlight.BadInputError, match=r"the input taken\.onnx\.data"):
            rushlight.quantize(SOURCE, output, mode="float16", external_data=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before

    report = rushlight.quantize(SOURCE, RESULT, mode="float16", external_data=True)
    assert report.original_bytes == sum(map(len, before.values()))
    assert report.quantized_bytes == RESULT.stat().st_size + Path(f"{RESULT}.data").stat().st_size
    assert RESULT.stat().st_size < report.quantized_bytes / 5
    assert_like_original({"ids": sentences(1)[0]}, "float16")


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_input_is_never_overwritten(link):
    onnx.save(classifier(), SOURCE)
    before = SOURCE.read_bytes()
    if link:
        link(SOURCE, RESULT)
    with pytest.raises(rushlight.BadInputError, match="would overwrite the input"):
        rushlight.quantize(SOURCE, RESULT if link else f"./{SOURCE}", mode="float16")
    assert SOURCE.read_bytes() == before


@pytest.mark.parametrize("stage", ["calibrating", "ranking layers", "measuring", "writing"])
def test_an_interruption_leaves_the_old_file(stage):
    def interrupt(now, done, total):
        if now == stage and done == total:
            raise KeyboardInterrupt

    RESULT.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        quantize(classifier(), pictures(2), progress=interrupt, rank_layers=True)
    assert RESULT.read_text() == "old"
    assert set(Path().iterdir()) == {SOURCE, RESULT}


GOOD = pictures(1)[0]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (None, {}, "needs samples"),
        ([], {}, "has no samples"),
        ({"x": GOOD}, {}, "Give a list of samples"),
        ([GOOD, GOOD * np.nan], {}, 'sample 1: input "x" holds NaN'),
        ([GOOD * np.inf], {}, 'sample 0: it makes NaN or infinity in the value "x"'),
        ([GOOD[0]], {}, "batch axis seems to be missing"),
        ([np.float64(GOOD)], {}, "is float64, but the model takes float32"),
        ([{"y": GOOD}], {}, '"y"'),
        ([{}], {}, 'nothing for input "x"'),
        ([(GOOD, 3)], {}, "it has 2 items"),
        ([GOOD], {"keep": "stme"}, 'nearest names are .*"stem"'),
        ([GOOD], {"mode": "int3"}, "mode must be one of"),
        ([GOOD], {"keep_worst": -1}, "whole number"),
        (None, {"mode": "int4", "keep_worst": 1}, "ranking them on samples"),
        (None, {"mode": "int4", "block_size": 24}, "block size is 24"),
    ],
)
def test_mistakes_are_explained(samples, options, message):
    with pytest.raises(rushlight.BadInputError, match=message):
        quantize(classifier(), samples, **options)
    assert list(Path().iterdir()) == [SOURCE]


@pytest.mark.parametrize("mode", MODES)
def test_a_result_is_not_quantised_again(mode):
    quantize(classifier(), pictures(1), mode=mode)
    with pytest.raises(rushlight.BadInputError, match="already"):
        rushlight.quantize(RESULT, "twice.onnx", pictures(1))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["traced.pt", "scripted.pt", "mobile.pt", "exported.pt2"])
def test_pytorchs_files_become_onnx(name, mode):
    answers = np.load(FILES / "classifier.npz")
    x = answers["input_1"]
    rushlight.quantize(FILES / f"classifier.{name}", RESULT, [x], mode=mode)
    (port,) = rushlight.load(RESULT).inputs
    assert port.name == rushlight.load(FILES / f"classifier.{name}").inputs[0].name
    assert_close(RESULT, {port.name: x}, [answers["output_1_0"]], TOLERANCE[mode])


def test_an_axis_in_which_the_samples_differ_is_free():
    model = FILES / "classifier.scripted.pt"
    samples = [*pictures(1, shape=(1, 3, 8, 8)), *pictures(1, shape=(2, 3, 8, 9))]
    rushlight.quantize(model, RESULT, samples, mode="float16")
    assert rushlight.load(RESULT).inputs[0].shape == ("image_0", 3, 8, "image_3")
    (x,) = pictures(1, shape=(5, 3, 8, 4))
    assert_close(RESULT, {"image": x}, [rushlight.load(model)(x)], TOLERANCE["float16"])


@pytest.mark.parametrize(
    ("name", "shape", "reason"),
    [
        ("accumulator.scripted.pt", (3,), "changes its state"),
        ("gate.exported.pt2", (2, 3), "branch"),
    ],
)
def test_a_program_that_is_no_static_graph_is_refused(name, shape, reason):
    with pytest.raises(rushlight.UnsupportedError, match=reason):
        rushlight.quantize(FILES / name, RESULT, pictures(1, shape=shape))
