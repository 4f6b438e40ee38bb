"""Grids of training runs: treebanks × settings × seeds, with tables and plots."""

from spacy_dynoracle.experiments.grid.experiment import Outcome, run_experiment

__all__ = ["Outcome", "run_experiment"]
