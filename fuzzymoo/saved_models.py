"""Saving and loading models as versioned JSON. docs/saved-models.md gives the format.

A file holds only data. Its method is looked up among the library's own names, so loading never
imports or runs anything that the file chooses.
"""

import dataclasses
import hashlib
import json
import math
import pkgutil
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.lookup import method_name
from fuzzymoo.clustering.model import Model, require_reusable
from fuzzymoo.clustering.registry import METHODS
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.records import write_json
from fuzzymoo.tables.model import TableModel

FORMAT, VERSION = "fuzzymoo-model", 2
MAX_BYTES = 256 * 10**6
_ARRAY_TYPE = re.compile(r"bool|u?int(8|16|32|64)|float(32|64)")
_PLAIN_TEXT = re.compile(r"[\w .+-]*")  # no `module:Class`, which a method might go on to import


@dataclass(frozen=True, eq=False)
class ImageModel(Model):
    """An image's model that knows the range of the pixels that it was fitted on."""

    pixel_type: str | None = None
    peak: float | None = None

    def check_input(self, data: Data) -> None:
        """Refuse 16-bit or 0..1 pixels for a model of 8-bit ones, and the like."""
        super().check_input(data)
        found = data.values.dtype.name
        is_float, is_same = found.startswith("float"), found == self.pixel_type
        if (is_same and not is_float) or not self.peak or not (peak := _peak(data)):
            return
        # Floats of one type may be measurements with any peak, unless one side is 0..1.
        wider = peak > 16 * self.peak and (self.peak <= 1 or not is_same)
        narrower = not is_same and peak <= 255 < self.peak / 16
        fractions = is_float and peak <= 1 < self.peak / 16
        if wider or narrower or fractions:
            raise ValueError(
                f"the model was fitted on {self.pixel_type} pixels up to {self.peak:g}, but "
                f"these are {found} up to {peak:g}: convert the image to the same range"
            )


def check_model_path(path: Path) -> None:
    """For a command's --save, where a slip would put a model over a table or an image."""
    if path.is_dir() or path.suffix.lower() != ".json":
        raise ValueError(f"a model is saved to a .json file, not to {path}")


def is_model_file(path: Path) -> bool:
    """Whether a file says that it is a saved model, of a version that this release reads."""
    try:
        _read_document(path)
    except (ValueError, OSError):
        return False
    return True


def save_model(fitted: Any, path: StrPath) -> None:
    """Save a fitted estimator, what `segment` or `cluster_table` returned, or a loaded model."""
    document = {"format": FORMAT, "version": VERSION, **_describe(_model_of(fitted))}
    document["checksum"] = _checksum(document)
    write_json(path, document)


def load_model(path: StrPath, methods: Sequence[type[Method]] = ()) -> TableModel | ImageModel:
    """The model in a file. One whose method is your own needs that class among `methods`."""
    document = _read_document(Path(path))
    try:
        if document.pop("checksum", None) != _checksum(document):
            raise ValueError("its contents don't match their checksum")
        return _build(document, methods)
    except _UnknownMethodError as error:
        raise ValueError(f"{path} {error}") from None
    except KeyError as error:
        raise ValueError(f"{path} is a damaged model file: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} is a damaged model file: {error}") from None


class _UnknownMethodError(Exception):
    """The file is sound, but this installation lacks its method or one of its settings."""


def _model_of(fitted: Any) -> TableModel | ImageModel:
    if isinstance(fitted, TableModel | ImageModel):
        return fitted
    if isinstance(fitted, Model):
        return ImageModel(fitted.method, fitted.parameters)
    if isinstance(getattr(fitted, "model_", None), Model):
        names = getattr(fitted, "feature_names_in_", None)
        return TableModel(fitted.model_, None if names is None else tuple(names))
    model, data = getattr(fitted, "model", None), getattr(fitted, "data", None)
    if type(model) is Model and isinstance(data, Data):
        return ImageModel(model.method, model.parameters, data.values.dtype.name, _peak(data))
    if isinstance(model, Model | TableModel):
        return _model_of(model)
    raise ValueError(
        f"can't save this {type(fitted).__name__}: give a fitted fuzzymoo estimator, "
        "or what segment or cluster_table returned"
    )


def _peak(data: Data) -> float | None:
    if not isinstance(data.values, np.ndarray):
        return None  # a chunked image is too large to read for this
    counted = True if data.weights is None else data.weights[..., None] > 0
    return float(np.max(data.values, where=counted, initial=0))


