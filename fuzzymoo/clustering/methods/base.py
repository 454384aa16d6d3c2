"""The stages that every method goes through."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment, hard_labels


@dataclass(frozen=True)
class Method:
    """A method's settings, as fields that JSON can hold, and its stages.

    `prepare` and `assign` must be deterministic, and look no further than `halo` pixels, so that
    an image can be labelled tile by tile. Whatever needs all the data belongs in `calibrate`.
    """

    format_1_settings: ClassVar[Mapping[str, object]] = {}
    """For settings that model format 1 lacks, the values under which such a model was fitted."""
    sees_whole_image: ClassVar[bool] = False
    """Whether `prepare` gets an image of any size in one piece, never in patches or tiles."""
    is_reusable: ClassVar[bool] = True
    """Whether a model means anything for other data than it was fitted on, and can be saved."""

    @property
    def measures_each_image(self) -> bool:
        """Whether a ready model runs `survey` and `remeasure` on each image that it labels."""
        return False

    def survey(self, data: Data, n_clusters: int | str | None) -> tuple[Self, Data]:
        """This method and the image, with what depends on places in the whole of it: a field.

        The image may be larger than memory. `n_clusters` is None for a ready model.
        """
        return self, data

    def remeasure(self, parameters: Parameters, sample: Data) -> Self:
        """A ready model's method, with the noise of a new image or of a mosaic of its patches."""
        return self

    def calibrate(self, data: Data) -> Self:
        """This method, with the settings that were left open estimated from the data.

        Parameters
        ----------
        data : Data
            A table or an image.

        Returns
        -------
        Method
            A copy with no setting left open, or this one.
        """
        return self

    def prepare(self, data: Data) -> Data:
        """The features to cluster: the data itself, or a filtered form on the same grid.

        Parameters
        ----------
        data : Data
            A table or an image.

        Returns
        -------
        Data
            The features.
        """
        return data

    def problem(self, prepared: Data, n_clusters: int) -> ClusteringProblem:
        """The objective.

        Parameters
        ----------
        prepared : Data
            What `prepare` returned.
        n_clusters : int
            The count.

        Returns
        -------
        ClusteringProblem
            What the optimizer minimises.
        """
        raise NotImplementedError

    def choose(self, solver: Solver) -> Fit:
        """The fit to keep: by default the given count's, or the best of a sweep over counts.

        Parameters
        ----------
        solver : Solver
            Its `solve(n_clusters)` fits one count, and its `settings` are the user's.

        Returns
        -------
        Fit
            The solution, with the choice of the count if one was made.
        """
        count = solver.settings.n_clusters
        if count != "auto":
            return solver.solve(count)
        from fuzzymoo.clustering.count.sweep import choose_count  # It imports much of SciPy.

        return choose_count(solver)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        """What labelling needs to know about the solution x.

        Parameters
        ----------
        problem : ClusteringProblem
            What `problem` returned.
        x : ndarray
            A solution of it.

        Returns
        -------
        dict of ndarray
            "centers", in the data's units, and any other array with a row for each cluster.
        """
        return {"centers": problem.decode(x)}

    def adapt(self, parameters: Parameters, prepared: Data) -> Parameters:
        """A ready model's parameters as they apply to a whole new image: by default, the same."""
        return parameters

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        """Each row's or pixel's memberships, along a last axis. All 0 means no cluster.

        Parameters
        ----------
        parameters : dict of ndarray
            What `parameters` returned.
        prepared : Data
            What `prepare` returned.

        Returns
        -------
        ndarray
            The shape of the rows or pixels, and then the count.
        """
        raise NotImplementedError

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        """Labels, and memberships if `fuzzy`. Override this where labels alone cost less.

        Parameters
        ----------
        parameters : dict of ndarray
            What `parameters` returned.
        prepared : Data
            What `prepare` returned.
        fuzzy : bool
            Whether memberships are wanted.

        Returns
        -------
        Assignment
            The pair (labels, membership).
        """
        membership = self.membership(parameters, prepared)
        return Assignment(hard_labels(membership), membership)

    def halo(self, data: Data) -> int:
        """How many pixels away `prepare` and then `assign` can look, together; 0 for none.

        This may use the data's shape and spacing, but not its values, and is also asked
        before `calibrate`, when it need only say whether it is 0.

        Parameters
        ----------
        data : Data
            An image.

        Returns
        -------
        int
            The reach, in pixels.
        """
        return 0

    def findings(self, labels: np.ndarray, prepared: Data | None) -> dict[str, object]:
        """What an image's record says of its labels beyond the clusters, in JSON's types."""
        return {}

    def revised(self, fit: Fit) -> Self | None:
        """Another choice of the settings that were left open, if `fit` shows the last was wrong."""
        return None

    def review(self, fit: Fit) -> None:
        """Warn about what is wrong with the fit that was kept.

        Parameters
        ----------
        fit : Fit
            What `choose` returned.
        """
