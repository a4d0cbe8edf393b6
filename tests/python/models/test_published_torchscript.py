"""TorchScript files that other people made, against `torch.jit.load`."""

import numpy as np
import pytest
import torch
from piper_voice import speech
from real_models import assert_agree, from_folder

import rushlight

POSTS = [
    "My sourdough starter smells of acetone. Can it still be saved?",
    "What is the best way to learn to sail on a small lake?",
    "Über den Wolken 🌥 muss die Freiheit wohl grenzenlos sein. " * 9,
]


def both(name):
    path = from_folder(name)
    return rushlight.load(path), torch.jit.load(path)


def test_a_classifier_scripted_in_2019_scores_posts_of_any_length():
    ours, theirs = both("reddit.pt")
    for post in [*POSTS, POSTS[0][::-1]]:
        text = np.array([list(post.encode())], np.uint8)
        assert_agree([ours(text)], [theirs(torch.from_numpy(text)).detach().numpy()])


@pytest.fixture
def silero():
    return both("silero_vad.jit")


def chunks(samples, rate):
    """Of 32 ms each, which leaves out the last few samples."""
    size = rate * 32 // 1000
    return [samples[..., end - size : end] for end in range(size, samples.shape[-1] + 1, size)]


def listen(silero, samples, rate):
    """Checks each chunk's probability of speech, and returns them all."""
    ours, theirs = silero
    heard = [ours(chunk, rate) for chunk in chunks(samples, rate)]
    with torch.no_grad():
        expected = [theirs(torch.from_numpy(chunk), rate) for chunk in chunks(samples, rate)]
    assert_agree([np.hstack(heard)], [np.hstack(expected)])
    return np.hstack(heard)


@pytest.mark.parametrize("rate", [8_000, 16_000, 48_000])
def test_silero_follows_a_stream(silero, rate):
    assert np.ptp(listen(silero, speech(rate), rate)) > 0.8


def test_silero_keeps_its_state_until_reset_states(silero):
    ours, theirs = silero
    first, second = (listen(silero, speech(16_000), 16_000) for _ in range(2))
    assert np.abs(second - first).max() > 0.01

    assert ours.call("reset_states") is None
    theirs.reset_states()
    np.testing.assert_allclose(listen(silero, speech(16_000), 16_000), first, atol=1e-5)


def test_silero_starts_afresh_when_the_rate_or_the_batch_changes(silero):
    for rate, batch in [(16_000, 1), (8_000, 1), (8_000, 3), (16_000, 3), (16_000, 1)]:
        listen(silero, speech(rate, batch), rate)


def test_silero_takes_chunks_without_a_batch_axis(silero):
    listen(silero, speech(16_000)[0], 16_000)


def test_two_loaded_sileros_have_a_state_each(silero):
    other, _ = both("silero_vad.jit")
    for chunk in chunks(speech(16_000), 16_000)[10:30]:
        other(chunk[:, ::-1].copy(), 16_000)
        listen(silero, chunk, 16_000)


@pytest.mark.parametrize("rate", [8_000, 16_000])
def test_silero_hears_whole_recordings_with_audio_forward(silero, rate):
    ours, theirs = silero
    for length in [rate, rate + 77, 2 * rate]:
        samples = speech(rate, batch=2)[:, :length].copy()
        expected = theirs.audio_forward(torch.from_numpy(samples), rate).numpy()
        assert_agree([ours.call("audio_forward", samples, sr=rate)], [expected])
    listen(silero, speech(rate, batch=2), rate)  # from the state that the last recording left


@pytest.mark.parametrize(
    ("shape", "rate", "message"),
    [
        ((1, 600), 16_000, "Provided number of samples is 600 (Supported values: 256 for 8000"),
        ((1, 100), 16_000, "Input audio chunk is too short"),
        ((1, 1, 512), 16_000, "Too many dimensions for input audio chunk 3"),
        ((1, 512), 44_100, "Supported sampling rates: [8000, 16000] (or multiply of 16000)"),
    ],
)
def test_silero_refuses_in_its_authors_words_and_the_stream_goes_on(silero, shape, rate, message):
    ours, theirs = silero
    before, after = np.split(speech(16_000), [16_000], axis=1)
    listen(silero, before, 16_000)
    with pytest.raises(torch.jit.Error) as their_refusal:
        theirs(torch.zeros(shape), rate)
    with pytest.raises(rushlight.Error) as our_refusal:
        ours(np.zeros(shape, np.float32), rate)
    assert message in str(their_refusal.value)
    assert message in str(our_refusal.value)
    listen(silero, after, 16_000)