def _checksum(document: dict[str, Any]) -> str:
    """Of the values, so that it survives new indentation, key order and line ends."""
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _describe(saved: TableModel | ImageModel) -> dict[str, Any]:
    own: dict[str, Any]
    if isinstance(saved, TableModel):
        divisors = None if saved.divisors is None else saved.divisors.tolist()
        model, own = saved.model, {"data": "table", "columns": saved.columns, "divisors": divisors}
        own["missing"] = _encode(saved.missing)
    else:
        model, own = saved, {"data": "image", "pixel_type": saved.pixel_type, "peak": saved.peak}
    require_reusable(model.method)
    parameters = {name: _encode(np.asarray(array)) for name, array in model.parameters.items()}
    return {**own, **_encode(model.method), "parameters": parameters}


def _encode(value: Any) -> Any:
    if isinstance(value, Method):
        fields = (field.name for field in dataclasses.fields(value) if field.init)
        settings = {name: _encode(getattr(value, name)) for name in fields}
        return {"method": method_name(value), "settings": settings}
    if isinstance(value, np.ndarray) and _ARRAY_TYPE.fullmatch(value.dtype.name):
        return {"type": value.dtype.name, "values": _encode(value.tolist())}
    if isinstance(value, list | tuple):
        return [_encode(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"number": str(value)}  # JSON has no infinity
    if value is None or isinstance(value, int | float) or _is_plain_text(value):
        return value
    raise ValueError(f"can't save a method whose settings hold {value!r}")


def _is_plain_text(value: Any) -> bool:
    return isinstance(value, str) and bool(_PLAIN_TEXT.fullmatch(value))


def _read_document(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB for a model file")
    content = path.read_bytes()
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        fault = "a damaged model file" if FORMAT.encode() in content[:200] else "not a model file"
        raise ValueError(f"{path} is {fault}: it is not valid JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a model file: those come from --save or save_model")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"{path} is a damaged model file: its version is {version!r}")
    if version > VERSION:
        raise ValueError(
            f"{path} is from a newer fuzzymoo (format version {version}, and this release reads "
            f"up to {VERSION}): upgrade fuzzymoo"
        )
    return document


def _build(document: dict[str, Any], methods: Sequence[type[Method]]) -> TableModel | ImageModel:
    method = _decode_method(document, methods, document["version"])
    parameters = {name: _decode_array(array) for name, array in document["parameters"].items()}
    centers = parameters["centers"]
    if centers.ndim != 2 or centers.size == 0 or not np.isfinite(centers).all():
        raise ValueError("its centres are not a table of finite numbers")
    if any(len(array) != len(centers) for array in parameters.values()):
        raise ValueError("its parameters disagree on the number of clusters")
    if document["data"] == "image":
        return ImageModel(method, parameters, document["pixel_type"], document["peak"])
    if document["data"] != "table":
        raise ValueError(f"it is for {document['data']!r}, not for a table or an image")
    columns, divisors = document["columns"], document["divisors"]
    return TableModel(
        Model(method, parameters),
        None if columns is None else tuple(columns),
        None if divisors is None else np.array(divisors, np.float64),
        tuple(map(float, _decode(document.get("missing", []), ()))),
    )


def _decode_method(
    entry: dict[str, Any], methods: Sequence[type[Method]], version: int = VERSION
) -> Method:
    name, own = entry["method"], {kind.__name__: kind for kind in methods}
    if name not in METHODS and name not in own:
        raise _UnknownMethodError(
            f"uses the method {name!r}, which this fuzzymoo doesn't have: upgrade fuzzymoo or, "
            "if the method is your own, pass its class to load_model(path, methods=[...])"
        )
    kind = own.get(name) or pkgutil.resolve_name(METHODS[name].target)
    if unknown := entry["settings"].keys() - {field.name for field in dataclasses.fields(kind)}:
        raise _UnknownMethodError(
            f"is from a newer fuzzymoo, whose {name} has the setting {min(unknown)!r}: upgrade it"
        )
    settings = {key: _decode(value, methods) for key, value in entry["settings"].items()}
    implied = kind.format_1_settings if version == 1 else {}
    return kind(**{**implied, **settings})


def _decode_array(entry: dict[str, Any]) -> np.ndarray:
    if not _ARRAY_TYPE.fullmatch(entry["type"]):
        raise ValueError(f"it has an array of {entry['type']!r}")
    return np.array(_decode(entry["values"], ()), entry["type"])


def _decode(value: Any, methods: Sequence[type[Method]]) -> Any:
    if isinstance(value, list):
        return tuple(_decode(each, methods) for each in value)
    if isinstance(value, dict):
        if "number" in value:
            return float(value["number"])
        return _decode_method(value, methods) if "method" in value else _decode_array(value)
    if isinstance(value, str) and not _is_plain_text(value):
        raise ValueError(f"it has the setting {value[:40]!r}")
    return value
