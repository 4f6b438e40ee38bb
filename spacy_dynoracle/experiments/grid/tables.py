"""Means with intervals, and tables of them as Markdown and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from scipy.special import stdtrit

from spacy_dynoracle.evaluation.tables import format_table
from spacy_dynoracle.files import write_text

Row = Sequence[object]
_MARKDOWN_SYNTAX = re.compile(r"[\\`*|<\[$]|(?<![^\W_])_|_(?![^\W_])|&(?=\S)")


class Estimate(NamedTuple):
    """A mean over seeds and the half-width of its 95% Student's t interval, if there are two."""

    mean: float
    margin: float | None
    seeds: int

    def format(self, sign: str = "") -> str:
        margin = "" if self.margin is None else f" ± {self.margin:.2f}"
        return f"{self.mean:{sign}.2f}{margin}"

    def to_row(self) -> Row:
        """Under ESTIMATE_COLUMNS."""
        if self.margin is None:
            return self.seeds, self.mean, None, None
        return self.seeds, self.mean, self.mean - self.margin, self.mean + self.margin


ESTIMATE_COLUMNS = ("seeds", "mean", "low", "high")


def estimate(values: Sequence[float]) -> Estimate:
    count = len(values)
    margin = float(stdtrit(count - 1, 0.975)) * stdev(values) / sqrt(count) if count > 1 else None
    return Estimate(fmean(values), margin, count)


def escape(text: object) -> str:
    """Keep a user's name from being read as Markdown or HTML."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(str(text).split()))


def markdown_table(header: Row, rows: Iterable[Row]) -> str:
    return format_table([*map(escape, header)], ([*map(escape, row)] for row in rows))


def write_csv(header: Row, rows: Iterable[Row], path: Path) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_cell, row) for row in (header, *rows))
    write_text([text.getvalue()], path)


def _csv_cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    # A spreadsheet would run such a name as a formula.
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return value
