"""Running the lesson's scenes, and writing them into one page."""

import base64
import inspect
import io
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2
import moocore
import numpy as np
from matplotlib.figure import Figure
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem

from fuzzymoo.clustering.specs import OptimizerLike, make_optimizer, optimizer_label, parse_spec
from fuzzymoo.common.atomic import StrPath, atomic_path
from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.optimizer_registry import OPTIMIZERS, SWAP
from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.common.progress import report
from fuzzymoo.optimizers.adapters.function import FunctionSearch
from fuzzymoo.optimizers.settings import with_settings
from fuzzymoo.studies.labelling import labelled
from fuzzymoo.studies.landscape import draw_surface, surface
from fuzzymoo.studies.lesson.narration import AT_THE_BOTTOM, narrate
from fuzzymoo.studies.lesson.recording import Recording, record
from fuzzymoo.studies.lesson.scenes import Player, Scene, scenes

MAX_OWN_OPTIMIZERS = 4
"""With the usual four, as many panels as a screen can show."""

Json = dict[str, object]

_DECIMALS = 2  # Of a centre, in data that spans 100 or more: finer than a pixel.
_BARS = 64
_IDEA_LENGTH = 80  # Two lines of a panel.


def write_lesson(
    path: StrPath = "lesson.html",
    optimizers: Mapping[str, OptimizerLike] | Sequence[OptimizerLike] | OptimizerLike = (),
    seed: int = 0,
) -> Path:
    """Write a page that plays optimizers side by side, by evaluations spent. It opens offline.

    Parameters
    ----------
    path : str or Path
        It must end in .html, and is replaced if it exists.
    optimizers : dict, list or one optimizer, optional
        Up to four more to show. Each is a name, a pymoo Algorithm or a plain function
        `search(f, bounds, budget, seed)`, and a dict gives their titles. One for several objectives
        joins the Pareto front, and any other joins the other scenes.
    seed : int
        Of the optimizers. The data and the starts are always the same.

    Returns
    -------
    Path

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     page = write_lesson(Path(folder, "lesson.html"), {"Particle swarm": "pso"})
    ...     "Particle swarm" in page.read_text(encoding="utf-8")
    True
    """
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the lesson is a web page, so {path.name} must end in .html")
    whole_number("seed", seed, 0, 2**32 - 1)
    own = labelled("optimizer", optimizers, optimizer_label) if optimizers else {}
    lesson = _with_own(scenes(), own)
    played = []
    for number, scene in enumerate(lesson):
        report(f"Running scene {number + 1} of {len(lesson)}", number / len(lesson))
        played.append(_play(scene, seed))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("fuzzymoo.studies", "lesson"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = templates.get_template("lesson.html.jinja").render(scenes=played, seed=seed)
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
    return path


def is_lesson(path: Path) -> bool:
    """Whether a file is a page that `write_lesson` wrote."""
    with path.open("rb") as file:
        return b'<meta name="generator" content="fuzzymoo lesson">' in file.read(200)


def _with_own(lesson: list[Scene], optimizers: Mapping[str, OptimizerLike]) -> list[Scene]:
    """The scenes, with each of the user's optimizers in those that it can solve."""
    if len(optimizers) > MAX_OWN_OPTIMIZERS:
        raise ValueError(
            f"a lesson has room for {MAX_OWN_OPTIMIZERS} more optimizers, not {len(optimizers)}"
        )
    own: dict[int, dict[str, Player]] = {1: {}, 2: {}}
    for title, optimizer in optimizers.items():
        if any(title in scene.players for scene in lesson):
            raise ValueError(f"the lesson already has a panel called {title}: choose another title")
        algorithm = make_optimizer(optimizer)
        n_obj = 1 if _can_solve(algorithm, lesson[0].problem) else 2
        own[n_obj][title] = Player(algorithm, _idea(optimizer), "unknown")
    return [
        scene._replace(players={**scene.players, **own[scene.problem.n_obj]}) for scene in lesson
    ]


def _idea(optimizer: OptimizerLike) -> str:
    """What one of ours is, or the first line of the docstring of a user's class or function."""
    if isinstance(optimizer, str) and (name := parse_spec(optimizer)[0]) in OPTIMIZERS:
        return f"Added to this lesson: {OPTIMIZERS[name].summary}."
    algorithm = make_optimizer(optimizer)
    author = algorithm.search if isinstance(algorithm, FunctionSearch) else type(algorithm)
    is_named = inspect.isclass(author) or inspect.isfunction(author)
    summary = (author.__doc__ or "").strip().partition("\n")[0] if is_named else ""
    return textwrap.shorten(summary, _IDEA_LENGTH, placeholder="…") or "Added to this lesson."


def _can_solve(algorithm: Algorithm, problem: Problem) -> bool:
    try:
        check_pairing(problem, algorithm)
    except ValueError:
        return False
    return True


def _play(scene: Scene, seed: int) -> Json:
    """Everything that the page needs to show one scene."""
    recordings = {name: _record(scene, name, seed) for name in scene.players}
    shown: Json = {
        "title": scene.title,
        "story": scene.story,
        "question": scene.question,
        "answer": scene.answer,
        "view": scene.view,
        "budget": scene.budget,
        "nearEnough": AT_THE_BOTTOM,
        "low": scene.rows.min(axis=0).tolist(),
        "high": scene.rows.max(axis=0).tolist(),
    }
    if scene.view == "landscape":
        shown["landscape"] = _landscape_picture(scene.problem)
        shown["histogram"] = np.histogram(scene.rows, _BARS)[0].tolist()
    else:
        shown["rows"] = scene.rows.tolist()

    if scene.view == "front":
        front = _best_front(list(recordings.values()))
        shown["front"] = front.round(_DECIMALS).tolist()
        gaps = {name: _hypervolume_gaps(each.F, front) for name, each in recordings.items()}
    else:
        lowest = _lowest_energy(scene, list(recordings.values()))
        gaps = {name: _best_so_far(each) / lowest - 1 for name, each in recordings.items()}
    shown["runs"] = [_run(scene, name, recordings[name], gaps[name]) for name in scene.players]
    return shown


def _record(scene: Scene, name: str, seed: int) -> Recording:
    """No optimizer gets a better start than another, or has its centres sorted unasked."""
    algorithm = make_optimizer(scene.players[name].optimizer)
    algorithm = with_settings(algorithm, start=scene.start)
    algorithm = with_settings(algorithm, sort=False, override=False)
    return record(name, scene.problem, algorithm, scene.budget, seed)


def _best_so_far(recording: Recording) -> np.ndarray:
    return np.minimum.accumulate(np.nan_to_num(recording.F[:, 0], nan=np.inf))


def _lowest_energy(scene: Scene, recordings: list[Recording]) -> float:
    search = record(SWAP, scene.problem, make_optimizer(SWAP), scene.budget, seed=0)
    return min(_best_so_far(each)[-1] for each in [search, *recordings])


def _best_front(recordings: list[Recording]) -> np.ndarray:
    F = np.vstack([each.F for each in recordings])
    front = moocore.filter_dominated(F[np.isfinite(F).all(axis=1)])
    return front[front[:, 0].argsort()]


def _hypervolume_gaps(F: np.ndarray, front: np.ndarray) -> np.ndarray:
    """After each trial, the share of the front's hypervolume that the run has yet to cover."""
    corner = front.max(axis=0) + 0.1 * np.ptp(front, axis=0)  # As in a study.
    F = np.where(np.isfinite(F), F, corner)
    covered = [moocore.hypervolume(F[: count + 1], ref=corner) for count in range(len(F))]
    return 1 - np.array(covered) / moocore.hypervolume(front, ref=corner)


def _run(scene: Scene, name: str, recording: Recording, gaps: np.ndarray) -> Json:
    player = scene.players[name]
    X = np.nan_to_num(recording.X).clip(-1, 2)  # Off the panel, at most.
    centers = scene.problem.decode(X)
    gains = np.flatnonzero(gaps < np.append(np.inf, gaps[:-1]))
    shown: Json = {
        "name": name,
        "idea": player.idea,
        "motion": player.motion,
        "evaluations": recording.evaluations,
        "at": recording.at.tolist(),
        "centers": centers.reshape(len(centers), -1).round(_DECIMALS).tolist(),
        "generations": recording.generations,
        "gains": [(int(trial), float(f"{gaps[trial]:.4g}")) for trial in gains],
        "lines": narrate(recording, player.motion, gaps, scene.budget),
    }
    if scene.view == "front":
        shown["objectives"] = np.nan_to_num(recording.F, nan=1e9).round(_DECIMALS).tolist()
    return shown


def _landscape_picture(problem: Problem) -> str:
    figure = Figure(figsize=(5, 5), dpi=140)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    draw_surface(axes, surface(problem))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
