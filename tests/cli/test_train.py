import shutil

import pytest
import spacy
from spacy.language import Language
from typer.testing import CliRunner

from spacy_dynoracle.cli import create_app

SHORT = ["--training.max_steps", "4", "--training.eval_frequency=2"]


@pytest.fixture
def files(sample_dir):
    return [sample_dir / f"en_sample-ud-{part}.conllu" for part in ("train", "dev")]


def run(files, output, *options):
    arguments = ["train", *files, "--output", output, *options]
    return CliRunner().invoke(create_app(), list(map(str, arguments)), catch_exceptions=False)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def assert_refused(result, output, cause):
    assert result.exit_code == 1
    *_, last_line = lines = result.stderr.splitlines()
    assert last_line.startswith("error: ") and cause in last_line
    assert len(lines) <= 2 and len(last_line) < 400
    assert not output.exists()


def test_replaces_earlier_pipelines_and_nothing_else(files, tmp_path):
    (tmp_path / "model-best").mkdir()
    (tmp_path / "model-best" / "stale").touch()
    (tmp_path / "notes.txt").touch()
    result = run(files, tmp_path, *SHORT, "--components.parser.oracle", "static")

    assert (result.exit_code, result.stdout) == (0, "")
    assert "CONLL_LAS" in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"model-best", "model-last", "notes.txt"}
    assert not (tmp_path / "model-best" / "stale").exists()
    nlp = spacy.load(tmp_path / "model-best")
    assert (nlp.lang, nlp.config["components"]["parser"]["oracle"]) == ("en", "static")


def test_any_file_name_will_do(files, tmp_path):
    odd = shutil.copy(files[1], tmp_path / "my data 100% $é.txt")
    assert run([odd, odd], tmp_path / "new" / "out", *SHORT).exit_code == 0
    assert spacy.load(tmp_path / "new" / "out" / "model-best").lang == "xx"


def test_a_run_shorter_than_the_evaluation_interval_keeps_its_last_weights(files, tmp_path):
    options = ["--training.max_steps", "120", "--training.eval_frequency", "1000"]
    assert run(files, tmp_path, *options, "--preset", "fast").exit_code == 0

    assert contents(tmp_path / "model-best") == contents(tmp_path / "model-last")
    assert spacy.load(tmp_path / "model-best").meta["performance"]["conll_las"] > 0.1


def test_an_interrupted_run_leaves_the_earlier_pipeline(files, pipeline_dir, tmp_path, monkeypatch):
    shutil.copytree(pipeline_dir, tmp_path / "model-best")
    updates = iter([Language.update] * 3)

    def update_until_interrupted(*args, **kwargs):
        for update in updates:
            return update(*args, **kwargs)
        raise KeyboardInterrupt

    monkeypatch.setattr(Language, "update", update_until_interrupted)
    assert run(files, tmp_path, *SHORT).exit_code != 0

    assert contents(tmp_path / "model-best") == contents(pipeline_dir)
    assert spacy.load(tmp_path / "unfinished" / "model-best")("It works.").has_annotation("DEP")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--preset", "quick"], "default, fast"),
        (["--lang", "klingon"], "klingon"),
        (["--gpu-id", "99"], "GPU 99"),
        (["--system.sed", "1"], "system.sed"),
        (["--trainig.max_epochs", "1"], "trainig"),
        (["--training.max_epoch", "1"], "max_epoch"),
        (["--training.max_epochs", "many"], "max_epochs"),
        (["--training.batcher.word", "9"], "word"),
        (["--components.parser.orcle", "static"], "orcle"),
        (["--components.parser.oracle", "psychic"], "psychic"),
        (["--components.parser.factory", "nonesuch"], "nonesuch"),
        (["--training.batcher.@batchers", "nonesuch"], "nonesuch"),
        (["--nlp.pipeline", '["nonesuch"]'], "nonesuch"),
    ],
)
def test_bad_settings_are_refused(files, options, cause, tmp_path):
    assert_refused(run(files, tmp_path / "out", *SHORT, *options), tmp_path / "out", cause)


@pytest.mark.parametrize("position", [0, 1], ids=["train", "dev"])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.conllu", None, "missing.conllu"),
        ("empty.conllu", b"\n", "no sentences"),
        ("short.conllu", b"# text = Hi\n1\tHi\n", "short.conllu, line 2"),
        ("junk.spacy", b"junk", "junk.spacy"),
    ],
)
def test_bad_files_are_refused(files, position, name, content, cause, tmp_path):
    files[position] = tmp_path / name
    if content is not None:
        files[position].write_bytes(content)
    assert_refused(run(files, tmp_path / "out", *SHORT), tmp_path / "out", cause)
