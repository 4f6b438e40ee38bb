"""Which files of a folder remain to be parsed.

Each finished file adds a digest of its input, its output and the settings to a journal in the
output folder. A file is skipped only if that digest still holds, so a rerun is always safe.
"""

import hashlib
from importlib import metadata
from pathlib import Path

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.files import list_files, remove_partial_files
from spacy_dynoracle.parsing.job import Job
from spacy_dynoracle.treebank.reader import CONLLU_SUFFIXES

JOURNAL_NAME = ".dynoracle-journal-v1"


class FolderRun:
    """`pending` maps each output that is missing or out of date to its input."""

    def __init__(self, source: Path, output: Path, job: Job, format: str | None) -> None:
        files = _pair_files(source, output)
        self._journal = output / JOURNAL_NAME
        settings = repr((_identify_pipeline(job), job.fill, job.confidence, format))
        self._inputs = {target: settings + _digest(file) for target, file in files.items()}
        done = set(self._journal.read_bytes().split() if self._journal.exists() else [])
        self.pending = {
            target: file
            for target, file in files.items()
            if not (target.exists() and self._entry(target) in done)
        }
        self.skipped = len(files) - len(self.pending)
        remove_partial_files(output)

    def record(self, target: Path) -> None:
        with self._journal.open("ab") as journal:
            # The line break comes first, to close an entry that a crash cut short.
            journal.write(b"\n" + self._entry(target))

    def _entry(self, target: Path) -> bytes:
        parts = self._inputs[target] + _digest(target)
        return hashlib.sha256(parts.encode()).hexdigest().encode()


def _pair_files(source: Path, output: Path) -> dict[Path, Path]:
    inputs, outputs = source.resolve(), output.resolve()
    if outputs.is_relative_to(inputs) or inputs.is_relative_to(outputs):
        raise InputError(f"{output}: the input and output folders must not contain each other")
    if output.is_file():
        raise InputError(f"{output}: is a file, but a folder's output is a folder")
    files: dict[Path, Path] = {}
    for file in list_files(source, (".txt", *CONLLU_SUFFIXES)):
        target = output / file.relative_to(source).with_suffix(".conllu")
        if files.setdefault(target, file) != file:
            raise InputError(f"{files[target]} and {file} would both be written to {target}")
    return files


def _identify_pipeline(job: Job) -> list[str]:
    if not isinstance(job.pipeline, str):
        data = job.pipeline.to_bytes(exclude=["vocab"])  # Parsing adds to the vocabulary.
        return [hashlib.sha256(data).hexdigest()]
    if (folder := Path(job.pipeline)).is_dir():
        return [_digest(file) for file in sorted(folder.rglob("*")) if file.is_file()]
    return [job.pipeline, *(found.version for found in metadata.distributions(name=job.pipeline))]


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
