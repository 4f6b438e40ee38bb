"""`dynoracle experiment`: train and score a grid of treebanks, settings and seeds."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_dynoracle.errors import InputError


def experiment(
    config: Annotated[Path, typer.Argument(help="A TOML file with one or more grids.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for results and reports.")],
    treebanks: Annotated[
        list[Path] | None,
        typer.Option(
            "--treebanks", "-t", help="A treebank's folder, or a folder of them. Repeatable."
        ),
    ] = None,
    grids: Annotated[
        list[str] | None, typer.Option("--grid", "-g", help="Run only this grid. Repeatable.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=1, help="Worker processes. Default: one per core."),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Join a running Ray cluster: auto or HOST:PORT."),
    ] = None,
) -> None:
    """Train and score treebanks × settings × seeds, and write tables and plots.

    Each result is saved as it arrives. Run the command again to resume: only runs that are
    missing, that failed, or whose data or settings changed are trained.

    \b
    Examples:
      dynoracle experiment configs/studies/oracles.toml -t treebanks -o results
      dynoracle experiment my-grid.toml -o results --ray auto
    """
    from spacy_dynoracle.experiments.grid import run_experiment

    outcome = run_experiment(
        config, output, treebanks=treebanks or (), grids=grids or (), jobs=jobs, ray_address=ray
    )
    for report in outcome.reports:
        typer.echo(report)
    if failures := outcome.failures:
        total = outcome.trained + outcome.reused + len(failures)
        raise InputError(f"{len(failures)} of {total} runs failed, the first {failures[0]}")
