import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer


def stats(
    files: Annotated[
        list[Path], typer.Argument(help="CoNLL-U or .spacy files, folders of them, or - (stdin).")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Count sentences, words, crossing arcs, tags and labels, and check the data for training.

    Name the training file first: the others are checked against it for unseen labels and repeated
    sentences.

    \b
    Examples:
      dynoracle stats train.conllu dev.conllu
      dynoracle stats UD_Swedish-LinES/ --json
    """
    from spacy_dynoracle.files import write_text
    from spacy_dynoracle.treebank import statistics

    figures = statistics.stats(*files)
    lines = [json.dumps(figures, indent=2, ensure_ascii=False)] if as_json else _describe(figures)
    write_text((f"{line}\n" for line in lines), "-")


def _describe(figures: dict[str, Any]) -> Iterator[str]:
    columns = {"total": figures}
    if len(figures["files"]) > 1:
        for number, (name, of_file) in enumerate(figures["files"].items(), 1):
            yield f"file {number}: {name}"
            columns[f"file {number}"] = of_file
        yield "\n" + " " * 26 + "".join(f"{name:>12}" for name in columns)
    for key, value in figures.items():
        if isinstance(value, int | float):
            style = ">12," if isinstance(value, int) else ">12.2f"
            name = key.replace("_percent", " %").replace("_", " ")
            yield f"{name:26}" + "".join(format(column[key], style) for column in columns.values())
    for key in ("upos", "labels"):
        yield f"\n{key} ({len(figures[key])})"
        counts = "  ".join(f"{name}={count:,}" for name, count in figures[key].items())
        yield textwrap.fill(counts, 100, initial_indent="  ", subsequent_indent="  ")
    if figures["warnings"]:
        yield ""
        yield from (f"warning: {warning}" for warning in figures["warnings"])
