"""Every method and optimizer by name. Nothing is imported until it is used."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from fuzzymoo.common.optimizer_registry import OPTIMIZERS as OPTIMIZERS

Suits: TypeAlias = Literal["any", "images", "tables"]


class Entry(NamedTuple):
    """A row of the registry of methods."""

    target: str
    """`module:callable`, which takes the parameters and returns the method."""
    summary: str
    settings: Mapping[str, object] = {}
    """The parameters that this name stands for."""
    data: Suits = "any"


def _method(target: str, summary: str, data: Suits = "any", **settings: object) -> Entry:
    return Entry(f"fuzzymoo.clustering.methods.{target}", summary, settings, data)


def _preset(summary: str, **settings: object) -> Entry:
    """A preset of SKIFCM. As in the paper, own membership has no floor."""
    return _method("spatial.skifcm:SKIFCM", summary, "images", floor=0, **settings)


def _stages(summary: str, data: Suits = "any", **on: object) -> Entry:
    """SKIFCM's pipeline with only these stages on."""
    off = {"kernel": False, "alpha": 0, "beta": 1, "window": 1, "floor": 0}
    return _method("spatial.skifcm:SKIFCM", summary, data, **off | on)


METHODS = {
    "noise-aware": _method("noise_aware:NoiseAware", "the default for images", "images"),
    "fcm": _method("fcm:FCM", "fuzzy c-means"),
    # For what is in a picture.
    "regions": _method("scenes.regions:Regions", "a photograph's objects and areas", "images"),
    "texture": _method("scenes.texture:Texture", "classes of texture and colour", "images"),
    "defects": _method("scenes.defects:Defects", "sound cloth, and what is unlike it", "images"),
    # For tables.
    "mixture": _method("mixture:Mixture", "heavy-tailed clusters of any size and shape", "tables"),
    "latent-classes": _method(
        "latent_classes:LatentClasses", "classes in yes/no columns and categories", "tables"
    ),
    "gustafson-kessel": _method(
        "gustafson_kessel:GustafsonKessel", "ellipsoids of equal volume", "tables"
    ),
    "gath-geva": _method(
        "gustafson_kessel:GathGeva", "ellipsoids of any volume and share", "tables"
    ),
    "pfcm": _method(
        "possibilistic:Possibilistic", "possibilistic FCM, with typicalities", "tables"
    ),
    "noise-cluster": _method("possibilistic:NoiseCluster", "FCM that labels outliers -1", "tables"),
    "cosine": _method("cosine:Cosine", "FCM on directions", "tables"),
    # SKIFCM, its baselines and its rivals.
    "skifcm": _method("spatial.skifcm:SKIFCM", "spatial kernel intuitionistic FCM", "images"),
    "skifcm-noisy": _preset("SKIFCM for heavy noise", own=0),
    "skifcm-colour": _preset("SKIFCM for colour patterns", own=1, nb=1),
    "skifcm-fabric": _preset("SKIFCM for fabric", own=1),
    "skifcm-fine": _preset("SKIFCM that keeps one-pixel lines", own=1, nb=3, window=3),
    "kfcm": _stages("kernel FCM", kernel=True),
    "gfcm": _stages("FCM with a competitive penalty", alpha=0.9),
    "ifcm": _stages("intuitionistic FCM (Chaira)", beta=0.85),
    "kifcm": _stages("kernel intuitionistic FCM", kernel=True, beta=0.85),
    "sfcm": _stages("spatial FCM", "images", window=5, own=1, nb=1),
    "sifcm": _stages("spatial intuitionistic FCM", "images", sugeno=0.5, window=5, own=1, nb=3),
    "fcm-s1": _method("spatial.fcm_s:FCMS1", "FCM with a mean-filtered image", "images"),
    "fcm-s2": _method("spatial.fcm_s:FCMS2", "FCM with a median-filtered image", "images"),
    "fcm-nls": _method("spatial.fcm_s:FCMNLS", "FCM with a non-local-means image", "images"),
    "enfcm": _method(
        "spatial.fcm_s:EnFCM", "FCM on each pixel blended with its neighbours", "images"
    ),
    "flicm": _method("spatial.flicm:FLICM", "fuzzy local information c-means", "images"),
    "frfcm": _method("spatial.frfcm:FRFCM", "FCM after morphological reconstruction", "images"),
    # MIFCA and its baselines.
    "mifca": _method("interval.mifca:MIFCA", "multi-objective interval-valued clustering"),
    "mifca-published": _method(
        "interval.mifca:PublishedMIFCA", "MIFCA in the form nearest its paper"
    ),
    "movga": _method("interval.movga:MOVGA", "multi-objective genetic clustering"),
    "msfca": _method("interval.movga:MSFCA", "MOVGA with a non-local spatial term", "images"),
    "it2fcm": _method("it2fcm:IT2FCM", "interval type-2 FCM"),
    "pso-it2fcm": _method("it2fcm:SwarmIT2FCM", "interval type-2 FCM from a particle swarm"),
    "ivfcm": _method("interval.ivfcm:IVFCM", "FCM on intervals of membership"),
    "ifcm-xu-wu": _method("interval.ivfcm:XuWuIFCM", "Xu and Wu's intuitionistic FCM"),
}

DEFAULT_IMAGE_METHOD = "noise-aware"
DEFAULT_TABLE_METHOD = "mixture"
