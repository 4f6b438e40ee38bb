"""Compare a parser trained on UD with one trained with function words as heads (MS style).

The four figures of de Lhoneux and Nivre (2016), all LAS:

                    scored on UD   scored on MS
    trained on UD        A              D
    trained on MS        B              C
"""

from dataclasses import dataclass

from spacy_dynoracle.evaluation import by_relation, evaluate, mcnemar
from spacy_dynoracle.experiments.grid.results import Prediction, apply_prediction
from spacy_dynoracle.experiments.grid.runs import Run
from spacy_dynoracle.experiments.grid.treebanks import load_split, restyle


@dataclass(frozen=True)
class StyleComparison:
    """One seed's figures. `gains` splits B − A by the words' gold relation."""

    a: float
    b: float
    c: float
    d: float
    p_value: float
    gains: dict[str, float]


def compare_styles(ms_run: Run, split: str, ud: Prediction, ms: Prediction) -> StyleComparison:
    file, style = ms_run.treebank[split], ms_run.style
    gold_ud = load_split(file, (), ms_run.verb_tags)
    gold_ms = load_split(file, style, ms_run.verb_tags)
    parsed_ud, parsed_ms = apply_prediction(gold_ud, ud), apply_prediction(gold_ud, ms)
    a = evaluate(gold_ud, parsed_ud)
    b = evaluate(gold_ud, restyle(parsed_ms, "ud", style))
    c = evaluate(gold_ms, parsed_ms)
    d = evaluate(gold_ms, restyle(parsed_ud, "ms", style))
    before, after = by_relation(a), by_relation(b)
    words = sum(score.gold for score in before.values())
    gains = {
        relation: 100 * (after[relation].gold_correct - score.gold_correct) / words
        for relation, score in before.items()
        if score.gold
    }
    las_a, las_b, las_c, las_d = (100 * each.score("LAS").f1 for each in (a, b, c, d))
    return StyleComparison(las_a, las_b, las_c, las_d, mcnemar(a, b).p_value, gains)
