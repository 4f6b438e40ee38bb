import subprocess
import sys

from spacy_dynoracle.treebank import read_treebank


def test_the_sample_passes_the_official_validator(sample_dir):
    files = sorted(sample_dir.glob("*.conllu"))
    command = [sys.executable, "-m", "udtools.cli", "--lang", "en", "--level", "5", *files]
    report = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (report.stdout + report.stderr).strip() == "*** PASSED ***"


def test_no_sentence_occurs_twice(sample_dir):
    texts = [s.text for path in sample_dir.glob("*.conllu") for s in read_treebank(path)]
    assert len(set(texts)) == len(texts) == 300
