"""Results as strict JSON, alike for tables and images."""

import json
import math
from typing import Any

from fuzzymoo.common.atomic import StrPath, atomic_path


def jsonable(value: Any) -> Any:
    """Arrays as lists, and NaN and infinity as null."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): jsonable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: StrPath, record: dict[str, Any]) -> None:
    """One key to a line."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    with atomic_path(path) as temporary:
        temporary.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
