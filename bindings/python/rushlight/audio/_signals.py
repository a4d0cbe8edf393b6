"""Signals: their files, rates and filters."""

from typing import Any

import numpy as np

from rushlight import _core
from rushlight._arguments import File, file_content, optional_path, real_number, whole_number
from rushlight._errors import BadInputError
from rushlight._tensors import Array, input_tensor, to_array
from rushlight.audio._arrays import Stream, moved, samples_of


def _rate(rate: float | None, what: str) -> int:
    hertz = real_number(rate, what)
    if not hertz.is_integer():
        raise BadInputError(f"{what} is {rate}. Pass a whole number of hertz.")
    return whole_number(int(hertz), what)


def _samples_in(seconds: float, rate: int, what: str) -> int:
    if not real_number(seconds, what) >= 0:
        raise BadInputError(f"{what} is {seconds}. Pass seconds, from 0.")
    return int(min(seconds * rate, 2**62))


def load(
    path: File,
    *,
    sr: float | None = 22050,
    mono: bool = True,
    offset: float = 0.0,
    duration: float | None = None,
) -> tuple[Array, int]:
    """A WAV, FLAC or MP3 file's samples and their rate. `sr=None` keeps the file's."""
    content = file_content(path)
    if content is None:
        tensor, rate = _core.load_sound(optional_path(path, "path"), bool(mono))
    else:
        tensor, rate = _core.decode_sound(content, bool(mono))
    samples = to_array(tensor)[..., _samples_in(offset, rate, "offset") :]
    if duration is not None:
        samples = samples[..., : _samples_in(duration, rate, "duration")]
    if samples.ndim == 2 and len(samples) == 1:
        samples = samples[0]
    if sr is None:
        return samples, rate
    return resample(samples, orig_sr=rate, target_sr=sr), _rate(sr, "sr")


def save(path: File, y: Any, sr: float) -> None:
    """A 16-bit WAV of [samples] or [channels, samples], which are clipped."""
    _core.save_sound(samples_of(y), _rate(sr, "sr"), optional_path(path, "path"))


class Resampler(Stream):
    """Band-limited, with no delay. Call it on whole signals, or push one in parts."""

    def __init__(self, orig_sr: float, target_sr: float) -> None:
        super().__init__(_core.Resampler(_rate(orig_sr, "orig_sr"), _rate(target_sr, "target_sr")))


def resample(y: Any, *, orig_sr: float, target_sr: float, axis: int = -1) -> Array:
    return moved(Resampler(orig_sr, target_sr)(moved(y, axis, -1)), -1, axis)


def trim(
    y: Any, *, top_db: float = 60, frame_length: int = 2048, hop_length: int = 512
) -> tuple[Array, Array]:
    """The signal without the silence at its ends, and where that part begins and ends."""
    samples = samples_of(y)
    begin, end = _core.trim(
        samples,
        real_number(top_db, "top_db"),
        whole_number(frame_length, "frame_length"),
        whole_number(hop_length, "hop_length"),
    )
    return to_array(samples)[..., begin:end], np.array([begin, end])


def lfilter(b: Any, a: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    """The filtered signal; with a state `zi`, the final state too."""
    state = (
        None if zi is None else input_tensor(moved(zi, axis if np.ndim(zi) > 1 else 0, -1), "zi")
    )
    signals = input_tensor(moved(x, axis, -1), "x")
    filtered, final = _core.lfilter(input_tensor(b, "b"), input_tensor(a, "a"), signals, state)
    y = moved(to_array(filtered), -1, axis)
    return y if zi is None else (y, moved(to_array(final), -1, axis))


def lfilter_zi(b: Any, a: Any) -> Array:
    """The state in which the filter has settled on a constant 1."""
    return to_array(_core.lfilter_zi(input_tensor(b, "b"), input_tensor(a, "a")))


def filtfilt(b: Any, a: Any, x: Any, axis: int = -1, *, padlen: int | None = None) -> Array:
    """Forwards and backwards, so with no delay."""
    signals = input_tensor(moved(x, axis, -1), "x")
    edge = -1 if padlen is None else whole_number(padlen, "padlen")
    filtered = _core.filtfilt(input_tensor(b, "b"), input_tensor(a, "a"), signals, edge)
    return moved(to_array(filtered), -1, axis)
