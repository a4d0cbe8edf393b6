"""Draws speed-ups as bars, in SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape

_COLOURS = ("#d9822b", "#2b6cb0", "#38835a", "#8a4fa8")
_LABEL_WIDTH = 270
_PLOT_WIDTH = 420
_MARGIN = 50
_BAR = 10
_GAP = 9


def bar_chart(title: str, series: Sequence[str], rows: Mapping[str, Sequence[float]]) -> str:
    """Each row has a value for each of `series`. A line marks 1."""
    most = math.ceil(max(max(values) for values in rows.values()))
    unit = _PLOT_WIDTH / most
    pitch = len(series) * _BAR + _GAP
    bottom = _MARGIN + len(rows) * pitch
    width, height = _LABEL_WIDTH + _PLOT_WIDTH + _MARGIN, bottom + _MARGIN // 2
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>', _text(10, 20, title)]
    for index, (name, colour) in enumerate(zip(series, _COLOURS, strict=False)):
        left = _LABEL_WIDTH + 100 * index
        parts += [_bar(left, 30, _BAR, colour), _text(left + 15, 39, name)]
    for tick in range(most + 1):
        x = _LABEL_WIDTH + tick * unit
        stroke = "#222" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x:.1f} {_MARGIN - 4}V{bottom}" stroke="{stroke}"/>')
        parts.append(
            _text(x, bottom + 14, f"{tick}\N{MULTIPLICATION SIGN}", 'text-anchor="middle"')
        )
    for row, (label, values) in enumerate(rows.items()):
        top = _MARGIN + row * pitch
        parts.append(_text(_LABEL_WIDTH - 8, top + pitch / 2, label, 'text-anchor="end"'))
        for index, (value, colour) in enumerate(zip(values, _COLOURS, strict=False)):
            y, end = top + index * _BAR, _LABEL_WIDTH + value * unit
            parts.append(_bar(_LABEL_WIDTH, y, value * unit, colour))
            parts.append(_text(end + 4, y + _BAR - 2, f"{value:.2f}", 'font-size="9"'))
    frame = f'width="{width}" height="{height}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])


def _bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{_BAR - 1}" fill="{colour}"/>'


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'
