import shutil

import pytest

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.parsing import parse


@pytest.fixture
def source(tmp_path, gold_file, text):
    folder = tmp_path / "in"
    (folder / "sub").mkdir(parents=True)
    (folder / "a.txt").write_text(text, encoding="utf-8")
    (folder / "empty.txt").touch()
    shutil.copy(gold_file, folder / "sub" / "b.conllu")
    return folder


def test_processes_write_what_one_process_writes(nlp, pipeline_dir, source, tmp_path):
    assert parse(pipeline_dir, source, tmp_path / "out", processes=2).files == 3
    for name in ("a.txt", "empty.txt", "sub/b.conllu"):
        parse(nlp, source / name, tmp_path / "alone")
        written = (tmp_path / "out" / name).with_suffix(".conllu")
        assert written.read_bytes() == (tmp_path / "alone").read_bytes()


def test_only_missing_or_outdated_files_are_parsed_again(pipeline_dir, source, tmp_path):
    output = tmp_path / "out"

    def written(**options):
        return parse(pipeline_dir, source, output, **options).files

    assert (written(), written()) == (3, 0)
    (source / "a.txt").write_text("Changed.")
    (output / "sub" / "b.conllu").write_text("damaged")
    assert (written(), written(confidence=True)) == (2, 3)
    assert "Changed" in (output / "a.conllu").read_text()


def test_folders_that_would_overwrite_files_are_refused(nlp, source, tmp_path):
    for output in (source, source / "sub", tmp_path):
        with pytest.raises(InputError, match="must not contain each other"):
            parse(nlp, source, output)
    (source / "a.conllu").touch()
    with pytest.raises(InputError, match="would both be written"):
        parse(nlp, source, tmp_path / "out")
