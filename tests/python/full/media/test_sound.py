"""Sound, against NumPy, SciPy, librosa, torchaudio, Transformers and libsndfile."""

import io

import librosa
import numpy as np
import pytest
import scipy.signal
import soundfile
import transformers

import rushlight
from bench import older
from bench.torchaudio_features import kaldi_fbank, mel_spectrogram
from rushlight import audio

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def sound(*shape):
    """A sweep in noise."""
    time = np.arange(shape[-1]) / 16000
    noise = np.random.default_rng(0).normal(0, 0.05, shape)
    return (0.5 * np.sin(2 * np.pi * (200 + 1500 * time) * time) + noise).astype(np.float32)


def assert_near(actual, expected, share=1e-4):
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= share * np.abs(expected).max()


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_transforms_of_any_length_are_numpys(name):
    for length in [2, 3, 7, 64, 97, 400, 1001, 4099]:
        signal = sound(2, length).astype(float)
        signal = signal if name == "rfft" else signal + 1j * signal[::-1]
        for options in [{}, {"n": 1}, {"n": length + 5}, {"n": 4, "axis": 0}]:
            assert_near(
                getattr(audio, name)(signal, **options),
                getattr(np.fft, name)(signal, **options),
                1e-10,
            )


@pytest.mark.parametrize(
    "window",
    [
        *("hann", "hamming", "blackman", "blackmanharris", "nuttall"),
        *("bartlett", "boxcar", "cosine", "tukey"),
        ("kaiser", 8),
        ("gaussian", 7),
        ("tukey", 0.2),
    ],
)
def test_windows_are_scipys(window):
    for length in (1, 5, 64):
        for periodic in (True, False):
            assert_near(
                audio.get_window(window, length, periodic),
                scipy.signal.get_window(window, length, periodic),
                1e-6,
            )


FRAMINGS = [
    {},
    {"n_fft": 400, "hop_length": 160, "pad_mode": "reflect"},
    {"n_fft": 512, "win_length": 401, "window": "hamming", "center": False},
    {"n_fft": 441, "hop_length": 100, "pad_mode": "edge"},
    {"n_fft": 254, "window": ("kaiser", 5)},
]


@pytest.mark.parametrize("options", FRAMINGS)
def test_stft_and_its_inverse_are_librosas(options):
    signal = sound(2, 5003)
    expected = librosa.stft(signal, **options)
    assert_near(audio.stft(signal, **options), expected)
    assert_near(audio.spectrogram(signal, power=1.5, **options), np.abs(expected) ** 1.5)
    back = {name: value for name, value in options.items() if name != "pad_mode"}
    for length in (None, 4000, 5003):
        assert_near(
            audio.istft(expected, length=length, **back),
            librosa.istft(expected, length=length, **back),
        )
    for ours, theirs in zip(
        audio.magphase(expected, power=2), librosa.magphase(expected, power=2), strict=True
    ):
        assert_near(ours, theirs)


@pytest.mark.parametrize(
    "bank", [{}, {"htk": True, "n_mels": 40, "fmin": 50, "fmax": 7000}, {"n_mels": 80, "power": 1}]
)
@pytest.mark.parametrize("options", FRAMINGS)
def test_mel_spectrograms_and_cepstra_are_librosas(options, bank):
    given = {"y": sound(6000), "sr": 16000, **options, **bank}
    assert_near(audio.melspectrogram(**given), librosa.feature.melspectrogram(**given))
    assert_near(
        audio.mfcc(n_mfcc=13, lifter=22, **given),
        librosa.feature.mfcc(n_mfcc=13, lifter=22, **given),
    )


@pytest.mark.parametrize(
    "options", [{"center": False}, {"length": 6000}, {"hop_length": 600}], ids=str
)
def test_where_windows_all_but_vanish_istft_is_librosas_in_double_precision(options):
    spectra = librosa.stft(
        sound(5003), n_fft=512, **{k: v for k, v in options.items() if k != "length"}
    )
    assert_near(audio.istft(spectra, **options), librosa.istft(spectra.astype(complex), **options))


