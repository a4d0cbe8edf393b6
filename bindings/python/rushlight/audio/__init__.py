"""Sound before and after a model, by the names of librosa, SciPy, NumPy and torchaudio.

Signals lie along the last axis. Results are float32 or complex64, but for the plain Fourier
transforms and the filters, which keep double precision.

samples, rate = audio.load("speech.wav", sr=16000)
features = audio.whisper_log_mel(samples)
"""

from rushlight.audio._features import (
    amplitude_to_db,
    fbank,
    mfcc,
    power_to_db,
    standardize,
    whisper_log_mel,
)
from rushlight.audio._signals import (
    Resampler,
    filtfilt,
    lfilter,
    lfilter_zi,
    load,
    resample,
    save,
    trim,
)
from rushlight.audio._spectra import (
    Spectrogram,
    fft,
    get_window,
    ifft,
    irfft,
    istft,
    magphase,
    mel,
    melspectrogram,
    rfft,
    spectrogram,
    stft,
)

__all__ = [
    "Resampler",
    "Spectrogram",
    "amplitude_to_db",
    "fbank",
    "fft",
    "filtfilt",
    "get_window",
    "ifft",
    "irfft",
    "istft",
    "lfilter",
    "lfilter_zi",
    "load",
    "magphase",
    "mel",
    "melspectrogram",
    "mfcc",
    "power_to_db",
    "resample",
    "rfft",
    "save",
    "spectrogram",
    "standardize",
    "stft",
    "trim",
    "whisper_log_mel",
]
