"""One run of a method: on an image or a table, under a noise and a seed."""

import base64
import io
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.algorithm import Algorithm

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.common.progress import listening
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.noise import add_noise
from fuzzymoo.imaging.pixels import image_data
from fuzzymoo.imaging.segmentation import segment
from fuzzymoo.optimizers.running import seeded_globals
from fuzzymoo.studies.cases import Count
from fuzzymoo.studies.execution.runs import Run, Task, describe, timed
from fuzzymoo.studies.scores import score_run

Labeller: TypeAlias = Callable[[np.ndarray, Count, int], ArrayLike]
"""A user's own method: `label(data, n_clusters, seed)` gives each pixel's or row's cluster."""

_NOISE_LEVELS = {"salt-and-pepper": ["amount"], "mixed": ["variance", "amount"]}


@dataclass(frozen=True)
class Noise:
    """A kind of noise and its levels, as `add_noise` takes them."""

    kind: str
    levels: dict[str, float]

    @classmethod
    def parse(cls, spec: str) -> Self:
        """From "mixed", "gaussian:0.01", "mixed:0.01:0.1" or "mixed:amount=0.05"."""
        kind, *given = (part.strip() for part in spec.lower().replace(",", ":").split(":"))
        kind = kind.replace("_", "-")
        add_noise(np.zeros(1), kind)  # Refuses an unknown kind by name.
        names = _NOISE_LEVELS.get(kind, ["variance"])
        try:
            pairs = (part.rpartition("=") for part in given)
            levels = {key or names[k]: float(level) for k, (key, _, level) in enumerate(pairs)}
        except (ValueError, IndexError):
            levels = {"": 0.0}
        if not levels.keys() <= set(names):
            raise ValueError(f"write this noise as {kind}:{':'.join(names).upper()}, not {spec}")
        noise = cls(kind, levels)
        noise.added_to(np.zeros(1), 0)  # Refuses levels that are out of range.
        return noise

    def added_to(self, values: np.ndarray, seed: int) -> np.ndarray:
        """A noisy copy. Every method gets the same one under one seed."""
        return add_noise(values, self.kind, random_state=seed, **self.levels)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class ImageTrial:
    """An image under one noise."""

    image: Image
    truth: np.ndarray | None
    """(people, *image.shape), with -1 where it is unknown."""
    n_clusters: Count
    noise: Noise | None = None

    @property
    def picture(self) -> Data:
        """The clean image, which PSNR and SSIM refer to."""
        return image_data(self.image)[0]

    def noisy(self, seed: int) -> Image:
        """What the methods are given under this seed."""
        if self.noise is None:
            return self.image
        return replace(self.image, data=self.noise.added_to(self.image.data, seed))

    def label(self, entrant: "Entrant", seed: int) -> tuple[np.ndarray, float]:
        """Each pixel's cluster, and the seconds that finding them took."""
        image = self.noisy(seed)
        method = entrant.method

        def work() -> ArrayLike:
            if not isinstance(method, Method | str):
                return method(image.data.copy(), self.n_clusters, seed)
            found = segment(image, self.n_clusters, method, entrant.optimizer, random_state=seed)
            return found.labels

        labels, seconds = timed(work)
        return _checked(labels, image.shape), seconds


@dataclass(frozen=True, eq=False)
class TableTrial:
    """A table under one noise."""

    rows: np.ndarray
    """After any scaling, which is therefore the same for every method."""
    truth: np.ndarray
    n_clusters: Count
    noise: Noise | None = None
    picture = None

    def noisy(self, seed: int) -> np.ndarray:
        """What the methods are given. For the noise, each column runs from 0 to 1."""
        if self.noise is None:
            return self.rows.copy()
        low = np.fmin.reduce(self.rows)
        span = np.fmax.reduce(self.rows) - low
        shares = (self.rows - low) / np.where(span > 0, span, 1)
        return low + span * self.noise.added_to(shares, seed)

    def label(self, entrant: "Entrant", seed: int) -> tuple[np.ndarray, float]:
        """Each row's cluster, and the seconds that finding them took."""
        rows = self.noisy(seed)
        method = entrant.method

        def work() -> ArrayLike:
            if not isinstance(method, Method | str):
                return method(rows, self.n_clusters, seed)
            settings = Settings(self.n_clusters, entrant.optimizer, random_state=seed)
            fitted = fit(Data(rows), make_method(method, for_image=False), settings)
            return fitted.assign(fuzzy=False).labels

        labels, seconds = timed(work)
        return _checked(labels, (len(rows),)), seconds


Trial: TypeAlias = ImageTrial | TableTrial


@dataclass(frozen=True, eq=False)
class Entrant:
    """A method, and the optimizer that fits it."""

    method: Method | str | Labeller
    optimizer: Algorithm | str = "auto"
    built: tuple[Method, ...] = ()
    """What a name stands for on these inputs, so that a store notices an edit to its code."""


@dataclass(frozen=True, eq=False)
class MethodPlan:
    """The `Runner` of a study of methods."""

    cases: Mapping[str, Trial]
    optimizers: Mapping[str, Entrant]

    def run(self, task: Task) -> Run:
        """Never raises for a fault of the method: the `Run` holds the error."""
        trial = self.cases[task.problem]
        try:
            with seeded_globals(task.seed), listening(None):
                labels, seconds = trial.label(self.optimizers[task.optimizer], task.seed)
            # Points in no cluster count as one more, or declining the hard ones would win.
            scores = score_run(labels + 1, trial.truth, trial.picture)
        except (Exception, SystemExit) as error:
            return Run(error=describe(error))
        scores["clusters"] = int(np.count_nonzero(np.bincount(labels.ravel() + 1)[1:]))
        return Run(seconds=seconds, scores=scores, packed_labels=pack_labels(labels))


def _checked(labels: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    labels = np.asarray(labels)
    if labels.dtype.kind not in "biu" or labels.size != np.prod(shape):
        raise ValueError(
            f"a method must give whole-number labels of shape {shape}, "
            f"not {labels.dtype} of shape {labels.shape}"
        )
    return np.maximum(labels.astype(np.int32), -1).reshape(shape)


def pack_labels(labels: np.ndarray) -> str:
    """Labels as text: a .npy file, through zlib and Base64."""
    file = io.BytesIO()
    np.save(file, labels.astype(np.min_scalar_type(-int(labels.max()) - 2)))
    return base64.b64encode(zlib.compress(file.getvalue(), 3)).decode()


def unpack_labels(packed: str) -> np.ndarray:
    """The inverse of `pack_labels`."""
    return np.load(io.BytesIO(zlib.decompress(base64.b64decode(packed)))).astype(np.int32)
