"""Pictures in files and in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rushlight import _core
from rushlight._arguments import File, choice, file_content, optional_path, whole_number
from rushlight._errors import BadInputError
from rushlight._tensors import Array, to_array

# In the order of rush_pixel_format.
_FORMATS = ("rgb", "bgr", "rgba", "bgra", "grey", "grey_alpha", "i420", "nv12", "nv21", "yv12")
_BY_CHANNELS = {1: "grey", 2: "grey_alpha", 3: "rgb", 4: "rgba"}
_CHANNELS = {"grey": 1, "grey_alpha": 2, "rgba": 4, "bgra": 4}
_PLAIN_PILLOW_MODES = ("L", "LA", "RGB", "RGBA")


class Frame:
    """Pixels as a camera or a texture has them, which are not copied.

    `data` is one buffer, or one for each plane. Strides count bytes, and are one number for the
    first plane or one for each. `format` is "rgb", "bgr", "rgba", "bgra", "grey", "grey_alpha",
    "i420", "nv12", "nv21" or "yv12", and `matrix` is "bt601" or "bt709".
    """

    def __init__(
        self,
        data: Any,
        format: str,
        *,
        width: int,
        height: int,
        row_stride: int | Sequence[int] = 0,
        pixel_stride: int | Sequence[int] = 0,
        bottom_up: bool = False,
        matrix: str = "bt601",
        full_range: bool = False,
    ) -> None:
        buffers = [
            _as_buffer(plane) for plane in (data if isinstance(data, list | tuple) else [data])
        ]
        planes = [
            (_core.Value.wrap(buffer, 0), buffer.nbytes, _nth(row_stride, i), _nth(pixel_stride, i))
            for i, buffer in enumerate(buffers)
        ]
        self.size = (whole_number(height, "height"), whole_number(width, "width"))
        self.dtype = buffers[0].dtype if buffers else np.dtype(np.uint8)
        facts = {
            "wide": int(self.dtype == np.uint16),
            "bottom_up": int(bottom_up),
            "matrix": choice(matrix, ("bt601", "bt709"), "matrix"),
            "full_range": int(full_range),
        }
        number = choice(format, _FORMATS, "format")
        self.channels = _CHANNELS.get(_FORMATS[number], 3)
        self._image = _core.Image(number, self.size[1], self.size[0], planes, facts)


def _nth(strides: int | Sequence[int], plane: int) -> int:
    listed = strides if isinstance(strides, Sequence) else [strides]
    return whole_number(listed[plane] if plane < len(listed) else 0, "A stride")


def _as_buffer(plane: Any) -> Array:
    try:
        array = plane if isinstance(plane, np.ndarray) else np.frombuffer(plane, np.uint8)
    except (TypeError, ValueError, BufferError):
        array = None
    if array is None or array.dtype not in (np.uint8, np.uint16):
        kind = getattr(plane, "dtype", type(plane).__name__)
        raise BadInputError(f"A plane is of {kind}. Pass bytes, or an array of uint8 or uint16.")
    return np.ascontiguousarray(array)


def as_frame(image: Any) -> Frame:
    if isinstance(image, Frame):
        return image
    mode = image.mode if hasattr(image, "getbands") else None
    if mode and mode not in _PLAIN_PILLOW_MODES and mode[0] not in "FI":
        has_alpha = "transparency" in image.info or mode in ("PA", "La", "RGBa")
        image = image.convert("L" if mode == "1" else "RGBA" if has_alpha else "RGB")
    array = np.asarray(image)
    if array.dtype.kind in "bu":
        array = (
            array * np.uint8(255)
            if array.dtype == bool
            else array.astype(array.dtype.name, copy=False)
        )
    channels = array.shape[2] if array.ndim == 3 else 1
    has_levels = array.dtype in (np.uint8, np.uint16)
    if not has_levels or array.ndim not in (2, 3) or channels not in _BY_CHANNELS:
        raise BadInputError(
            f"The picture is {array.dtype} {list(array.shape)}. Pass uint8 or uint16 "
            "[height, width] or [height, width, channels]; render() makes that of a model's output."
        )
    return Frame(array, _BY_CHANNELS[channels], height=array.shape[0], width=array.shape[1])


def as_picture(pixels: _core.Value) -> Array:
    """Grey has two axes, as from Pillow."""
    array = to_array(pixels)
    return array[..., 0] if array.shape[2] == 1 else array


def load_image(source: File, *, apply_exif_orientation: bool = True) -> Array:
    """A JPEG or PNG as grey, grey and alpha, RGB or RGBA, with the file's 8 or 16 bits."""
    content = file_content(source)
    upright = bool(apply_exif_orientation)
    if content is not None:
        return as_picture(_core.decode_picture(content, upright))
    return as_picture(_core.load_picture(optional_path(source, "The path"), upright))


def save_image(image: Any, path: File, *, quality: int = 95) -> None:
    """A .png or .jpg of 8 bits. In a JPEG, white shows through what is transparent."""
    name = optional_path(path, "The path")
    _core.save_picture(as_frame(image)._image, name, whole_number(quality, "quality"))


def encode_image(image: Any, format: str = "png", *, quality: int = 95) -> bytes:
    """What `save_image` would write."""
    return _core.encode_picture(
        as_frame(image)._image, str(format), whole_number(quality, "quality")
    )
