"""Pictures before and after a model, with the numbers of Pillow, torchvision and OpenCV.

A picture is an array [height, width] or [height, width, channels] of uint8 or uint16, a Pillow
image, or a `Frame`. Sizes are (height, width), as torchvision has them.

tensor, placement = vision.preprocess(vision.load_image("cat.jpg"), (640, 640), fit="letterbox")
"""

from rushlight.vision._convert import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    Converter,
    Placement,
    center_crop,
    normalize,
    preprocess,
    resize,
    to_tensor,
)
from rushlight.vision._images import Frame, encode_image, load_image, save_image
from rushlight.vision._results import (
    Detections,
    Rendering,
    batched_nms,
    cut_out,
    decode_boxes,
    find_keypoints,
    nms,
    overlay,
    render,
    restore,
    topk,
)

__all__ = [
    "IMAGENET_MEAN",
    "IMAGENET_STD",
    "Converter",
    "Detections",
    "Frame",
    "Placement",
    "Rendering",
    "batched_nms",
    "center_crop",
    "cut_out",
    "decode_boxes",
    "encode_image",
    "find_keypoints",
    "load_image",
    "nms",
    "normalize",
    "overlay",
    "preprocess",
    "render",
    "resize",
    "restore",
    "save_image",
    "to_tensor",
    "topk",
]
