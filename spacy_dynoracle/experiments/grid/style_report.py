"""The part of a report that compares each setting that has a `style` with its UD twin."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

from spacy_dynoracle.experiments.grid.plan import Cell, Plan
from spacy_dynoracle.experiments.grid.plots import plot_estimates
from spacy_dynoracle.experiments.grid.results import ResultStore
from spacy_dynoracle.experiments.grid.style_comparison import StyleComparison, compare_styles
from spacy_dynoracle.experiments.grid.tables import (
    ESTIMATE_COLUMNS,
    Row,
    escape,
    estimate,
    markdown_table,
    write_csv,
)
from spacy_dynoracle.experiments.grid.treebanks import load_split
from spacy_dynoracle.treebank.transform import count_auxiliaries, get_constructions, round_trip

_PLOTTED_RELATIONS = 10
_OVERVIEW = ("treebank", "sentences", "words", "auxiliaries %", "round trip %")
_FIGURES = ("treebank", "A", "B", "C", "D", "B − A", "C − A", "(A − B) − (D − C)")
_HYPOTHESES = ("B > A", "C > A", "A − B = D − C")
_LEGEND = (
    "LAS. A: trained on UD, scored on UD. B: trained on MS, transformed back, scored on UD. "
    "C: trained and scored on MS. D: trained on UD, transformed, scored on MS. Stars mark the "
    "median over seeds of McNemar's p for A against B (\\* below 0.05, \\*\\* below 0.01). "
    "A hypothesis is judged by whether the interval of its difference includes zero."
)

# By treebank and seed.
Comparisons = dict[str, dict[int, StyleComparison]]


def report_styles(plan: Plan, store: ResultStore, done: set[Cell], folder: Path) -> list[str]:
    """Write styles.csv, relations.csv and the plots, and return blocks of Markdown."""
    blocks: list[str] = []
    figures: list[Row] = []
    relations: list[Row] = []
    split = plan.splits[-1]
    for number, (ud, ms) in enumerate(_find_twins(plan), 1):
        if not (found := _compare_all(plan, store, done, split, ud, ms)):
            continue
        gains = {
            treebank: {
                relation: estimate([each.gains[relation] for each in seeds.values()])
                for relation in next(iter(seeds.values())).gains
            }
            for treebank, seeds in found.items()
        }
        moved: Counter[str] = Counter()
        for treebank, values in gains.items():
            moved.update({relation: abs(value.mean) for relation, value in values.items()})
            relations += [(treebank, ms, name, *value.to_row()) for name, value in values.items()]
            for seed, each in found[treebank].items():
                figures.append((treebank, ms, seed, each.a, each.b, each.c, each.d, each.p_value))
        shown = [relation for relation, _ in moved.most_common(_PLOTTED_RELATIONS)]
        panels = {name: {r: by[r] for r in shown if r in by} for name, by in gains.items()}
        image = f"relations-{number}.png"
        plot_estimates(panels, "B − A by gold relation, in LAS points", folder / image, zero=True)
        overview = (_overview_row(plan, name, plan.grid.settings[ms].style) for name in found)
        rows = (_figures_row(name, [*seeds.values()]) for name, seeds in found.items())
        blocks += [f"## {escape(ms)} against {escape(ud)} on {split}", _LEGEND]
        blocks += [markdown_table(_FIGURES + _HYPOTHESES, rows), f"![By relation]({image})"]
        blocks += ["Train and dev together:", markdown_table(_OVERVIEW, overview)]
    if blocks:
        write_csv((*Cell._fields, *"ABCD", "p_value"), figures, folder / "styles.csv")
        header = ("treebank", "setting", "relation", *ESTIMATE_COLUMNS)
        write_csv(header, relations, folder / "relations.csv")
    return blocks


def _find_twins(plan: Plan) -> Iterator[tuple[str, str]]:
    settings = plan.grid.settings
    for ms, setting in settings.items():
        twin = setting.model_copy(update={"style": ()})
        if setting.style and (names := [name for name in settings if settings[name] == twin]):
            yield names[0], ms


def _compare_all(
    plan: Plan, store: ResultStore, done: set[Cell], split: str, ud: str, ms: str
) -> Comparisons:
    found: Comparisons = {}
    for cell, run in plan.runs.items():
        twin = cell._replace(setting=ud)
        if cell.setting == ms and {cell, twin} <= done and split in run.treebank:
            from_ud, from_ms = (store.predictions(plan.runs[c].key)[split] for c in (twin, cell))
            comparison = compare_styles(run, split, from_ud, from_ms)
            found.setdefault(cell.treebank, {})[cell.seed] = comparison
    return found


def _figures_row(treebank: str, seeds: list[StyleComparison]) -> Row:
    a, b, c, d = (f"{fmean(getattr(each, name) for each in seeds):.2f}" for name in "abcd")
    p_value = median(each.p_value for each in seeds)
    stars = "*" * ((p_value < 0.05) + (p_value < 0.01))
    gaps = [
        estimate([each.b - each.a for each in seeds]),
        estimate([each.c - each.a for each in seeds]),
        estimate([(each.a - each.b) - (each.d - each.c) for each in seeds]),
    ]
    # What each hypothesis says when its difference is below zero, near it, or above it.
    wordings = [("no", "unclear", "yes")] * 2 + [("no", "consistent", "no")]
    verdicts = [
        "n/a" if margin is None else words[1 + (mean > margin) - (mean < -margin)]
        for (mean, margin, _), words in zip(gaps, wordings, strict=True)
    ]
    return treebank, a, b + stars, c, d, *(gap.format("+") for gap in gaps), *verdicts


def _overview_row(plan: Plan, treebank: str, style: tuple[str, ...]) -> Row:
    files = [file for split, file in plan.treebanks[treebank].items() if split != "test"]
    sentences = [sentence for file in files for sentence in load_split(file, (), "original")]
    trip = round_trip(sentences, get_constructions(style))
    share = 100 * sum(map(count_auxiliaries, sentences)) / trip.words
    counts = f"{len(sentences):,}", f"{trip.words:,}"
    return treebank, *counts, f"{share:.2f}", f"{100 * trip.accuracy:.3f}"
