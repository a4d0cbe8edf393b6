"""Published models that hear or speak, against ONNX Runtime."""

import json

import numpy as np
import pytest
from real_models import ILL_CONDITIONED_TOLERANCE, assert_agree, from_folder, from_hub, onnx_runtime

import rushlight

PIPER = ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
PIPER_RATE = 22_050
PHRASES = ["həlˈoʊ.", "ðə kˈændəl bˈɜːnz ˈɔːl nˈaɪt lˈɔŋ."]  # noqa: RUF001


def piper_inputs(phonemes, slowness=1.0):
    repository, name = PIPER
    ids = json.loads(from_hub(repository, f"{name}.json").read_text())["phoneme_id_map"]
    spaced = f"^_{'_'.join(phonemes)}_$"
    return {
        "input": np.array([[ids[phoneme][0] for phoneme in spaced]]),
        "input_lengths": np.array([len(spaced)]),
        "scales": np.array([0, slowness, 0], np.float32),  # the first and last are of noise
    }


@pytest.fixture(scope="module")
def piper():
    return onnx_runtime(from_hub(*PIPER))


def test_piper_speaks_phrases_of_different_lengths(piper):
    model = rushlight.load(from_hub(*PIPER))
    for phrase, slowness in [(PHRASES[0], 1.0), (PHRASES[1], 1.0), (PHRASES[0], 1.4)]:
        feeds = piper_inputs(phrase, slowness)
        assert_agree(model.run(feeds), piper(feeds), ILL_CONDITIONED_TOLERANCE)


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


def test_one_loaded_silero_follows_streams_at_both_rates(piper):
    path = from_folder("silero_vad.onnx")
    ours, theirs = rushlight.load(path).run, onnx_runtime(path)
    speech = np.pad(piper(piper_inputs(PHRASES[1]))[0].ravel(), PIPER_RATE // 2)
    for rate, batch in [(16_000, 1), (8_000, 1), (16_000, 2)]:
        times = np.arange(0, len(speech), PIPER_RATE / rate)
        samples = np.interp(times, np.arange(len(speech)), speech).astype(np.float32)
        streams = np.stack([np.roll(samples, row * rate // 4) for row in range(batch)])
        expected = listen(theirs, streams, rate)
        assert expected[0].min() < 0.1
        assert expected[0].max() > 0.9
        assert_agree(listen(ours, streams, rate), expected)
