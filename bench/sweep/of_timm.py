"""Architectures of the `timm` package."""

import timm

from bench.sweep.catalog import Entry
from bench.sweep.subject import Subject, of_pictures

_SIDE = 128


def build(entry: Entry) -> Subject:
    config = timm.get_pretrained_cfg(entry.name)
    assert config
    shape = config.input_size if config.fixed_input_size else (3, _SIDE, _SIDE)
    return of_pictures(lambda: timm.create_model(entry.name), (1, *shape))
