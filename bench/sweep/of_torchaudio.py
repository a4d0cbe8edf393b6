"""Transforms and models of `torchaudio`, which only the older environment has."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torchaudio import models, transforms

from bench.networks.seeding import pictures
from bench.saving import Arguments
from bench.sounds import voice
from bench.sweep.catalog import Entry
from bench.sweep.subject import Subject, enlivened

_RATE = 16_000
_FEATURES = 40


def _sound(seed: int) -> Tensor:
    samples = torch.from_numpy(voice(0.5, _RATE)).roll(500 * seed)[None]
    return samples + 0.02 * torch.randn(
        samples.shape, generator=torch.Generator().manual_seed(seed)
    )


def _waveform(seed: int) -> Arguments:
    return (_sound(seed),)


def _wav2vec2() -> nn.Module:
    network: nn.Module = models.wav2vec2_model(
        extractor_mode="group_norm",
        extractor_conv_layer_config=[(64, 10, 5), *[(64, 3, 2)] * 4, *[(64, 2, 2)] * 2],
        extractor_conv_bias=False,
        encoder_embed_dim=128,
        encoder_projection_dropout=0.1,
        encoder_pos_conv_kernel=16,
        encoder_pos_conv_groups=4,
        encoder_num_layers=2,
        encoder_num_heads=4,
        encoder_attention_dropout=0.1,
        encoder_ff_interm_features=256,
        encoder_ff_interm_dropout=0.1,
        encoder_dropout=0.1,
        encoder_layer_norm_first=False,
        encoder_layer_drop=0.1,
        aux_num_out=29,
    )
    return network


_RECIPES: dict[str, tuple[Callable[[], nn.Module], Callable[[int], Arguments]]] = {
    "mel_spectrogram": (
        lambda: nn.Sequential(transforms.MelSpectrogram(n_mels=64), transforms.AmplitudeToDB()),
        _waveform,
    ),
    "mfcc": (lambda: transforms.MFCC(melkwargs={"n_mels": 64}), _waveform),
    "resample": (lambda: transforms.Resample(_RATE, 22_050), _waveform),
    "inverse_spectrogram": (
        lambda: nn.Sequential(transforms.Spectrogram(power=None), transforms.InverseSpectrogram()),
        _waveform,
    ),
    "wav2vec2": (_wav2vec2, lambda seed: (_sound(seed), torch.tensor([7000]))),
    "conformer": (
        lambda: models.Conformer(_FEATURES, 4, 128, num_layers=2, depthwise_conv_kernel_size=15),
        lambda seed: (pictures((2, 50, _FEATURES), seed), torch.tensor([50, 37 + seed % 9])),
    ),
    "conv_tasnet": (
        lambda: models.ConvTasNet(enc_num_feats=64, msk_num_hidden_feats=64, msk_num_stacks=1),
        lambda seed: (_sound(seed)[None],),
    ),
    "deepspeech": (
        lambda: models.DeepSpeech(_FEATURES, n_hidden=128),
        lambda seed: (pictures((2, 1, 30, _FEATURES), seed),),
    ),
}


def build(entry: Entry) -> Subject:
    architecture, draw = _RECIPES[entry.name]
    return Subject(enlivened(architecture), draw)
