import pytest
from typer.testing import CliRunner

from spacy_dynoracle.cli import create_app

PRAGUE = (
    "# a comment\n"
    "1\tbyl\tbýt\tV\tVp\t_\t2\tAuxV\t_\t_\n"
    "2\tviděl\tvidět\tV\tVp\t_\t0\tPred\t_\tX=1\n"
    "3\t.\t.\tZ\tZ:\t_\t0\tAuxK\t_\t_\n\n"
)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "prague.conll"
    path.write_text(PRAGUE, encoding="utf-8")
    return path


def transform(*arguments):
    return CliRunner().invoke(create_app(), ["transform", *map(str, arguments)])


def test_prague_style_there_and_back_in_place(file):
    settings = ["--label", "AuxV", "--tag", "V", "-o", file]
    result = transform(file, "--to", "ms", *settings)
    assert "Changed 2 of 3 words. Round-trip accuracy: 100.000%" in result.stderr
    expected = PRAGUE.replace("0\tPred", "1\tAuxV").replace("2\tAuxV", "0\tPred")
    assert file.read_text(encoding="utf-8") == expected
    transform(file, "--to", "ud", *settings)
    assert file.read_text(encoding="utf-8") == PRAGUE


def test_says_when_nothing_matches(file):
    result = transform(file, "--to", "ms")
    assert result.stdout == PRAGUE
    assert "No group was found" in result.stderr


@pytest.mark.parametrize("options", [["-c", "det"], ["-c", "aux,cop", "--label", "AuxV"]])
def test_bad_settings_give_one_line(file, options):
    result = transform(file, "--to", "ms", *options)
    assert result.exit_code == 1
    assert result.stderr.startswith("error: ") and result.stderr.count("\n") == 1
