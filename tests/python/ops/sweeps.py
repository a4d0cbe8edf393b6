"""Seeded random cases of one node, whose inputs may lie any way in memory."""

import numpy as np
from single_node import Node

import rushlight


def scrambled(array, seed=0):
    """The same elements, with gaps between them and the axes in another order in memory."""
    if array.ndim == 0:
        return array
    order = np.random.default_rng([seed, *array.shape]).permutation(array.ndim)
    spread = np.repeat(array.transpose(order), 2, axis=0).copy()
    return spread[::2].transpose(np.argsort(order))


def assert_all_match(results, expected, tolerance=0.0):
    for result, wanted in zip(results, expected, strict=True):
        if tolerance and wanted.dtype.kind == "f":
            np.testing.assert_allclose(result, wanted, rtol=tolerance, atol=tolerance, strict=True)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)


def as_list(results):
    return results if isinstance(results, list) else [results]


class Case(Node):
    """Arrays are the model's inputs, None is an absent one, and anything else is a constant."""

    def __init__(self, op_type, *inputs, opset=22, **options):
        constants = [i for i, value in enumerate(inputs) if not isinstance(value, np.ndarray)]
        super().__init__(op_type, *inputs, opset=opset, constants=constants, **options)

    def results(self):
        """Rushlight's, which must not depend on how the inputs lie."""
        model = rushlight.load(self.model.SerializeToString(), threads=2)
        results = model.run(self.feeds)
        assert_all_match(model.run({k: scrambled(v) for k, v in self.feeds.items()}), results, 1e-5)
        return results

    def gives(self, *expected, tolerance=0.0):
        assert_all_match(self.results(), [np.asarray(y) for y in expected], tolerance)

    def matches_reference(self, tolerance=0.0):
        self.gives(*as_list(self.reference()), tolerance=tolerance)

    def matches_onnx_runtime(self, tolerance=0.0):
        self.gives(*as_list(self.onnx_runtime()), tolerance=tolerance)


def seeds(count):
    """A generator of random numbers for each case of a sweep."""
    return (np.random.default_rng(seed) for seed in range(count))


def pick(rng, options):
    return options[rng.integers(len(options))]


def sizes(rng, count, low, high):
    return rng.integers(low, high + 1, count).tolist()


def values(rng, shape, dtype=np.float32):
    """Whole numbers are few, so that there are ties and zeros."""
    if dtype is object:
        return rng.choice(np.array(["", "a", "ab", "b", "é"], object), tuple(shape))
    if np.dtype(dtype).kind == "f":
        return np.asarray(rng.standard_normal(shape), dtype)
    return np.asarray(rng.integers(-3 if np.dtype(dtype).kind == "i" else 0, 4, shape), dtype)
