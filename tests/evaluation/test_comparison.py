from itertools import product
from math import comb

import numpy as np
import pytest

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.evaluation import by_relation, evaluate, mcnemar
from spacy_dynoracle.evaluation.comparison import compare


def las(gold, system):
    return evaluate(gold, system).score("LAS").f1


def test_scores_are_those_of_evaluate_when_tokens_differ(gold, perturb):
    a, b = perturb(gold, 1, 0.3), perturb(gold, 2, 0.02)
    comparison = compare(gold, a, b, samples=500)
    for side, system in (("a", a), ("b", b)):
        evaluation = evaluate(gold, system)
        for name, difference in comparison.metrics.items():
            assert getattr(difference, side) == pytest.approx(evaluation.score(name).f1)
        for name, score in by_relation(evaluation).items():
            assert getattr(comparison.relations[name], side) == pytest.approx(score.f1)
    overall = comparison.metrics["LAS"]
    assert 0 < overall.low < overall.difference < overall.high
    assert overall.p_value == 1 / 501
    assert comparison == compare(gold, a, b, samples=500)


def test_identical_systems_do_not_differ(gold, perturb):
    system = perturb(gold, 1)
    comparison = compare(gold, system, system, samples=100)
    for each in (*comparison.metrics.values(), *comparison.relations.values()):
        assert (each.difference, each.low, each.high, each.p_value) == (0, 0, 0, 1)
    assert comparison.mcnemar == (0, 0, 1)


def test_p_value_agrees_with_trying_every_swap(gold, perturb):
    gold = gold[:7]
    a, b = perturb(gold, 1, 0.2, resegment=False), perturb(gold, 2, 0.1, resegment=False)
    pairs = list(zip(a, b, strict=True))

    def gap(swaps):
        swapped = (pair[::-1] if swap else pair for pair, swap in zip(pairs, swaps, strict=True))
        first, second = zip(*swapped, strict=True)
        return abs(las(gold, first) - las(gold, second))

    gaps = np.array([gap(swaps) for swaps in product([False, True], repeat=len(gold))])
    exact = np.mean(gaps >= gaps[0] - 1e-9)
    assert 0.02 < exact < 0.9
    assert compare(gold, a, b).metrics["LAS"].p_value == pytest.approx(exact, abs=0.015)


def test_interval_agrees_with_the_binomial(make_sentence):
    right, wrong = make_sentence("a/0/root"), make_sentence("a/0/dep")
    result = compare([right] * 400, [wrong] * 400, [right, wrong] * 200).metrics["LAS"]
    margin = 1.96 * (0.25 / 400) ** 0.5
    assert (result.low, result.high) == pytest.approx((0.5 - margin, 0.5 + margin), abs=0.003)


def test_mcnemar_is_the_exact_binomial_test(make_sentence):
    right, wrong = make_sentence("a/0/root"), make_sentence("a/0/dep")
    gold = [right] * 14
    a = evaluate(gold, [right] * 2 + [wrong] * 9 + [right, right, wrong])
    b = evaluate(gold, [wrong] * 2 + [right] * 9 + [right, right, wrong])
    expected = 2 * sum(comb(11, k) for k in range(3)) / 2**11
    assert mcnemar(a, b) == (2, 9, pytest.approx(expected))
    assert mcnemar(a, b, "UAS") == (0, 0, 1)
    with pytest.raises(InputError, match="same gold"):
        mcnemar(a, evaluate([right], [right]))
