import copy
from itertools import islice

import pytest

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.evaluation import METRICS, evaluate
from spacy_dynoracle.treebank import MultiwordToken, read_treebank, write_treebank


def assert_official(gold, system, official):
    expected = official(gold, system)
    scores = evaluate(gold, system).scores()
    assert set(scores) == set(expected) - {"ELAS", "EULAS"}
    for name, score in scores.items():
        theirs = expected[name]
        counts = (theirs.gold_total, theirs.system_total, theirs.correct, theirs.correct)
        assert score == counts, name
        assert (score.precision, score.recall) == (theirs.precision, theirs.recall), name
        assert score.f1 == theirs.f1, name


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("rate", [0.05, 0.5])
def test_equals_udtools_when_both_sides_are_perturbed(gold, perturb, official, seed, rate):
    assert_official(perturb(gold, -seed - 1, rate), perturb(gold, seed + 100, rate), official)


def test_equals_udtools_on_real_treebanks(ud_dir, perturb, official):
    paths = sorted(ud_dir.glob("*/*/*-test.conllu"))
    assert paths
    for path in paths:
        sentences = list(islice(read_treebank(path), 40))
        assert_official(sentences, perturb(sentences, 0), official)


def test_perturbation_lowers_every_metric(gold, perturb):
    assert all(score.f1 == 1 for score in evaluate(gold, gold).scores().values())
    scores = evaluate(gold, perturb(gold, 0)).scores()
    assert all(0 < scores[name].f1 < 1 for name in METRICS)


def test_spaces_in_words_are_not_text(make_sentence, official):
    gold = [make_sentence("HàNội/2/nsubj đẹp/0/root")]
    gold[0].words[0].form = "Hà\u00a0Nội"
    system = [make_sentence("Hà/3/nsubj Nội/1/flat đẹp/0/root")]
    assert_official(gold, system, official)


def test_unknown_gold_values_are_left_out(make_sentence):
    gold = [make_sentence("a/2/det/_ b/0/root c/_/_ d/2/_ e/2/obj")]
    system = [make_sentence("a/2/det/DET b/0/root c/2/obj d/2/obj e/4/obj")]
    scores = evaluate(gold, system).scores()
    assert scores["UPOS"] == (4, 4, 4, 4)
    assert scores["UAS"] == (4, 4, 3, 3)
    assert scores["LAS"] == (3, 3, 2, 2)
    assert scores["MLAS"] == (2, 2, 1, 1)


def test_unknown_system_values_are_wrong(make_sentence):
    gold = [make_sentence("a/0/root b/1/obj")]
    scores = evaluate(gold, [make_sentence("a/_/_/_ b/_/_")]).scores()
    assert (scores["UAS"].f1, scores["UPOS"].f1, scores["Words"].f1) == (0, 0.5, 1)


def test_different_text_names_both_lines(make_sentence, tmp_path):
    gold = [make_sentence("a/0/root"), make_sentence("va/0/root de/1/case le/1/det")]
    gold[1].multiword_tokens.append(MultiwordToken(2, 3, "du"))
    system = [make_sentence("a/0/root va/1/dep des/1/dep")]
    write_treebank(gold, tmp_path / "gold")
    write_treebank(system, tmp_path / "system")
    message = r"system, line 3: the text differs from .*gold, line 4: found 'es', expected 'u'"
    with pytest.raises(InputError, match=message):
        evaluate(tmp_path / "gold", tmp_path / "system")


def test_truncated_and_empty_files_are_errors(gold, tmp_path):
    with pytest.raises(InputError, match="found the end"):
        evaluate(gold, gold[:-1])
    with pytest.raises(InputError, match="expected the end"):
        evaluate(gold[:-1], gold)
    (tmp_path / "empty").touch()
    with pytest.raises(InputError, match="empty, line 1: the file has no sentences"):
        evaluate(gold, tmp_path / "empty")


def test_sentences_are_not_changed(gold, perturb):
    system = perturb(gold, 0)
    before = copy.deepcopy([gold, system])
    evaluate(gold, system).scores()
    assert [gold, system] == before
