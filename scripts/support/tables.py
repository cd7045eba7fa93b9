"""Prints results as Markdown tables or as aligned lines."""

from collections.abc import Iterable, Sequence

_LABEL_WIDTH = 58


def print_result(label: str, result: str) -> None:
    print(f"  {label:{_LABEL_WIDTH}}{result}", flush=True)


def print_row(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(names: Sequence[str]) -> None:
    print_row(names)
    print_row(["---"] * len(names))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print_header(header)
    for row in rows:
        print_row(row)
    print()


def with_interval(value: float, interval: Sequence[float], style: str) -> str:
    """Such as "4.2 (3.9 to 4.5)", for the format specification ".1f"."""
    low, high = interval
    return f"{value:{style}} ({low:{style}} to {high:{style}})"
