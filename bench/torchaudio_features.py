"""torchaudio's features on arrays, for calls through bench.older."""

from typing import Any

import numpy as np
import numpy.typing as npt
import torch

Floats = npt.NDArray[np.float32]


def kaldi_fbank(waveform: Floats, **options: Any) -> Floats:
    from torchaudio.compliance import kaldi

    return np.asarray(kaldi.fbank(torch.from_numpy(waveform), **options))


def mel_spectrogram(signal: Floats, **options: Any) -> Floats:
    from torchaudio import transforms

    return np.asarray(transforms.MelSpectrogram(**options)(torch.from_numpy(signal)))
