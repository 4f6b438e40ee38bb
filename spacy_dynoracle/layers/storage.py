"""The version of the stored format, and clear errors for pipelines that cannot be loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import srsly
from thinc.api import Model

from ..errors import InputError

FORMAT_VERSION = 1
VERSION_STAMP = {"format_version": FORMAT_VERSION}


def check_version(version: Any, name: str) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"the pipeline's {name} is stored in format {version}, and this spacy-dynoracle reads "
            f"format {FORMAT_VERSION}: upgrade spacy-dynoracle"
        )


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, IndexError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"the pipeline's {name} is truncated, or does not match its config.cfg ({cause})"
        ) from error


class StoredModel(Model):
    """For the encoder, which is saved and loaded by spaCy's own tok2vec component."""

    def from_bytes(self, bytes_data: bytes) -> Model:
        with loading("encoder"):
            stored = srsly.msgpack_loads(bytes_data)["attrs"][0]["format_version"]
            check_version(srsly.msgpack_loads(stored), "encoder")
            return super().from_bytes(bytes_data)
