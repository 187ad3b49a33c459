"""Saving and loading. A model file holds no pickle, and loading it runs no code."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from wattprint.errors import WattprintError
from wattprint.files import check_own_archive, replacing

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2 << 30


@dataclass(frozen=True)
class Card:
    """What a model is, what it learnt from and how well it did. See ``docs/formats.md``."""

    job: str
    method: str
    classes: list[str]
    inputs: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    training_data: list[dict[str, Any]] = field(default_factory=list)
    scores: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Model:
    """A card with the arrays and graph that its method runs."""

    card: Card
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    graph: bytes | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        job: str,
        method: str,
        classes: Sequence[str],
        fitted: "Fitted",
        *,
        training_data: Sequence[dict[str, Any]] = (),
        scores: Mapping[str, Any] | None = None,
    ) -> "Model":
        """Put a card on what a method has fitted."""
        card = Card(
            job=job,
            method=method,
            classes=list(classes),
            inputs=fitted.inputs,
            settings=fitted.settings,
            training_data=list(training_data),
            scores=dict(scores or {}),
        )
        return cls(card, fitted.arrays, fitted.graph)

    def with_card(self, **changes: Any) -> "Model":
        """A copy whose card has other values for these fields."""
        return replace(self, card=replace(self.card, **changes))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model whole or not at all. The same model always gives the same bytes."""
        members = {}
        for name, array in self.arrays.items():
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            members[f"arrays/{name}.npy"] = buffer.getvalue()
        if self.graph is not None:
            members["graph.onnx"] = self.graph
        card = {"format_version": FORMAT_VERSION, "members": list(members), **asdict(self.card)}
        members["card.json"] = json.dumps(card, indent=1, allow_nan=False).encode()
        with replacing(Path(path)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for name, content in members.items():
                archive.writestr(
                    zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1
                )


@dataclass(frozen=True, eq=False)
class Fitted:
    """A method's share of a model."""

    settings: dict[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    graph: bytes | None = None
    inputs: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model) -> "Fitted":
        return cls(model.card.settings, model.arrays, model.graph, model.card.inputs)

    def with_settings(self, **more: Any) -> "Fitted":
        return replace(self, settings=self.settings | more)


def check_model_path(path: Path) -> None:
    """Refuse, before any training, a path that cannot be written or that holds something else."""
    check_own_archive(path, "card.json", "a model")


def read_model(path: Path) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive, path.name)
    except WattprintError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise WattprintError(f"Cannot read {path} ({error.strerror}); check --model.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        LookupError,
        ValueError,
        TypeError,
        RuntimeError,
    ) as error:
        raise WattprintError(
            f"{path.name} is damaged or is not a Wattprint model; copy or train it again."
        ) from error


def _unpack(archive: zipfile.ZipFile, source: str) -> Model:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise WattprintError(
            f"{source} unpacks to over {MAX_UNPACKED_BYTES >> 30} GB; train a smaller model."
        )
    fields = dict(json.loads(archive.read("card.json")))
    version = fields.pop("format_version")
    if version > FORMAT_VERSION:
        raise WattprintError(
            f"{source} has model format {version} and this Wattprint reads up to "
            f"{FORMAT_VERSION}; upgrade Wattprint."
        )
    names = fields.pop("members")
    arrays = {
        name[len("arrays/") : -len(".npy")]: np.load(
            io.BytesIO(archive.read(name)), allow_pickle=False
        )
        for name in names
        if name.startswith("arrays/")
    }
    graph = archive.read("graph.onnx") if "graph.onnx" in names else None
    return Model(Card(**fields), arrays, graph)
