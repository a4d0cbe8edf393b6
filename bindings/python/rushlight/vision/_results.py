"""From a model's outputs to pictures, classes, boxes and keypoints."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rushlight import _core
from rushlight._arguments import choice, instance_of, positive_count, real_number, whole_number
from rushlight._errors import BadInputError
from rushlight._tensors import Array, input_tensor, to_array
from rushlight._values import from_value
from rushlight.vision._convert import Placement, interpolation_number
from rushlight.vision._images import as_frame, as_picture

# In the order of the C ABI's enums.
_RANGES = ("auto", "fixed", "minmax", "logits", "classes")
_FLAWS = (
    None,
    "one value",
    "one class",
    "stretched",
    "dark",
    "flat",
    "mostly black",
    "mostly white",
    "hidden",
)
_DETECTORS = ("yolo", "yolov5", "ssd", "detr", "corners")


class Rendering(NamedTuple):
    image: Array
    range: str | tuple[float, float]
    """As it was chosen, in a form that `render` takes."""
    min: float
    max: float
    flaw: str | None
    """Why the picture may show little. "stretched" means that its likeliest range gave black."""


class Detections(NamedTuple):
    boxes: Array
    """[n, 4]: left, top, right and bottom. The best comes first."""
    scores: Array
    labels: Array
    candidates: Array
    """Their places among the model's."""


def _raw_of(placement: Placement | None) -> _core.Placement | None:
    return None if placement is None else instance_of(placement, Placement, "placement")._raw


def render(
    tensor: Any,
    range: str | Sequence[float] = "auto",
    *,
    bgr: bool = False,
    channels_last: bool = False,
) -> Rendering:
    """A tensor's first picture. `range` is (black, white), "minmax", "logits" or "classes"."""
    settings: dict[str, Any] = {"bgr": bool(bgr), "channels_last": bool(channels_last)}
    if isinstance(range, str):
        settings["range"] = choice(range, _RANGES, "range")
    elif isinstance(range, Sequence) and len(range) == 2:
        black, white = (real_number(end, "range") for end in range)
        settings |= {"range": _RANGES.index("fixed"), "black": black, "white": white}
    else:
        raise BadInputError(f"range is {range!r}. Pass (black, white), or a name.")
    pixels, kind, black, white, low, high, flaw = _core.render(
        input_tensor(tensor, "tensor"), settings
    )
    chosen = (black, white) if _RANGES[kind] == "fixed" else _RANGES[kind]
    return Rendering(as_picture(pixels), chosen, low, high, _FLAWS[flaw])


def restore(image: Any, placement: Placement, interpolation: Any = "bilinear") -> Array:
    """Takes a picture of the whole tensor, such as a mask, to the source's size and orientation."""
    number = interpolation_number(interpolation)
    return as_picture(
        _core.restore(
            as_frame(image)._image, instance_of(placement, Placement, "placement")._raw, number
        )
    )


def cut_out(image: Any, mask: Any) -> Array:
    """RGBA, whose alpha is the mask."""
    return as_picture(_core.cut_out(as_frame(image)._image, as_frame(mask)._image))


def overlay(image: Any, mask: Any, color: Sequence[int] = (255, 0, 0), alpha: float = 0.5) -> Array:
    """A grey mask lays `color` on. One in colour lays its own colours on, but for black."""
    if np.shape(color) != (3,) or not all(level in range(256) for level in color):
        raise BadInputError(f"color is {color!r}. Pass red, green and blue, from 0 to 255.")
    packed = int.from_bytes(bytes(map(int, color)), "big")
    opacity = real_number(alpha, "alpha")
    return as_picture(_core.overlay(as_frame(image)._image, as_frame(mask)._image, packed, opacity))


def topk(input: Any, k: int, *, activation: str | None = None) -> tuple[Array, Array]:
    """Values and indices along the last axis, after any "softmax" or "sigmoid"."""
    number = choice(activation, (None, "softmax", "sigmoid"), "activation")
    values, indices = _core.top_k(input_tensor(input, "input"), whole_number(k, "k"), number)
    return to_array(values), to_array(indices)


def nms(boxes: Any, scores: Any, iou_threshold: float) -> Array:
    """The places of the boxes that are kept, the best first."""
    return batched_nms(boxes, scores, None, iou_threshold)


def batched_nms(boxes: Any, scores: Any, idxs: Any, iou_threshold: float) -> Array:
    """The same, where boxes compete only with those of their own class in `idxs`."""
    kept = _core.suppress(
        input_tensor(boxes, "boxes"),
        input_tensor(scores, "scores"),
        real_number(iou_threshold, "iou_threshold"),
        None if idxs is None else input_tensor(idxs, "idxs"),
    )
    return to_array(kept)


def decode_boxes(
    detector: str,
    boxes: Any,
    scores: Any = None,
    *,
    anchors: Any = None,
    variances: tuple[float, float] = (0.1, 0.2),
    num_classes: int | None = None,
    score_threshold: float = 0.25,
    iou_threshold: float | None = None,
    class_agnostic: bool = False,
    max_detections: int | None = 300,
    placement: Placement | None = None,
) -> Detections:
    """One picture's objects, from a "yolo", "yolov5", "ssd" or "detr", or from plain "corners".

    `iou_threshold` is 0.45 by default, and for DETR none. With a `placement`, boxes come in the
    source's pixels.
    """
    settings = {
        "detector": choice(detector, _DETECTORS, "detector"),
        "scores": None if scores is None else input_tensor(scores, "scores"),
        "anchors": None if anchors is None else input_tensor(anchors, "anchors"),
        "variances": [real_number(variances[i], "variances") for i in (0, 1)],
        "class_count": whole_number(num_classes, "num_classes"),
        "score_threshold": real_number(score_threshold, "score_threshold"),
        "iou_threshold": None
        if iou_threshold is None
        else real_number(iou_threshold, "iou_threshold"),
        "ignore_classes": bool(class_agnostic),
        "max_count": positive_count(max_detections, "max_detections"),
        "placement": _raw_of(placement),
    }
    return Detections(**from_value(_core.decode_boxes(input_tensor(boxes, "boxes"), settings)))


def find_keypoints(heat_maps: Any, placement: Placement | None = None) -> Array:
    """From [..., height, width] to [..., 3]: each peak's x, y and value."""
    return to_array(_core.find_keypoints(input_tensor(heat_maps, "heat_maps"), _raw_of(placement)))
