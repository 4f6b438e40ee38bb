"""The version of the stored format, and clear errors for pipelines that cannot be loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import srsly
from thinc.api import Model

from ..errors import InputError
from . import embed

FORMAT_VERSION = 1
VERSION_STAMP = {"format_version": FORMAT_VERSION}
SHAPE_ATTRS = ("subwords", "window", "history", "template", "tag_width")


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
    """A model that holds our encoder, at its top or further down.

    It saves embedding tables at half size, and checks on loading what compiled code will not.
    """

    def to_dict(self) -> dict:
        stored = super().to_dict()
        for node, params in zip(stored["nodes"], stored["params"], strict=True):
            if node["name"] == embed.NAME and params["E"] is not None:
                params["E"] = embed.to_half(params["E"])
        return stored

    def from_bytes(self, bytes_data: bytes) -> Model:
        with loading(self.name):
            return super().from_bytes(bytes_data)

    def from_dict(self, msg: dict) -> Model:
        for attrs in msg["attrs"]:
            if "format_version" in attrs:
                check_version(srsly.msgpack_loads(attrs["format_version"]), "encoder")
        for node, params in zip(msg["nodes"], msg["params"], strict=True):
            if node["name"] == embed.NAME and params["E"] is not None:
                params["E"] = embed.from_half(params["E"])
        configured = self._shape_settings()
        super().from_dict(msg)
        if self._shape_settings() != configured:
            raise ValueError("it was trained with other architecture settings")
        for node in self.walk():
            if "check_loaded" in node.attrs and all(map(node.has_param, node.param_names)):
                node.attrs["check_loaded"](node)
        return self

    def _shape_settings(self) -> list[bytes]:
        """Thinc lets saved attributes replace configured ones without a word."""
        nodes = [node for node in self.walk() if node.name.startswith("dynoracle_")]
        return [srsly.msgpack_dumps([node.attrs.get(n) for n in SHAPE_ATTRS]) for node in nodes]
