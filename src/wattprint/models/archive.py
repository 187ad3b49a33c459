"""Saving and loading. A model file holds no pickle, and loading it runs no code."""

import io
import json
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from wattprint.errors import WattprintError
from wattprint.files import NOT_OURS, check_replaceable, replacing
from wattprint.models.card import Card
from wattprint.models.guards import check_self_contained

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2 << 30


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model of any job: a card, with the arrays and graph that its method runs.

    Attributes
    ----------
    card : Card
        Its ``job``, ``method``, ``classes``, ``inputs``, ``settings``, ``training_data`` and
        ``scores``.
    arrays : mapping of str to numpy.ndarray
        What the method has learnt, by name.
    graph : bytes or None
        A network or an ensemble of trees, as ONNX.

    Examples
    --------
    >>> import wattprint
    >>> model = wattprint.load_model("plaid")
    >>> model
    <Model to identify by kelm: air_conditioner, ...>
    >>> model.save("copy.wattprint")
    >>> wattprint.load_model("copy.wattprint").card == model.card
    True
    """

    card: Card
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    graph: bytes | None = None

    def __repr__(self) -> str:
        return f"<Model to {self.card.describe()}>"

    def _repr_html_(self) -> str:
        return self.card._repr_html_()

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

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model whole or not at all. The same model always gives the same bytes.

        Parameters
        ----------
        path : str or path
            The file to write. An unedited model of the same job is replaced, unless it was
            taught appliances that this one lacks. Any other file there is refused.
        overwrite : bool
            Replace whatever file is there.
        """
        check_model_path(path, job=self.card.job, taught=self.card.taught, overwrite=overwrite)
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
                member = zipfile.ZipInfo(name)
                member.comment = b"%08x" % zlib.crc32(content)
                archive.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=1)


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


def check_model_path(
    path: str | os.PathLike[str],
    *,
    job: str,
    taught: Collection[str] = (),
    overwrite: bool = False,
) -> None:
    """Refuse, before any training, a path where the model may not be saved.

    ``job`` is the new model's, and ``taught`` names the taught appliances that it will have.
    """

    def objection(path: Path) -> str | None:
        try:
            earlier = read_model(path).card
        except WattprintError:
            return "exists and is not a model that this Wattprint reads"
        if _edited(path):
            return NOT_OURS
        if earlier.job != job:
            return f"is a model made to {earlier.job}"
        lost = [name for name in earlier.taught if name not in taught]
        if lost:
            return f"has learnt {', '.join(lost)}, which would be lost unless you teach from it"
        return None

    check_replaceable(Path(path), objection, overwrite=overwrite)


def _edited(path: Path) -> bool:
    """Members are saved undated, with their checksum as a comment if they have a comment.

    A tool that changes one either dates it, or leaves the comment stale.
    """
    with zipfile.ZipFile(path) as archive:
        return any(
            member.date_time != zipfile.ZipInfo().date_time
            or member.comment not in (b"", b"%08x" % member.CRC)
            for member in archive.infolist()
        )


def read_model(path: Path, *, trusted: bool = False) -> Model:
    """A ``trusted`` file, as a shipped one is, is spared the time that checking its card takes."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive, path.name, trusted)
    except WattprintError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise WattprintError(
            f"Cannot read the model {path} ({error.strerror}); check its name."
        ) from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        LookupError,
        ValueError,
        TypeError,
        RuntimeError,
        MemoryError,  # an array's header may claim any size
        tokenize.TokenError,
        SyntaxError,
    ) as error:
        raise WattprintError(
            f"{path.name} is damaged or is not a Wattprint model; copy or train it again."
        ) from error


def _unpack(archive: zipfile.ZipFile, source: str, trusted: bool) -> Model:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise WattprintError(
            f"{source} unpacks to over {MAX_UNPACKED_BYTES >> 30} GB; train a smaller model."
        )
    fields = json.loads(archive.read("card.json"), parse_float=_finite, parse_constant=_finite)
    version = fields["format_version"]
    if version > FORMAT_VERSION:
        raise WattprintError(
            f"{source} has model format {version} and this Wattprint reads up to "
            f"{FORMAT_VERSION}; upgrade Wattprint."
        )
    if not trusted:
        from wattprint.models.schema import check_card

        check_card(fields, source)
    del fields["format_version"]
    names = fields.pop("members")
    arrays = {
        name[len("arrays/") : -len(".npy")]: np.lib.format.read_array(
            io.BytesIO(archive.read(name)), allow_pickle=False
        )
        for name in names
        if name.startswith("arrays/")
    }
    graph = archive.read("graph.onnx") if "graph.onnx" in names else None
    check_self_contained(graph or b"")
    return Model(Card(**fields), arrays, graph)


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a finite number")
    return number
