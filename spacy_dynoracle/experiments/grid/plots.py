"""One small panel of means and intervals per treebank."""

from collections.abc import Mapping
from math import ceil
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from spacy_dynoracle.experiments.grid.tables import Estimate
from spacy_dynoracle.files import replacing

_PANELS_IN_A_ROW = 4


def plot_estimates(
    panels: Mapping[str, Mapping[str, Estimate]], label: str, path: Path, *, zero: bool = False
) -> None:
    """Each panel has a row for every name that any of them holds. `zero` marks no difference."""
    names = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    columns = min(len(panels), _PANELS_IN_A_ROW)
    rows = ceil(len(panels) / columns)
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        size = (1.8 + 2.2 * columns, 0.3 + rows * (0.7 + 0.2 * len(names)))
        figure = Figure(figsize=size, layout="constrained")
        grid = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
        for axes, (title, panel) in zip(grid, panels.items(), strict=False):
            means = [each.mean for each in panel.values()]
            margins = [each.margin or 0 for each in panel.values()]
            places = [names.index(name) for name in panel]
            axes.errorbar(means, places, xerr=margins, fmt="o", markersize=4, capsize=2)
            axes.set_title(title, fontsize=9)
            axes.grid(axis="y", color="0.92")
            if zero:
                axes.axvline(0, color="0.5", linewidth=0.8)
        for axes in grid[len(panels) :]:
            axes.remove()
        grid[0].set_yticks(range(len(names)), names)
        grid[0].set_ylim(len(names) - 0.5, -0.5)
        figure.supxlabel(label, fontsize=9)
        with replacing(path) as temporary:
            figure.savefig(temporary, dpi=90)
