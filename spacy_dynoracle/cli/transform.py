"""`dynoracle transform`: make function words heads, or go back to UD."""

from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from spacy_dynoracle.errors import InputError


class Style(StrEnum):
    ms = "ms"
    ud = "ud"


def transform(
    file: Annotated[str, typer.Argument(help="A CoNLL-U or CoNLL-X file, or - for stdin.")],
    to: Annotated[Style, typer.Option(help="ms: function words as heads. ud: content words.")],
    output: Annotated[str, typer.Option("--output", "-o", help="A file, or - for stdout.")] = "-",
    constructions: Annotated[
        list[str] | None,
        typer.Option("--construction", "-c", help="aux (the default), case or cop."),
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option("--label", "--labels", help="The function words' relations, matched exactly."),
    ] = None,
    tags: Annotated[
        list[str] | None,
        typer.Option("--tag", "--tags", help="Tags (column 4) that both words must have, or any."),
    ] = None,
) -> None:
    """Make auxiliaries, adpositions or copulas heads (MS style), or go back to UD.

    Only HEAD and DEPREL change. The round-trip accuracy goes to stderr. For several
    constructions, labels or tags, repeat the option or separate them with commas.

    \b
    Examples:
      dynoracle transform train.conllu --to ms -o train.ms.conllu
      dynoracle transform parsed.conllu --to ud --construction aux,case,cop
      dynoracle transform train.conllu --to ms --label aux,aux:pass
      dynoracle transform pdt.conll --to ms --label AuxV --tag V
    """
    from spacy_dynoracle.treebank import read_treebank, write_treebank
    from spacy_dynoracle.treebank.transform import RoundTrip, get_constructions

    chosen = get_constructions(_split(constructions or ["aux"]))
    if (labels or tags) and len(chosen) > 1:
        raise InputError("--label and --tag describe one construction, but several were chosen")
    if labels:
        chosen = (replace(chosen[0], labels=_split(labels)),)
    if tags:
        chosen = (replace(chosen[0], tags=None if tags == ["any"] else _split(tags)),)
    counts = RoundTrip(to, chosen)
    write_treebank(map(counts.transform, read_treebank(file)), output)
    typer.echo(
        f"Changed {counts.changed:,} of {counts.words:,} words. "
        f"Round-trip accuracy: {counts.accuracy:.3%} ({counts.words - counts.restored:,} differ).",
        err=True,
    )
    if counts.words and not counts.changed:
        typer.echo("No group was found: check --construction, --label and --tag.", err=True)


def _split(values: list[str]) -> frozenset[str]:
    return frozenset(item.strip() for value in values for item in value.split(","))
