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
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.lookup import method_name
from fuzzymoo.clustering.model import Model, require_reusable
from fuzzymoo.clustering.registry import METHODS
from fuzzymoo.common.atomic import StrPath, refuse_overwriting
from fuzzymoo.common.records import write_json
from fuzzymoo.tables.columns.distances import Embedding
from fuzzymoo.tables.columns.missing_codes import MissingCodes
from fuzzymoo.tables.columns.preparation import Categories, Preparation
from fuzzymoo.tables.model import TableModel

FORMAT = "fuzzymoo-model"
VERSION = 2
MAX_BYTES = 256 * 10**6
_ARRAY_TYPE = re.compile(r"bool|u?int(8|16|32|64)|float(32|64)")
_PLAIN_TEXT = re.compile(r"[\w .+-]*")  # no `module:Class`, which a method might go on to import
_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class ImageModel(Model):
    """An image's model that knows the range of the pixels that it was fitted on."""

    pixel_type: str | None = None
    peak: float | None = None

    def check_input(self, data: Data) -> None:
        """Refuse 16-bit or 0..1 pixels for a model of 8-bit ones, and the like."""
        super().check_input(data)
        found = data.values.dtype.name
        is_float = found.startswith("float")
        is_same = found == self.pixel_type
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


@runtime_checkable
class _Estimator(Protocol):
    model_: Model


@runtime_checkable
class _FittedOnFrame(Protocol):
    feature_names_in_: np.ndarray


@runtime_checkable
class _Segmentation(Protocol):
    model: Model
    data: Data
    _inputs: Sequence[StrPath]


@runtime_checkable
class _ClusteredTable(Protocol):
    model: TableModel

    @property
    def inputs(self) -> Sequence[StrPath]: ...


Fitted = _Estimator | _Segmentation | _ClusteredTable | TableModel | Model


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


def save_model(fitted: Fitted, path: StrPath) -> None:
    """Save a model as JSON, replacing any file but the one that it was fitted on.

    Parameters
    ----------
    fitted : estimator, Segmentation, ClusteredTable or model
        A fitted estimator, what `segment` or `cluster_table` returned, or a loaded model.
    path : str or Path

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import fuzzymoo as fm
    >>> fitted = fm.FuzzyCMeans(2, random_state=0).fit([[0], [1], [10], [11]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fm.save_model(fitted, pathlib.Path(folder, "model.json"))
    ...     model = fm.load_model(pathlib.Path(folder, "model.json"))
    >>> model.predict([[2], [9]]).tolist()
    [0, 1]
    """
    if isinstance(fitted, _Segmentation):
        refuse_overwriting([path], fitted._inputs)
    elif isinstance(fitted, _ClusteredTable):
        refuse_overwriting([path], fitted.inputs)
    document = {"format": FORMAT, "version": VERSION, **_describe(_model_of(fitted))}
    document["checksum"] = _checksum(document)
    write_json(path, document)


def load_model(path: StrPath, methods: Sequence[type[Method]] = ()) -> TableModel | ImageModel:
    """Load a model that `save_model` or `--save` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : str or Path
    methods : sequence of Method classes, optional
        Your own methods, if the model uses one.

    Returns
    -------
    TableModel or ImageModel
        The first labels tables with `predict` and `apply`. Give the second to `segment`.

    See Also
    --------
    save_model : Writes the file. Its example loads it again.
    """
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


def _model_of(fitted: Fitted) -> TableModel | ImageModel:
    if isinstance(fitted, TableModel | ImageModel):
        return fitted
    if isinstance(fitted, Model):
        return ImageModel(fitted.method, fitted.parameters)
    if isinstance(fitted, _Estimator):
        names = tuple(fitted.feature_names_in_) if isinstance(fitted, _FittedOnFrame) else None
        return TableModel(fitted.model_, Preparation(names))
    if isinstance(fitted, _Segmentation) and not isinstance(fitted.model, ImageModel):
        model = fitted.model
        pixel_type = fitted.data.values.dtype.name
        return ImageModel(model.method, model.parameters, pixel_type, _peak(fitted.data))
    if isinstance(fitted, _Segmentation | _ClusteredTable):
        return _model_of(fitted.model)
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
        model = saved.model
        own = {"data": "table", **_describe_preparation(saved.preparation)}
    else:
        model = saved
        own = {"data": "image", "pixel_type": saved.pixel_type, "peak": saved.peak}
    require_reusable(model.method)
    parameters = {name: _encode(np.asarray(array)) for name, array in model.parameters.items()}
    return {**own, **_encode(model.method), "parameters": parameters}


def _describe_preparation(preparation: Preparation) -> dict[str, Any]:
    """Steps that aren't taken are left out."""
    divisors = preparation.divisors
    embedding = preparation.embedding
    codes = preparation.missing.by_column
    steps = {
        "missing_by_column": {name: _encode(each) for name, each in codes.items()},
        "categories": {name: vars(each) for name, each in preparation.categories.items()},
        "bands": dict(preparation.bands),
        "units": dict(preparation.units),
        "logarithms": dict(preparation.logarithms),
        "longitudes": dict(preparation.longitudes),
        "profiles": preparation.profiles,
        "shapes": None if preparation.shapes is None else _encode(preparation.shapes),
        "distances": embedding and {name: _encode(each) for name, each in vars(embedding).items()},
    }
    return {
        "columns": preparation.columns,
        "divisors": None if divisors is None else divisors.tolist(),
        "missing": _encode(preparation.missing.everywhere),
        **{key: step for key, step in steps.items() if step},
    }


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
    return TableModel(Model(method, parameters), _build_preparation(document))


def _build_preparation(document: dict[str, Any]) -> Preparation:
    def numbers(listed: list[Any]) -> tuple[float, ...]:
        return tuple(map(float, _decode(listed, ())))

    def by_column(key: str, read: Callable[[Any], _T]) -> dict[str, _T]:
        return {name: read(entry) for name, entry in document.get(key, {}).items()}

    def categories(entry: dict[str, Any]) -> Categories:
        return Categories(tuple(map(str, entry["levels"])), bool(entry["ordered"]))

    columns = document["columns"]
    divisors = document["divisors"]
    distances = by_column("distances", _decode_array)
    return Preparation(
        None if columns is None else tuple(columns),
        MissingCodes(numbers(document.get("missing", [])), by_column("missing_by_column", numbers)),
        by_column("categories", categories),
        by_column("logarithms", float),
        by_column("longitudes", float),
        bool(document.get("profiles")),
        _decode_array(document["shapes"]) if "shapes" in document else None,
        None if divisors is None else np.array(divisors, np.float64),
        Embedding(**distances) if distances else None,
        by_column("bands", numbers),
        by_column("units", str),
    )


def _decode_method(
    entry: dict[str, Any], methods: Sequence[type[Method]], version: int = VERSION
) -> Method:
    name = entry["method"]
    own = {kind.__name__: kind for kind in methods}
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
