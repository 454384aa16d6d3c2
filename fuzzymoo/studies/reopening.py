"""Opening a store as a study."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from fuzzymoo.clustering.specs import unknown_name
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.wording import counted
from fuzzymoo.studies.execution.design import Design, EntrantFacts, ProblemFacts
from fuzzymoo.studies.execution.runs import Run, Task
from fuzzymoo.studies.execution.store import Listing, StoredRun, read_listings, read_runs
from fuzzymoo.studies.study import Study

Facts = TypeVar("Facts", ProblemFacts, EntrantFacts)


class StoreWarning(UserWarning):
    """Some of a store's runs are damaged, or can't be told from others of the same name."""


def load_study(
    store: StrPath,
    problems: Sequence[str] | None = None,
    optimizers: Sequence[str] | None = None,
    budget: int | None = None,
) -> Study:
    """Open a store as a Study, with no need of its problems or of anyone's code.

    It holds every problem, optimizer and seed that was run there. Where a label has stood for
    different data, code, settings or budgets, only the runs of the latest are taken.

    Parameters
    ----------
    store : folder
        A store of any release, or the output folder of `fuzzymoo compare`.
    problems, optimizers : list of str, optional
        Take only these, in this order. In a study of methods, `optimizers` are the methods.
    budget : int, optional
        Take the runs of this budget, even if another was used since.

    Returns
    -------
    Study
        With every table and figure but the segmentations, which need the images.

    Examples
    --------
    >>> import tempfile
    >>> import fuzzymoo as fm
    >>> problem = fm.objectives.FCMEnergy([[0], [1], [8], [9]], 2)
    >>> with tempfile.TemporaryDirectory() as store:
    ...     _ = fm.compare(problem, ["lion", "swap"], seeds=3, budget=50, store=store)
    ...     load_study(store)
    <Study of 1 x 2 x 3 runs: problems, optimizers, seeds>
    """
    stored, damaged = read_runs(store)
    if damaged:
        _warn(f"left out {counted(len(damaged), 'damaged run')}, such as {damaged[0]}")
    listings = read_listings(store)
    stored, unlisted = _with_digests(stored, listings)
    cells = _by_digests(stored)
    listings = _taken(listings + unlisted, cells, budget)
    if not listings:
        raise ValueError(f"there are no runs with a budget of {budget} in {store}")
    named_problems = _latest((each.problems, each.design.problems) for each in listings)
    named_entrants = _latest((each.entrants, each.design.entrants) for each in listings)
    runs = {
        Task(problem, name, seed): run
        for problem in _chosen("problem", problems, named_problems)
        for name in _chosen(listings[0].design.role, optimizers, named_entrants)
        for seed, run in cells.get(
            (named_problems[problem][0], named_entrants[name][0]), {}
        ).items()
    }
    if not runs:
        raise ValueError(f"{store} has no run of those optimizers on those problems")
    with_runs = {task.optimizer for task in runs}
    design = Design(
        listings[0].design.role,
        {task.problem: named_problems[task.problem][1] for task in runs},
        {
            name: named_entrants[name][1]
            for name in optimizers or named_entrants
            if name in with_runs
        },
        listings[0].design.software,
    )
    return Study(
        design, dict(sorted(runs.items(), key=lambda item: item[0].seed)), reused=len(runs)
    )


def _warn(message: str) -> None:
    warnings.warn(message, StoreWarning, stacklevel=3)


def _with_digests(
    stored: list[StoredRun], listings: list[Listing]
) -> tuple[list[StoredRun], list[Listing]]:
    """Format 1 lists no studies, so its runs' labels and budgets must stand in for digests."""
    listed = {digest for each in listings for digest in each.problems.values()}
    runs = []
    by_budget: dict[int, list[StoredRun]] = {}
    for each in stored:
        digests = each.digests or (f"{each.task.problem} {each.budget}", each.task.optimizer)
        runs.append(each._replace(digests=digests))
        if digests[0] not in listed and each.budget:
            by_budget.setdefault(each.budget, []).append(runs[-1])
    return runs, sorted(map(_listing_of, by_budget.values()), key=lambda each: -each.saved)


def _listing_of(runs: list[StoredRun]) -> Listing:
    """What can be told of a study from runs of one budget, oldest first."""
    problems = {each.task.problem: each.digests[0] for each in runs}
    entrants = {each.task.optimizer: each.digests[1] for each in runs}
    design = Design(
        "optimizer",
        {
            name: _guessed_facts([each for each in runs if each.task.problem == name])
            for name in problems
        },
        {name: EntrantFacts.of(name) for name in entrants},
        runs[-1].software,
    )
    return Listing(design, problems, entrants, runs[-1].saved)


def _guessed_facts(stored: list[StoredRun]) -> ProblemFacts:
    runs = [each.run for each in stored if not each.run.error]
    if not runs:
        return ProblemFacts("value", stored[0].budget)
    # Clustering objectives, whose ties are a share of the energy, have all variables in [0, 1].
    is_energy = all(run.x.dtype.kind == "f" and abs(run.x - 0.5).max() <= 0.5 for run in runs)
    measure = "hypervolume" if runs[-1].F.shape[1] > 1 else "energy" if is_energy else "value"
    descends = measure == "hypervolume" or all(run.F.item() == run.values.min() for run in runs)
    return ProblemFacts(measure, stored[0].budget, (1, *runs[-1].x.shape)[-1], descends)


def _by_digests(stored: list[StoredRun]) -> dict[tuple[str, ...], dict[int, Run]]:
    cells: dict[tuple[str, ...], dict[int, Run]] = {}
    dropped = 0
    for each in stored:
        cell = cells.setdefault(each.digests, {})
        if each.task.seed in cell:  # In format 1, something changed and the study began anew.
            dropped += len(cell)
            cell.clear()
        cell[each.task.seed] = each.run
    if dropped:
        _warn(f"left out {counted(dropped, 'run')} whose labels were used again: see stored_runs")
    return cells


def _taken(
    listings: list[Listing], cells: Mapping[tuple[str, ...], object], budget: int | None
) -> list[Listing]:
    """Those with runs and this budget. Methods and optimizers don't mix, so the latest decides."""
    taken = [
        each
        for each in listings
        if any((a, b) in cells for a in each.problems.values() for b in each.entrants.values())
        and budget in (None, *(facts.budget for facts in each.design.problems.values()))
    ]
    return [each for each in taken if each.design.role == taken[0].design.role]


def _latest(
    newest_first: Iterable[tuple[Mapping[str, str], Mapping[str, Facts]]],
) -> dict[str, tuple[str, Facts]]:
    """Each label's latest digest and facts. What was renamed keeps only its new label."""
    named: dict[str, tuple[str, Facts]] = {}
    for digests, facts in newest_first:
        taken = {digest for digest, _ in named.values()}
        for label, digest in digests.items():
            if label not in named and digest not in taken:
                named[label] = digest, facts[label]
    return named


def _chosen(kind: str, wanted: Sequence[str] | None, known: Mapping[str, object]) -> list[str]:
    if strangers := [name for name in wanted or () if name not in known]:
        raise unknown_name(kind, strangers[0], known)
    return list(wanted or known)
