"""The runs of one grid."""

from itertools import product
from typing import NamedTuple

from spacy_dynoracle.experiments.grid.runs import Run, resolve_training
from spacy_dynoracle.experiments.grid.spec import Grid
from spacy_dynoracle.experiments.grid.treebanks import SCORED_SPLITS, Treebank


class Cell(NamedTuple):
    treebank: str
    setting: str
    seed: int

    def __str__(self) -> str:
        return f"{self.treebank}, {self.setting}, seed {self.seed}"


class Plan:
    def __init__(self, name: str, grid: Grid, treebanks: dict[str, Treebank]) -> None:
        self.name, self.grid, self.treebanks = name, grid, treebanks
        trainings = {
            (label, seed): resolve_training(setting, seed)
            for (label, setting), seed in product(grid.settings.items(), grid.seeds)
        }
        self.runs = {
            Cell(treebank, label, seed): Run(
                files, setting.style, setting.verb_tags, trainings[label, seed]
            )
            for seed in grid.seeds
            for treebank, files in treebanks.items()
            for label, setting in grid.settings.items()
        }

    @property
    def splits(self) -> list[str]:
        """Those that at least one treebank is scored on."""
        return [s for s in SCORED_SPLITS if any(s in files for files in self.treebanks.values())]
