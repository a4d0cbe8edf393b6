"""A published text-to-speech model, which also gives the models that listen something to hear."""

import json
from functools import cache

import numpy as np
from real_models import from_hub, onnx_runtime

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


@cache
def _sentence():
    (waveform,) = onnx_runtime(from_hub(*PIPER))(piper_inputs(PHRASES[1]))
    return np.pad(waveform.ravel(), PIPER_RATE // 2)


def speech(rate, batch=1):
    """A sentence with silence around it, each row a quarter of a second later than the last."""
    times = np.arange(0, len(_sentence()), PIPER_RATE / rate)
    samples = np.interp(times, np.arange(len(_sentence())), _sentence()).astype(np.float32)
    return np.stack([np.roll(samples, row * rate // 4) for row in range(batch)])
