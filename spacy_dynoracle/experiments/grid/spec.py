"""Read the TOML file that describes an experiment's grids."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from spacy_dynoracle.errors import InputError

FORMAT_VERSION = 1
Metric = Literal["uas", "las", "upos", "crossing_recall", "uas_retagged", "las_retagged"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Setting(Strict):
    """How to train. `overrides` holds dotted names in the preset's config."""

    preset: str = "default"
    tags: Literal["predicted", "gold", "both"] = "predicted"
    style: tuple[Literal["aux", "case", "cop"], ...] = ()
    verb_tags: Literal["original", "distinct", "merged"] = "original"
    overrides: dict[str, Any] = {}


class Grid(Strict):
    treebanks: list[Path] = []
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field([0], min_length=1)
    settings: dict[str, Setting] = Field(min_length=1)
    metrics: list[Metric] = Field(["uas", "las"], min_length=1)
    differences: list[tuple[str, str]] = []

    @model_validator(mode="after")
    def _check_references(self) -> "Grid":
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is repeated")
        for name in (name for pair in self.differences for name in pair):
            if name not in self.settings:
                raise ValueError(f"differences names {name!r}, which is not a setting")
        return self


# The sections of a spaCy config. In a setting, a key under one of these is an override.
_SECTIONS = ("components", "corpora", "initialize", "nlp", "paths", "system", "training", "vars")


def load_grids(path: Path) -> dict[str, Grid]:
    """A file is one grid, or several under [grids.NAME] that inherit its top-level keys."""
    try:
        top = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    if (version := top.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InputError(f"{path}: has version {version}; this release reads {FORMAT_VERSION}")
    sections = _table(top.pop("grids", None) or {path.stem: {}}, f"{path}: grids")
    grids = {}
    for name, section in sections.items():
        where = f"{path}: grid {name}"
        # The name becomes that of the grid's folder.
        if name.startswith(".") or not name or set(name) & set("/\\:"):
            raise InputError(f"{where}: the name must be usable as a file name")
        grids[name] = _make_grid(top, _table(section, where), path.parent, where)
    return grids


def _make_grid(top: dict[str, Any], section: dict[str, Any], folder: Path, where: str) -> Grid:
    fields = top | section
    fields.pop("common", None)
    common = [_table(level.get("common", {}), f"{where}: common") for level in (top, section)]
    fields["settings"] = {
        name: _merge_setting([*common, _table(own, f"{where}: settings.{name}")], folder)
        for name, own in _table(fields.get("settings", {}), f"{where}: settings").items()
    }
    try:
        grid = Grid(**fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(": ".join(filter(None, [where, place, first["msg"]]))) from None
    return grid.model_copy(update={"treebanks": [folder / path for path in grid.treebanks]})


def _merge_setting(levels: list[dict[str, Any]], folder: Path) -> dict[str, Any]:
    setting: dict[str, Any] = {}
    overrides = {}
    for name, value in (item for level in levels for item in _flatten(level)):
        if name.partition(".")[0] in _SECTIONS:
            overrides[name] = value
        elif name == "preset" and str(value).endswith(".cfg"):
            setting[name] = str(folder / value)
        else:
            setting[name] = value
    return setting | {"overrides": overrides}


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _table(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected a table")
    return value
