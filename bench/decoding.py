"""Greedy decoding with a cache of keys and values, whichever engine takes the steps."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bench.accuracy import Array

PAST = "past_key_values."
PRESENT = "present."

Runner = Callable[[dict[str, Array]], list[Array]]
Step = Callable[[dict[str, Array]], Array]
"""Returns the logits. It goes on from its last cache, unless the inputs hold another."""


def feedback(outputs: Iterable[str]) -> dict[str, str]:
    """For each output that is a part of the cache, the input that takes it at the next step."""
    return {name: name.replace(PRESENT, PAST) for name in outputs if name.startswith(PRESENT)}


def by_hand(run: Runner, outputs: Sequence[str]) -> Step:
    """Carries the cache from step to step as the caller's own arrays."""
    pairs = feedback(outputs)
    cache: dict[str, Array] = {}

    def step(feeds: dict[str, Array]) -> Array:
        results = dict(zip(outputs, run(cache | feeds), strict=True))
        cache.update({past: results[present] for present, past in pairs.items()})
        return results["logits"]

    return step


def greedy(step: Step, feeds: dict[str, Array], tokens: int) -> Array:
    """Returns the logits that each token was chosen by, as [batch, tokens, vocabulary]."""
    chosen_by = []
    for _ in range(tokens):
        logits = step(feeds)[:, -1]
        chosen_by.append(logits)
        mask = feeds["attention_mask"]
        feeds = {
            "input_ids": logits.argmax(axis=-1, keepdims=True),
            "attention_mask": np.concatenate([mask, mask[:, -1:]], axis=1),
            "position_ids": feeds["position_ids"][:, -1:] + 1,
        }
    return np.stack(chosen_by, axis=1)
