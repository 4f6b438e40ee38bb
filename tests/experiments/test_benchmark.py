"""These check what is measured and how it is reported, never how long anything takes."""

import json
import sys

import pytest
from typer.testing import CliRunner

from spacy_dynoracle.cli import create_app
from spacy_dynoracle.cli.benchmark import benchmark as command
from spacy_dynoracle.errors import InputError
from spacy_dynoracle.evaluation.systems import evaluate_pipeline
from spacy_dynoracle.experiments.benchmark.output import format_results
from spacy_dynoracle.experiments.benchmark.rows import DESCRIPTIONS, ROWS, Row
from spacy_dynoracle.experiments.benchmark.run import benchmark, name_pipelines, provide_peer
from spacy_dynoracle.experiments.benchmark.training import train_peer


@pytest.fixture(scope="module")
def treebank(sample_dir):
    return sample_dir / "en_sample-ud-dev.conllu"


@pytest.fixture(scope="module")
def peer(build_once, treebank):
    def build(folder):
        train_peer(treebank, treebank, folder, "en", max_steps=2)

    return build_once("peer", build)


def run(*arguments):
    return CliRunner().invoke(create_app(), ["benchmark", *map(str, arguments)])


def test_every_row_gives_its_figures(treebank, peer, tmp_path):
    files = ("--output", tmp_path / "results.json", "--plot", tmp_path / "plot.svg")
    result = run(
        treebank, f"tiny={peer}", "--train", treebank, "--rounds=1", "--seconds=0.1", *files
    )
    assert result.exit_code == 0, result.stderr
    results = json.loads((tmp_path / "results.json").read_text())
    figures = results["pipelines"]["tiny"] | results["commands"]
    unmeasured = set() if sys.platform == "linux" else {"memory", "long_memory"}
    assert set(figures) == set(DESCRIPTIONS) - unmeasured
    assert all(DESCRIPTIONS[key] in result.stdout for key in figures)
    las = evaluate_pipeline(treebank, peer).score("LAS").f1
    assert figures["las"]["median"] == pytest.approx(100 * las)
    assert "tiny" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


def test_our_pipeline_trains_on_and_is_left_unchanged(treebank, pipeline_dir, sample_dir):
    def contents():
        return {path: path.read_bytes() for path in pipeline_dir.rglob("*") if path.is_file()}

    before, train = contents(), sample_dir / "en_sample-ud-train.conllu"
    results = benchmark(treebank, {"ours": pipeline_dir}, train=train, rows=["training"], rounds=1)
    assert results["failures"] == []
    assert list(results["pipelines"]["ours"]) == ["training"]
    assert contents() == before


def test_pipelines_alternate_and_ratios_pair_the_rounds(treebank, peer, monkeypatch):
    turns, speeds = [], iter([10, 5, 90, 10, None, 1, 60, 20])

    def measure(inputs, pipeline):
        turns.append(pipeline)
        if (speed := next(speeds)) is None:
            raise ChildProcessError("out of memory")
        return {"sentences": speed}

    monkeypatch.setitem(ROWS, "sentences", Row(measure, {}))
    pipelines = {"a": str(peer), "b": str(peer / "model-best")}
    results = benchmark(treebank, pipelines, rows=["sentences"], rounds=4)
    assert turns == [*pipelines.values()] * 4
    expected = {"median": 60, "values": [10, 90, 60], "ratio": 3}
    assert results["pipelines"]["a"]["sentences"] == expected
    assert results["failures"] == ["sentences of a: out of memory"]
    assert "60.00 (3.00x)" in format_results(results)


def test_a_trained_peer_is_reused(peer):
    assert provide_peer(peer, "unused", None, None) == peer


def test_labels():
    assert list(name_pipelines(["runs/fast/model-best", "x=runs/y", "pkg"])) == ["fast", "x", "pkg"]
    with pytest.raises(InputError, match="two pipelines are called m"):
        name_pipelines(["a/m", "b/m"])


def test_help_names_every_row():
    assert all(name in command.__doc__ for name in ROWS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "the pipeline has no parser"),
        (["--rows", "speed"], "there is no row 'speed'"),
        (["--rows", "training"], "pass --train"),
        (["--rows", "size", "--plot", "plot.svg"], "needs the rows"),
        (["--plot", "plot.txt"], "must end in"),
        (["--peer", "nowhere"], "pass --train and --dev"),
    ],
)
def test_mistakes_are_refused_before_measuring(treebank, options, message):
    result = run(treebank, "blank:xx", *options)
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert "round 1" not in result.stderr
