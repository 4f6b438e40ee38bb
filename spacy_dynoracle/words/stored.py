"""The stored form of the tokenizer and the lemmatizer: versioned, compressed MessagePack."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import srsly

from ..errors import InputError

FORMAT = 1


class Stored(ABC):
    """Keeps its bytes in a single file."""

    @abstractmethod
    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes: ...

    @abstractmethod
    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self: ...

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        try:
            return self.from_bytes(Path(path).read_bytes())
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


def pack(**fields: Any) -> bytes:
    return zlib.compress(srsly.msgpack_dumps({"format": FORMAT, **fields}))


@contextmanager
def unpacking(data: bytes, owner: str) -> Iterator[dict[str, Any]]:
    """Yield the packed fields. If they do not fit what the block expects, raise InputError."""
    try:
        fields = srsly.msgpack_loads(zlib.decompress(data))
        if fields["format"] > FORMAT:
            raise InputError(
                f"The {owner} is stored in format {fields['format']}, but this version of "
                f"spacy-dynoracle reads format {FORMAT}: upgrade it."
            )
        yield fields
    except InputError:
        raise
    except (zlib.error, LookupError, TypeError, ValueError) as error:
        message = f"The {owner}'s data is truncated, damaged or from another kind of {owner}."
        raise InputError(message) from error
