import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.treebank import format_sentence, read_sentences, read_treebank, write_treebank

ODD = Path(__file__).with_name("odd.conllu").read_text(encoding="utf-8")


def row(id_, head):
    return f"{id_}\tw\t_\t_\t_\t_\t{head}\t_\t_\t_\n"


def test_columns_are_read_as_written(odd_file):
    first, old, partial = read_treebank(odd_file)
    assert first.metadata("text") == first.text == "Vamos à praia du New York _"
    assert [word.form for word in first.words[-2:]] == ["New York", "_"]
    assert [(t.first, t.last) for t in first.multiword_tokens] == [(2, 3), (5, 6)]
    assert first.line_of(first.words[4]) == 14
    assert (old.line, [word.head for word in old.words]) == (19, [2, 0, 2, 0])
    assert [word.head for word in partial.words] == [None, 1]


@pytest.mark.parametrize(
    "variant",
    [
        ODD,
        "\ufeff" + ODD,
        ODD.replace("\n", "\r\n"),
        ODD.rstrip(),
        "\n\n" + ODD.replace("\n\n", "\n\n \t\n\n"),
        ODD.replace("# newdoc\n", "# newdoc\n\n"),
        ODD.replace("=No\n", "=No \n"),
    ],
    ids=["plain", "bom", "crlf", "no last newline", "blank lines", "header", "trailing space"],
)
def test_variants_rewritten_in_place_give_the_plain_file(tmp_path, variant):
    path = tmp_path / "file.conllu"
    path.write_bytes(variant.encode())
    write_treebank(read_treebank(path), path)
    assert path.read_bytes() == ODD.encode()


def test_real_treebanks_come_back_byte_for_byte(ud_dir, tmp_path):
    files = sorted(ud_dir.glob("*/*/*.conllu"))
    assert files
    for file in files:
        write_treebank(read_treebank(file), tmp_path / "copy")
        assert (tmp_path / "copy").read_bytes() == file.read_bytes(), file


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (row(1, 0).replace("\t", " "), 1, "separated by spaces"),
        ("1\tw\t_\n", 1, "expected 10 tab-separated columns, found 3"),
        (row(1, 0).replace("\n", "\t_\n"), 1, "found 11"),
        (row(1, 0).replace("w", ""), 1, "FORM column is empty"),
        ("# c\n" + row(1, 0) + row(2, 3) + row(3, 2), 3, "cycle"),
        (row(1, 1), 1, "cycle"),
        (row("1-2", "_") + row(1, 0) + row(2, 3), 3, "head 3 is out of range"),
        (row(1, -1), 1, "HEAD is '-1'"),
        (row(1, "9" * 5000), 1, "HEAD is"),
        (row(1, 0) + row(3, 1), 2, "expected the id 2, found '3'"),
        (row(1, 0) + row(1, 0), 2, "blank line missing"),
        (row("1-2", "_") + row(1, 0), 1, "ends after the last word"),
        (row("1-2", "_") + row(1, 0) + row("2-3", "_"), 3, "overlaps"),
        (row("0.1", "_"), 1, "no words"),
        ("# sent_id = 2\n", 1, "comment that has no sentence"),
        (row(1, 0) + row(2, 1).replace("w", "é"), 2, "not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_file_line_and_cause(tmp_path, text, line, cause):
    path = tmp_path / "bad.conllu"
    path.write_bytes(((row(1, 0) + "\n") * 1000 + text).encode("latin-1"))
    with pytest.raises(InputError) as error:
        list(read_treebank(path))
    assert str(error.value).startswith(f"{path}, line {2000 + line}: ")
    assert cause in str(error.value)


edits = st.tuples(
    st.integers(0, len(ODD)),
    st.integers(0, 3),
    st.text("0123456789\t\n\r -._#|=²٣\x00\u2028", max_size=2) | st.text(max_size=2),
)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.lists(edits, min_size=1, max_size=3))
def test_damaged_input_gives_one_line_or_a_forest_that_survives_writing(edits):
    text = ODD
    for start, length, inserted in edits:
        text = text[:start] + inserted + text[start + length :]
    try:
        sentences = list(read_sentences(text.split("\n"), "fuzz"))
    except InputError as error:
        assert str(error).startswith("fuzz, line ")
        assert len(str(error).splitlines()) == 1
        return
    for sentence in sentences:
        for word in sentence.words:
            for _ in sentence.words:
                word = sentence.words[word.head - 1] if word.head else word
            assert not word.head
    written = "".join(map(format_sentence, sentences))
    assert list(read_sentences(written.split("\n"))) == sentences


def test_reading_and_the_command_line_start_without_spacy():
    code = (
        "import sys, spacy_dynoracle.treebank.statistics, spacy_dynoracle.parsing;"
        "from spacy_dynoracle.cli import create_app; create_app();"
        "print({'spacy', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
