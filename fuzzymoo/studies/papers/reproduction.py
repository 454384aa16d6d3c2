"""Rerunning one paper."""

import importlib
import warnings
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from fuzzymoo.clustering.driver import NotConvergedWarning
from fuzzymoo.clustering.methods.fcm import CollapseWarning
from fuzzymoo.clustering.methods.interval.ivfcm import FoldWarning
from fuzzymoo.clustering.specs import unknown_name
from fuzzymoo.common.atomic import StrPath, atomic_path
from fuzzymoo.common.checks import whole_number
from fuzzymoo.studies.papers.claims import Claim
from fuzzymoo.studies.papers.gallery import Gallery
from fuzzymoo.studies.papers.lab import Lab

PAPERS = "lion", "skifcm", "mifca"


@dataclass(frozen=True)
class Reproduction:
    claims: list[Claim]
    sources: dict[str, str]
    """Where each picture came from."""
    files: list[Path]
    """What was written. The last lists the claims and the sources."""


def reproduce(
    paper: str, output: StrPath, data: StrPath | None = None, seed: int = 0
) -> Reproduction:
    """Rerun the experiments of "lion", "skifcm" or "mifca", and write their tables and figures.

    Berkeley and textile images are looked for under `data`. Stand-ins replace any that are missing.
    """
    if paper not in PAPERS:
        raise unknown_name("paper", paper, PAPERS)
    gallery = Gallery(None if data is None else Path(data))
    lab = Lab(paper, gallery, Path(output), whole_number("seed", seed, 0, 2**31))
    experiments = importlib.import_module(f"fuzzymoo.studies.papers.{paper}")
    with warnings.catch_warnings():
        # Under the papers' settings these are results, which the tables show.
        for expected in CollapseWarning, FoldWarning, NotConvergedWarning:
            warnings.simplefilter("ignore", expected)
        claims = list(experiments.run(lab))
    with atomic_path(lab.file("claims.md")) as temporary:
        temporary.write_text(_markdown(lab, claims), encoding="utf-8")
    return Reproduction(claims, lab.sources, lab.files)


def _markdown(lab: Lab, claims: list[Claim]) -> str:
    lines = [
        f"# The {lab.paper} paper, rerun",
        "",
        f"fuzzymoo {metadata.version('fuzzymoo')}, seed {lab.seed}. Methods are reconstructed.",
        "",
        "| Claim | Measured | Holds |",
        "|---|---|---|",
        *(f"| {' | '.join(claim)} |" for claim in claims),
        "",
        "## Pictures",
        "",
        *(f"- {name}: {source}" for name, source in lab.sources.items()),
    ]
    return "\n".join(lines) + "\n"
