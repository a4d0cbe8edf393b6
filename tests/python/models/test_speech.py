"""Published models that hear or speak, against ONNX Runtime."""

import numpy as np
import onnx
from piper_voice import PHRASES, PIPER, piper_inputs, speech
from real_models import ILL_CONDITIONED_TOLERANCE, assert_agree, from_folder, from_hub, onnx_runtime

import rushlight

KOKORO = ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")


def test_piper_speaks_phrases_of_different_lengths():
    model, piper = rushlight.load(from_hub(*PIPER)), onnx_runtime(from_hub(*PIPER))
    for phrase, slowness in [(PHRASES[0], 1.0), (PHRASES[1], 1.0), (PHRASES[0], 1.4)]:
        feeds = piper_inputs(phrase, slowness)
        assert_agree(model.run(feeds), piper(feeds), ILL_CONDITIONED_TOLERANCE)


def test_kokoro_agrees_on_either_side_of_its_phases():
    """The phases of its excitation jump by 2π on a rounding error, and the waveform with them."""
    graph = onnx.load(from_hub(*KOKORO))
    pitch, excitation = (
        f"/decoder/decoder/generator/{node}_output_0" for node in ("f0_upsamp/Resize", "Concat_3")
    )
    graph.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, [pitch, excitation]))
    feeds = {
        "input_ids": np.array([[0, 50, 83, 54, 156, 57, 135, 0]]),
        "style": np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }
    content = graph.SerializeToString()
    expected = onnx_runtime(content)(feeds)
    waveform, pitches, _ = rushlight.load(content).run(feeds)
    assert waveform.shape == expected[0].shape
    assert np.isfinite(waveform).all()
    assert_agree([pitches], [expected[1]])

    (maker,) = (node for node in graph.graph.node if excitation in node.output)
    graph.graph.node.remove(maker)
    graph.graph.initializer.append(onnx.numpy_helper.from_array(expected[2], excitation))
    outputs = rushlight.load(graph.SerializeToString(), outputs=["waveform"]).run(feeds)
    assert_agree(outputs, expected[:1], ILL_CONDITIONED_TOLERANCE)


def listen(run, samples, rate):
    """Returns Silero's probability of speech for each 32 ms, and its last state."""
    chunk, context = rate * 32 // 1000, rate * 4 // 1000
    samples = np.pad(samples, ((0, 0), (context, 0)))
    state = np.zeros((2, len(samples), 128), np.float32)
    probabilities = []
    for end in range(context + chunk, samples.shape[1] + 1, chunk):
        window = samples[:, end - chunk - context : end]
        probability, state = run({"input": window, "state": state, "sr": np.array(rate)})
        probabilities.append(probability)
    return [np.hstack(probabilities), state]


def test_one_loaded_silero_follows_streams_at_both_rates():
    path = from_folder("silero_vad.onnx")
    ours, theirs = rushlight.load(path).run, onnx_runtime(path)
    for rate, batch in [(16_000, 1), (8_000, 1), (16_000, 2)]:
        streams = speech(rate, batch)
        expected = listen(theirs, streams, rate)
        assert expected[0].min() < 0.1
        assert expected[0].max() > 0.9
        assert_agree(listen(ours, streams, rate), expected)
