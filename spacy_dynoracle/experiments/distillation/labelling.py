"""The teacher's half: raw text in, numbered CoNLL-U files out.

The text is cut into parts, which are parsed as a folder. A folder run skips each file whose text,
teacher and output are unchanged, so labelling resumes, and appended text costs only itself.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.files import list_files, source_name, write_text
from spacy_dynoracle.parsing import Totals, chunks, parse

TEXT_PARTS, LABELLED = "text-parts", "labelled"


def label(teacher: str | Path, text: Path, output: Path, *, processes: int, log: TextIO) -> Path:
    """Label a file, a folder of .txt files or stdin ("-"); return the folder of CoNLL-U files."""
    parts, labelled = output / TEXT_PARTS, output / LABELLED
    if parts.resolve().is_relative_to(text.resolve()) or parts.resolve() in text.resolve().parents:
        raise InputError(f"{text}: the text must be outside {parts}, and must not contain it")
    names = _cut_into_parts(text, parts)
    for folder in (parts, labelled):
        for file in folder.glob("part-[0-9]*"):
            if file.stem not in names:  # Left from a longer text.
                file.unlink()

    reported: set[int] = set()

    def report(totals: Totals) -> None:
        if totals.files not in reported:  # A part can end with an empty chunk.
            reported.add(totals.files)
            number = totals.files + 1
            print(f"Labelled {totals.words:,} words in {number} parts", file=log, flush=True)

    totals = parse(teacher, parts, labelled, format="text", processes=processes, progress=report)
    print(f"Parts of the text: {totals.files} labelled, {totals.skipped} up to date", file=log)
    return labelled


def _cut_into_parts(text: Path, folder: Path) -> set[str]:
    names: set[str] = set()
    for paragraphs in filter(None, chunks.batches(_read(text), len, chunks.CHUNK_CHARACTERS)):
        name = f"part-{len(names):06}"
        write_text((f"{paragraph}\n\n" for paragraph in paragraphs), folder / f"{name}.txt")
        names.add(name)
    if not names:
        raise InputError(f"{source_name(text)}: there is no text to label")
    return names


def _read(text: Path) -> Iterator[str]:
    for file in list_files(text, [".txt"]):
        for chunk in chunks.read_chunks(file, None):
            if isinstance(chunk, chunks.ConlluLines):
                raise InputError(f"{file}: raw text is needed here, not a treebank")
            yield from (passage.text for passage in chunk)
