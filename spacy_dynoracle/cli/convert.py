from pathlib import Path
from typing import Annotated

import typer


def convert(
    input: Annotated[Path, typer.Argument(help="A CoNLL-U or .spacy file, or - (stdin).")],
    output: Annotated[
        Path | None, typer.Argument(help="A .spacy or CoNLL-U file. Default: stdout.")
    ] = None,
    output_option: Annotated[
        Path, typer.Option("--output", "-o", help="The same as OUTPUT.", show_default=False)
    ] = Path("-"),
    sentences_per_doc: Annotated[
        int, typer.Option("--sentences-per-doc", "-n", min=1, help="Sentences in each Doc.")
    ] = 10,
    vary: Annotated[
        bool, typer.Option("--vary", help="Give each Doc from 1 to that many, for training.")
    ] = False,
) -> None:
    """Convert CoNLL-U to spaCy's DocBin and back, losing nothing.

    A file whose name ends in .spacy is a DocBin; any other is CoNLL-U.

    \b
    Examples:
      dynoracle convert train.conllu train.spacy
      dynoracle convert train.spacy train.conllu
    """
    from spacy_dynoracle.treebank import docbin

    target = output or output_option
    docbin.convert(input, target, sentences_per_doc=sentences_per_doc, vary=vary)
    if str(target) != "-":
        typer.echo(f"Wrote {target}", err=True)
