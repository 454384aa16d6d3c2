"""pymoo's own optimizers. Each is imported when it is asked for: some take seconds to load."""

import inspect
import pkgutil
from typing import Any

from pymoo.core.algorithm import Algorithm


def stock(path: str, **parameters: Any) -> Algorithm:
    """The Algorithm at `pymoo.algorithms.<path>`, refusing the keywords that it would swallow."""
    kind = pkgutil.resolve_name(f"pymoo.algorithms.{path}")
    known = {name for base in kind.__mro__ for name in inspect.signature(base.__init__).parameters}
    for name in parameters.keys() - known:
        raise TypeError(f"{kind.__name__} has no parameter {name!r}")
    return kind(**parameters)
