"""Benchmarks, their rows, and the table that they are printed in."""

import dataclasses
from typing import Callable, Iterator


class Skip(Exception):
    """This machine lacks what the benchmark needs."""


@dataclasses.dataclass
class Row:
    """A figure of tarry's. Targets bound it, or its ratio to the peer's, from above."""

    title: str
    unit: str
    value: float
    peer: str = ""
    peer_value: float | None = None
    most: float | None = None
    most_ratio: float | None = None
    least: float | None = None
    error: float | None = None  # half of a 95 % confidence interval

    def ratio(self) -> float | None:
        return self.value / self.peer_value if self.peer_value and self.peer_value > 0 else None

    def verdict(self) -> tuple[str, str]:
        """The target in words, and whether it is met."""
        if self.most_ratio is not None:
            ratio = self.ratio()
            met = "unsure" if ratio is None else "yes" if ratio <= self.most_ratio else "NO"
            return f"ratio <= {self.most_ratio:.2g}", met
        if self.most is not None:
            unsure = abs(self.value - self.most) < (self.error or 0)
            met = "unsure" if unsure else "yes" if self.value <= self.most else "NO"
            return f"<= {self.amount(self.most)}", met
        if self.least is not None:
            return f">= {self.amount(self.least)}", "yes" if self.value >= self.least else "NO"
        return "", ""

    def amount(self, value: float) -> str:
        return f"{figure(value)} {self.unit}"

    def cells(self) -> list[str]:
        ratio = self.ratio()
        own = self.amount(self.value)
        if self.error is not None:
            own = f"{self.value:.2f} ± {self.error:.2f} {self.unit}"
        peer = "" if self.peer_value is None else f"{self.amount(self.peer_value)}, {self.peer}"
        return [self.title, own, peer, "" if ratio is None else f"{ratio:.2g}", *self.verdict()]


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4):.3g}"


Benchmark = Callable[[], Iterator[Row]]
HEADINGS = ["work", "tarry", "peer", "ratio", "target", "met"]


def markdown(rows: list[Row]) -> str:
    """A table that reads well in a terminal, and can be pasted into the docs."""
    lines = [HEADINGS, *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
