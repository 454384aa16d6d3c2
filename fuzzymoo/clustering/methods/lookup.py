"""From a name to its method, and back."""

from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import MethodStages
from fuzzymoo.clustering.registry import DEFAULT_IMAGE_METHOD, DEFAULT_TABLE_METHOD, METHODS
from fuzzymoo.clustering.specs import build, look_up, parse_spec


def make_method(spec: str | Method, for_image: bool) -> Method:
    """The method for a name such as "fcm", "skifcm:window=3" or "my_module:MyMethod".

    Parameters
    ----------
    spec : str or Method
        A name with any settings. A Method is returned as it is.
    for_image : bool
        Whether it will get an image or a table, which decides what "auto" means.

    Returns
    -------
    Method
        Not yet calibrated.
    """
    if isinstance(spec, str):
        name, parameters = parse_spec(spec)
        if name == "auto":
            name = DEFAULT_IMAGE_METHOD if for_image else DEFAULT_TABLE_METHOD
        entry = look_up("method", name, METHODS)
        if entry.data == ("tables" if for_image else "images"):
            raise ValueError(f"the method {name} is for {entry.data} only")
        spec = build(name, entry.target, {**entry.settings, **parameters})
    if not isinstance(spec, Method):
        raise ValueError(f"method must be a name or a fuzzymoo Method, not {spec!r}")
    return spec


def method_name(method: MethodStages) -> str:
    """The name that best fits a method's class and settings; for a user's own, the class's name."""
    kind = type(method)
    fits = {
        name: sum(1 if getattr(method, k, None) == v else -100 for k, v in entry.settings.items())
        for name, entry in METHODS.items()
        if entry.target == f"{kind.__module__}:{kind.__qualname__}"
    }
    return max(fits, key=fits.__getitem__, default=kind.__name__)