def test_torchaudios_mel_spectrogram_is_a_matter_of_arguments():
    signal = sound(6000)
    actual = audio.melspectrogram(
        y=signal,
        sr=16000,
        n_fft=400,
        hop_length=200,
        n_mels=64,
        htk=True,
        norm=None,
        pad_mode="reflect",
    )
    assert_near(actual, older.call(mel_spectrogram, signal, n_mels=64))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_mel_bins": 80, "window_type": "hamming", "snip_edges": False, "subtract_mean": True},
        {"use_energy": True, "energy_floor": 0.0, "high_freq": -400.0, "window_type": "hanning"},
        {"use_energy": True, "raw_energy": False, "htk_compat": True, "remove_dc_offset": False},
        {
            "use_power": False,
            "use_log_fbank": False,
            "round_to_power_of_two": False,
            "window_type": "blackman",
        },
        {
            "sample_frequency": 8000.0,
            "frame_length": 32.0,
            "preemphasis_coefficient": 0.0,
            "window_type": "rectangular",
        },
    ],
)
def test_kaldis_filter_bank_is_torchaudios(options):
    signal = sound(1, 12345) * 32768
    assert_near(audio.fbank(signal, **options), older.call(kaldi_fbank, signal, **options))


@pytest.mark.parametrize(("bands", "samples"), [(80, 20_000), (128, 500_000)])
def test_whispers_features_are_transformers(bands, samples):
    signal = sound(samples)
    expected = transformers.WhisperFeatureExtractor(bands)(
        signal, sampling_rate=16000
    ).input_features[0]
    assert_near(audio.whisper_log_mel(signal, bands), expected)


def test_levels_are_the_originals():
    signal = sound(3000)
    for options in [{}, {"ref": np.max, "top_db": 30}, {"ref": 0.1, "amin": 1e-3, "top_db": None}]:
        assert_near(audio.power_to_db(signal, **options), librosa.power_to_db(signal, **options))
        assert_near(
            audio.amplitude_to_db(signal, **options), librosa.amplitude_to_db(signal, **options)
        )
    expected = transformers.Wav2Vec2FeatureExtractor()(signal, sampling_rate=16000).input_values[0]
    assert_near(audio.standardize(signal), expected)
    for padded in (
        np.pad(signal, (5000, 7001)),
        np.pad(sound(2, 999), ((0, 0), (4000, 0))),
        signal * 0,
    ):
        for options in [{}, {"top_db": 10, "frame_length": 255, "hop_length": 60}]:
            for ours, theirs in zip(
                audio.trim(padded, **options), librosa.effects.trim(padded, **options), strict=True
            ):
                np.testing.assert_array_equal(ours, theirs)


def test_filters_are_scipys():
    signal = sound(2, 900)
    for b, a in [scipy.signal.butter(5, 0.2), ([1, -0.97], [1]), ([2], [4, -1, 0.5])]:
        assert_near(
            audio.lfilter(b, a, signal.T, axis=0), scipy.signal.lfilter(b, a, signal.T, axis=0)
        )
        assert_near(audio.filtfilt(b, a, signal), scipy.signal.filtfilt(b, a, signal))
        state = scipy.signal.lfilter_zi(b, a)
        assert_near(audio.lfilter_zi(b, a), state)
        start = state * signal[:, :1]
        for ours, theirs in zip(
            audio.lfilter(b, a, signal, zi=start),
            scipy.signal.lfilter(b, a, signal, zi=start),
            strict=True,
        ):
            assert_near(ours, theirs)


