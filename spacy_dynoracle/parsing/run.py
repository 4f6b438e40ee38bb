"""`dynoracle parse` as functions."""

import io
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.files import STANDARD_STREAM, write_text
from spacy_dynoracle.parsing import chunks
from spacy_dynoracle.parsing.folder import FolderRun
from spacy_dynoracle.parsing.job import Job, ParsedChunk
from spacy_dynoracle.parsing.workers import start_workers
from spacy_dynoracle.treebank import Sentence

if TYPE_CHECKING:
    from spacy.language import Language


@dataclass
class Totals:
    """What a run has parsed so far. `skipped` counts the files that an earlier run finished."""

    sentences: int = 0
    words: int = 0
    files: int = 0
    skipped: int = 0


def parse(
    pipeline: "str | Path | Language",
    source: str | Path = STANDARD_STREAM,
    output: str | Path = STANDARD_STREAM,
    *,
    format: str | None = None,
    fill: bool = False,
    confidence: bool = False,
    processes: int = 1,
    ray: str | None = None,
    progress: Callable[[Totals], None] = lambda totals: None,
) -> Totals:
    """Parse a file, stdin ("-") or a folder to CoNLL-U. Each output file is written whole or not.

    For a folder, `output` is a folder, and the files that are up to date there are skipped.
    """
    job = Job(str(pipeline) if isinstance(pipeline, Path) else pipeline, fill, confidence)
    source, output, totals = Path(source), Path(output), Totals()
    files, folder = {output: source}, None
    if source.is_dir():
        if str(output) == STANDARD_STREAM:
            raise InputError(f"{source} is a folder: name a folder to write to with --output")
        folder = FolderRun(source, output, job, format)
        files, totals.skipped = folder.pending, folder.skipped
    elif str(source) != STANDARD_STREAM:
        source.stat()  # A mistyped name should not wait for the pipeline to load.
    if not files:
        return totals

    def lines_of(target: Path, results: Iterable[tuple[Path, ParsedChunk]]) -> Iterator[str]:
        ids = count(1)
        for _, parsed in results:
            sentences = parsed.sentences
            yield "".join(map(_with_id, sentences, ids) if parsed.needs_ids else sentences)
            totals.sentences += len(sentences)
            totals.words += parsed.words
            progress(totals)
        _back_up_if_replaced(files[target], target)

    # One stream of chunks through all the files keeps every worker busy, whatever their sizes.
    work = ((target, c) for target, file in files.items() for c in chunks.read_chunks(file, format))
    with start_workers(job, processes, ray) as workers:
        for target, results in groupby(workers.map(work), itemgetter(0)):
            write_text(lines_of(target, results), target)
            totals.files += 1
            if folder:
                folder.record(target)
    return totals


def parse_sentences(
    nlp: "Language", sentences: Iterable[Sentence], *, fill: bool = False, confidence: bool = False
) -> Iterator[Sentence]:
    """Copies of the sentences, with the columns that the pipeline predicts replaced."""
    from spacy_dynoracle.parsing.annotator import Annotator

    annotator = Annotator(nlp, fill, confidence)
    for batch in chunks.batches(sentences, lambda s: len(s.words), chunks.CHUNK_LINES):
        yield from annotator.parse_sentences(batch)


def parse_text(nlp: "Language", text: str, *, confidence: bool = False) -> Iterator[Sentence]:
    """The parsed sentences of a text in which a blank line ends a paragraph."""
    from spacy_dynoracle.parsing.annotator import Annotator

    annotator = Annotator(nlp, confidence=confidence)
    stream = io.StringIO(text, newline=None)
    ids = count(1)
    for batch in chunks.cut_text(iter(lambda: stream.readline(chunks.PIECE_CHARACTERS), "")):
        for sentence in annotator.parse_passages(batch):
            sentence.comments.insert(-1, _id_comment(next(ids)))
            yield sentence


def _id_comment(number: int) -> str:
    return f"# sent_id = {number}"


def _with_id(sentence: str, number: int) -> str:
    return sentence.replace("# text", f"{_id_comment(number)}\n# text", 1)


def _back_up_if_replaced(source: Path, target: Path) -> None:
    """Parsing a file onto itself replaces its annotation or its text, so the original is kept."""
    if source.is_file() and target.is_file() and source.samefile(target):
        names = (source.with_name(f"{source.name}.{number}.bak") for number in count(1))
        shutil.copy2(source, next(name for name in names if not name.exists()))
