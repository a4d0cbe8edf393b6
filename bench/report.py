"""Markdown tables, printed a row at a time as the figures come in."""

from collections.abc import Iterable, Sequence


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(texts: Sequence[str], figures: Sequence[str]) -> None:
    print_row([*texts, *figures])
    print_row(["---"] * len(texts) + ["---:"] * len(figures))