@pytest.mark.parametrize(
    ("old", "new"), [(44100, 16000), (48000, 16000), (8000, 16000), (22050, 48000), (44101, 16000)]
)
def test_the_resampler_passes_its_band_and_rejects_the_rest(old, new):
    def tone(hertz, rate):
        return np.sin(2 * np.pi * hertz * np.arange(rate // 2) / rate)

    resampler = audio.Resampler(old, new)
    inner = slice(1000, new // 2 - 1000)
    for share in (0.01, 0.5, 0.91):
        hertz = share * min(old, new) / 2
        assert np.abs(resampler(tone(hertz, old))[inner] - tone(hertz, new)[inner]).max() < 2e-5
    for hertz in np.linspace(new / 2, old / 2, 9) if old > new else ():
        assert np.abs(resampler(tone(hertz, old))[inner]).max() < 10 ** (-110 / 20)
    assert len(resampler(sound(1001))) == len(
        librosa.resample(sound(1001), orig_sr=old, target_sr=new)
    )


def test_streams_equal_the_whole():
    signal = sound(5000)
    filters = audio.mel(sr=16000, n_fft=400, n_mels=20)
    for stream in (
        audio.Resampler(44100, 16000),
        audio.Spectrogram(n_fft=400, pad_mode="reflect", filters=filters),
        audio.Spectrogram(n_fft=64, power=None),
    ):
        parts = [stream.push(part) for part in np.split(signal, [1, 1, 150, 700, 4999])]
        whole = np.concatenate([*parts, stream.push(signal[:0], last=True)], axis=-1)
        np.testing.assert_array_equal(whole, stream(signal))


def written(format, subtype, channels=2, **options):
    file = io.BytesIO()
    soundfile.write(file, sound(channels, 9000).T, 16000, subtype, format=format, **options)
    return file.getvalue()


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(
    ("format", "subtype"),
    [
        *(("WAV", each) for each in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *(("WAV", each) for each in ("ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM")),
        *((each, "PCM_24") for each in ("WAVEX", "RF64", "W64", "FLAC")),
        ("W64", "IMA_ADPCM"),
        ("FLAC", "PCM_16"),
        ("MP3", "MPEG_LAYER_III"),
    ],
)
def test_files_have_libsndfiles_samples(format, subtype, channels):
    file = written(format, subtype, channels)
    for mono in (True, False):
        expected, _ = librosa.load(io.BytesIO(file), sr=None, mono=mono)
        samples, rate = audio.load(file, sr=None, mono=mono)
        assert rate == 16000
        assert_near(samples, expected)
    with pytest.raises(rushlight.DamagedError, match="cut off"):
        audio.load(file[: len(file) // 2])


def test_files_read_as_recorders_leave_them():
    clean = written("WAV", "PCM_16")
    expected, _ = audio.load(clean)
    tag = b"ID3\3\0\0\0\0\0\x0a" + bytes(10)
    for size in (bytes(4), b"\xff" * 4):
        np.testing.assert_array_equal(
            audio.load(clean[:4] + size + clean[8:40] + size + clean[44:])[0], expected
        )
    np.testing.assert_array_equal(
        audio.load(tag + written("FLAC", "PCM_16"))[0], audio.load(written("FLAC", "PCM_16"))[0]
    )
    assert_near(audio.load(written("WAV", "PCM_16", endian="BIG"))[0], expected)


@pytest.mark.parametrize(
    "tail", [b"TAG" + b"\xff" * 125, b"APETAGEX" + bytes(24), bytes(300), b"\n"]
)
def test_an_mp3_is_whole_whatever_follows_it(tail):
    clean = written("MP3", "MPEG_LAYER_III")
    np.testing.assert_array_equal(audio.load(clean + tail)[0], audio.load(clean)[0])


def test_a_saved_sound_opens_in_libsndfile(tmp_path):
    audio.save(tmp_path / "a.wav", sound(2, 500), 22050)
    samples, rate = soundfile.read(tmp_path / "a.wav")
    assert rate == 22050
    assert_near(samples.T, sound(2, 500))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: audio.load(b"OggS" + bytes(40)), "Ogg"),
        (lambda: audio.load(b""), "empty"),
        (lambda: audio.load(written("WAV", "PCM_16"), offset=-1), "offset"),
        (lambda: audio.save("a.flac", sound(9), 8000), "WAV alone"),
        (lambda: audio.get_window("kaiser", 8), "parameter"),
        (lambda: audio.whisper_log_mel(sound(2, 999).T), "last axis"),
        (lambda: audio.stft(np.zeros(4000, np.int16)), "32768"),
        (lambda: audio.stft(sound(4000), hop_length=0), "hop_length"),
        (lambda: audio.stft(sound(4000), n_fft=64, win_length=65), "n_fft is 64"),
        (lambda: audio.stft(sound(4000), n_fft=2**30), "16777216"),
        (lambda: audio.stft(sound(4000), window="parzen"), '"parzen" is not supported'),
        (lambda: audio.resample(sound(10), orig_sr=0, target_sr=1), "rate"),
        (lambda: audio.filtfilt([1, 1], [1], sound(3)), "padlen"),
        (lambda: audio.fbank(sound(999), dither=1.0), "dither"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(rushlight.Error, match=message):
        call()
