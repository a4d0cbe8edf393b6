"""A made-up sound that models of speech take for a voice."""

import numpy as np

from bench.accuracy import Array

_HARMONICS = 19
_SYLLABLES_PER_SECOND = 2


def voice(seconds: float, rate: int) -> Array:
    """Returns a buzz whose pitch wanders around 140 Hz, in syllables with silence between."""
    time = np.arange(round(seconds * rate)) / rate
    pitch = 140 + 40 * np.sin(2 * np.pi * 0.7 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, _HARMONICS + 1))
    loudness = np.maximum(np.sin(2 * np.pi * _SYLLABLES_PER_SECOND * time), 0)
    return np.asarray(0.1 * loudness * buzz, np.float32)
