"""Rerunning one paper."""

import importlib
import warnings
from dataclasses import dataclass
from pathlib import Path

import fuzzymoo
from fuzzymoo.clustering.driver import NotConvergedWarning
from fuzzymoo.clustering.methods.fcm import CollapseWarning
from fuzzymoo.clustering.methods.interval.ivfcm import FoldWarning
from fuzzymoo.clustering.specs import unknown_name
from fuzzymoo.common.atomic import StrPath, record_of
from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.ownership import Ownership
from fuzzymoo.studies.export import write_results_table
from fuzzymoo.studies.papers.claims import Claim, Findings, best_reading, judged, tallies, worded
from fuzzymoo.studies.papers.gallery import Gallery
from fuzzymoo.studies.papers.lab import Lab

PAPERS = "lion", "skifcm", "mifca"
_READINGS = "readings.csv"


@dataclass(frozen=True)
class Reproduction:
    """What `reproduce` found.

    Attributes
    ----------
    claims : list of Claim
        Each with the fields `claim`, `measured` and `holds`.
    sources : dict of str
        Where each picture came from.
    files : list of Path
        What was written. The last lists the claims and the sources.
    """

    claims: list[Claim]
    sources: dict[str, str]
    files: list[Path]


def reproduce(
    paper: str, output: StrPath, data: StrPath | None = None, seed: int = 0, force: bool = False
) -> Reproduction:
    """Rerun a paper's experiments, write its tables and figures, and judge its claims.

    Parameters
    ----------
    paper : {"lion", "skifcm", "mifca"}
        Which paper.
    output : path
        The folder to write in. Each file's name starts with the paper's.
    data : path, optional
        A folder with the Berkeley and textile images. Stand-ins replace any that are missing.
    seed : int, default 0
        For the noise and the optimizers.
    force : bool, default False
        Whether to replace files of the same names that fuzzymoo didn't write.

    Returns
    -------
    Reproduction
        The claims with their verdicts, and the files.
    """
    if paper not in PAPERS:
        raise unknown_name("paper", paper, PAPERS)
    seed = whole_number("seed", seed, 0, 2**31)
    gallery = Gallery(None if data is None else Path(data))
    experiments = importlib.import_module(f"fuzzymoo.studies.papers.{paper}")
    claims_file = Path(output, f"{paper}-claims.md")
    ownership = Ownership(force=force, looks_ours=lambda path: _is_unrecorded(path, claims_file))
    ownership.check([claims_file])

    with ownership.writing(output, paper) as waiting, warnings.catch_warnings():
        # Under the papers' settings these are results, which the tables show.
        for expected in CollapseWarning, FoldWarning, NotConvergedWarning:
            warnings.simplefilter("ignore", expected)
        lab = Lab(paper, gallery, waiting, seed)
        findings = experiments.run(lab)
        claims = list(judged(findings))
        write_results_table(tallies(findings), lab.file(_READINGS))
        lab.file("claims.md").write_text(_markdown(lab, claims, findings), encoding="utf-8")
    return Reproduction(claims, lab.sources, [Path(output, file.name) for file in lab.files])


def _is_unrecorded(path: Path, claims_file: Path) -> bool:
    """Whether this is from a run of 0.1.0, which kept no records and wrote no readings."""
    return (
        claims_file.is_file()
        and not record_of(claims_file).exists()
        and b" paper, rerun" in claims_file.read_bytes().partition(b"\n")[0]
        and not path.name.endswith(_READINGS)
    )


def _markdown(lab: Lab, claims: list[Claim], findings: Findings) -> str:
    reading = best_reading(findings)
    verdicts = [each.verdict for each in findings[reading]]
    lines = [
        f"# The {lab.paper} paper, rerun",
        "",
        f"fuzzymoo {fuzzymoo.__version__}, seed {lab.seed}. Methods are reconstructed.",
        "",
        "| Claim | Measured | Holds |",
        "|---|---|---|",
        *(f"| {' | '.join(claim)} |" for claim in claims),
        "",
        f"{len(findings)} readings were tried. The one that fits best is "
        f"{f'that {worded(reading)}' if reading else 'the first'}: under it "
        f"{verdicts.count('yes')} claims hold, {verdicts.count('partly')} hold partly, and "
        f"{verdicts.count('no')} fail.",
        "",
        "## Pictures",
        "",
        *(f"- {name}: {source}" for name, source in lab.sources.items()),
    ]
    return "\n".join(lines) + "\n"
