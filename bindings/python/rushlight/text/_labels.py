"""The names of a classifier's classes."""

from rushlight import _core
from rushlight._arguments import File, file_content, optional_path, positive_count


def load_labels(source: File, num_classes: int | None = None) -> list[str]:
    """From lines or JSON. With `num_classes` there is one for each, or else an error."""
    count = positive_count(num_classes, "num_classes")
    content = file_content(source)
    if content is not None:
        return _core.decode_labels(content, count)
    return _core.load_labels(optional_path(source, "The path"), count)
