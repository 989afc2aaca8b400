"""A fitted mixture."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError
from pyca.core.inputs import Matrix, counted_from_one, new_rows, numeric_matrix, transposed
from pyca.core.memory import require_memory
from pyca.core.options import whole_number
from pyca.core.random import RandomStream, SampleKind
from pyca.core.results import Result, Section
from pyca.mixture.inputs import within_range
from pyca.mixture.models import DESCRIPTIONS, Parameters

if TYPE_CHECKING:
    from pyca.mixture.em import Fit, Sample


class Assignment(Result):
    """Rows assigned to the components of a mixture. Component 0 is the noise.

    Attributes
    ----------
    z : DataFrame
        The probability that each row belongs to each component.
    classification : Series
        Each row's most probable component.
    uncertainty : Series
        One minus that probability.
    """

    z: pd.DataFrame

    @cached_property
    def classification(self) -> pd.Series:
        likeliest = self.z.columns.to_numpy()[self.z.to_numpy().argmax(axis=1)]
        return pd.Series(likeliest, self.z.index, name="classification")

    @cached_property
    def uncertainty(self) -> pd.Series:
        return pd.Series(1 - self.z.to_numpy().max(axis=1), self.z.index, name="uncertainty")

    def sections(self) -> Sequence[Section]:
        return ["Rows assigned to mixture components", ("Rows", self._rows())]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"rows": self._rows()}

    def _rows(self) -> pd.DataFrame:
        assigned = {
            name: getattr(self, name).to_numpy() for name in ("classification", "uncertainty")
        }
        return self.z.add_prefix("z").assign(**assigned)[[*assigned, *(f"z{k}" for k in self.z)]]


class Mclust(Assignment):
    """The mixture that `mclust` chose, with the scores of every candidate.

    Attributes
    ----------
    model_name : str
        The covariance model. One component without noise is X, XII, XXI or XXX.
    G, n, d, df : int
        The numbers of normal components, rows, columns and free parameters.
    loglik, bic, icl : float
        As in mclust, a larger BIC is better: it is ``2 * loglik - df * log(n)``.
    criterion : str
        Which of them chose the model.
    bic_table, icl_table : DataFrame
        One row for each G and one column for each model; missing where there is no fit.
    reasons : DataFrame
        Why each missing cell has no fit.
    pro : Series
        The mixing proportions. Component 0, the noise, comes last.
    mean : DataFrame
        One column a component.
    sigma : DataFrame
        The covariance matrices; ``sigma.loc[2]`` is that of component 2.
    z, classification, uncertainty
        Each row's membership probabilities, its likeliest component, and the chance of another.
    hypvol : float or None
        The volume over which the noise is uniform.
    iterations : int
        The number of EM steps.
    converged : bool
        False if `itmax` stopped them.
    seed : int or None
        The seed of the starting subset; None if none was given or needed.
    """

    model_name: str
    G: int
    n: int
    d: int
    df: int
    loglik: float
    bic: float
    icl: float
    criterion: str
    bic_table: pd.DataFrame
    icl_table: pd.DataFrame
    reasons: pd.DataFrame
    hypvol: float | None
    iterations: int
    converged: bool
    seed: int | None
    _variables: pd.Index
    _sample: "Sample"
    _fit: "Fit"

    plots: ClassVar[Mapping[str, str]] = {
        "bic": "mixture:bic",
        "classification": "mixture:classification",
        "uncertainty": "mixture:uncertainty",
        "density": "mixture:density",
        "icl": "mixture:icl",
    }
    guide = (
        "Each component is a normal distribution. The model's letters say whether the "
        "components' volume, shape and orientation are Equal, Variable or the Identity. A larger "
        "BIC is better; a lead of under 2 is weak evidence and one of over 10 is strong. A row's "
        "uncertainty is the probability that it belongs to another component than its own."
    )

    @cached_property
    def pro(self) -> pd.Series:
        return pd.Series(self._fit.parameters.pro, self.z.columns, name="pro")

    @cached_property
    def mean(self) -> pd.DataFrame:
        components = counted_from_one(self.G, "component")
        return pd.DataFrame(self._fit.parameters.means.T, self._variables, components)

    @cached_property
    def sigma(self) -> pd.DataFrame:
        size = 16 * self.G * self.d**2
        require_memory(size, "Writing out the covariances", "Use .tables()['parameters'].")
        matrices = self.covariances(np.arange(self.d)).reshape(-1, self.d)
        return pd.DataFrame(matrices, self._component_variables(), self._variables)

    def covariances(self, positions: Any) -> Floats:
        """For each component, the covariance matrix of the columns at these positions."""
        roots = self._fit.parameters.roots[:, :, positions]
        return np.asarray(
            roots.mT @ roots if roots.shape[1] > 1 else roots**2 * np.eye(len(positions))
        )

    def observations(self) -> pd.DataFrame:
        """The data that were fitted."""
        return pd.DataFrame(self._sample.columns.T, self.z.index, self._variables, copy=True)

    def best(self, k: int = 3) -> pd.DataFrame:
        """The `k` best candidates by the criterion, and how far each is behind the first."""
        table = self.bic_table if self.criterion == "BIC" else self.icl_table
        rows = [(*cell, table.loc[cell]) for cell in ranking(table)[: whole_number("k", k)]]
        best = pd.DataFrame(rows, counted_from_one(len(rows)), ["G", "model", self.criterion])
        return best.assign(difference=best[self.criterion] - rows[0][2])

    def predict(self, newdata: Any = None) -> Assignment:
        """Assign rows, by default the fitted ones, to the components: R's ``predict.Mclust``."""
        rows, columns = self._columns_of(newdata)
        z = np.empty((len(self.z.columns), len(rows)))
        self._evaluate(columns, self._fit.parameters, z=z)
        return Assignment(z=pd.DataFrame(z.T, rows, self.z.columns, copy=False))

    def density(self, newdata: Any = None, *, logarithm: bool = False) -> pd.Series:
        """The mixture's density at each row, by default the fitted ones: R's ``dens``."""
        rows, columns = self._columns_of(newdata)
        logs = np.empty(len(rows))
        self._evaluate(columns, self._fit.parameters, log_density=logs)
        return pd.Series(logs if logarithm else np.exp(logs), rows, name="density")

    def component_densities(self, newdata: Any = None, *, logarithm: bool = False) -> pd.DataFrame:
        """Each component's own density at each row, without its proportion: R's ``cdens``."""
        rows, columns = self._columns_of(newdata)
        pro, means, roots, _ = self._fit.parameters
        logs = np.empty((len(pro), len(rows)))
        for k, out in enumerate(logs):
            alone = Parameters(np.ones(1), means[k : k + 1], roots[k : k + 1])
            self._evaluate(columns, alone, log_density=out)
        return pd.DataFrame((logs if logarithm else np.exp(logs)).T, rows, self.z.columns)

    def simulate(
        self, nsim: int = 1, *, seed: int | None = None, sample_kind: SampleKind = "Rejection"
    ) -> pd.DataFrame:
        """`nsim` new rows, indexed by their component: R's ``simulate``, seed for seed.

        The seed is kept in ``.attrs["seed"]``.
        """
        from pyca.mixture.simulation import Simulator

        if self.hypvol is not None:
            raise InputError("The noise has a volume but no region to draw from. Refit without it.")
        n, stream = whole_number("nsim", nsim), RandomStream(seed, sample_kind=sample_kind)
        require_memory(64 * n * self.d, f"Simulating {n:,} rows", "Draw them in several calls.")
        components, columns = Simulator.of(self._sample, self.model_name, self._fit).draw(n, stream)
        drawn = pd.DataFrame(columns.T, pd.Index(components + 1, name="component"), self._variables)
        drawn.attrs["seed"] = stream.seed
        return drawn

    def sections(self) -> Sequence[Section]:
        noise = "" if self.hypvol is None else " and a noise term"
        size = f"{self.G} component{'s' * (self.G != 1)}{noise}"
        model = f"Mclust {self.model_name} ({DESCRIPTIONS[self.model_name]}) model with {size}"
        parts: list[Section] = [
            "Gaussian finite mixture model fitted by EM algorithm",
            model if self.G else "Mclust model with only a noise component",
        ]
        if self._sample.prior:
            parts.append(f"Conjugate prior, shrinkage {self._sample.prior.shrinkage:g}")
        if not self.converged:
            parts.append(f"Stopped by itmax after {self.iterations} steps, before converging.")
        figures = {"log-likelihood": self.loglik, "n": self.n, "df": self.df}
        parts += [
            ("Fit", pd.DataFrame(figures | {"BIC": self.bic, "ICL": self.icl}, [""])),
            ("Clustering table", self._components().rename_axis(None)),
        ]
        if self.G:
            parts.append(("Means", self.mean.rename_axis(columns=None)))
        parts.append((f"Best models by {self.criterion}", self.best()))
        if unfit := int(self.bic_table.isna().to_numpy().sum()):
            parts.append(f"{unfit} of {self.bic_table.size} candidates have no fit; see .reasons.")
        return parts

    def tables(self) -> dict[str, pd.DataFrame]:
        _, means, roots, _ = self._fit.parameters
        parameters = {"mean": means.ravel(), "variance": np.square(roots).sum(axis=1).ravel()}
        scores = {"bic": self.bic_table, "icl": self.icl_table, "reason": self.reasons}
        cells = pd.MultiIndex.from_product([self.bic_table.index, self.bic_table.columns])
        return super().tables() | {
            "components": self._components(),
            "parameters": pd.DataFrame(parameters, self._component_variables()),
            "models": pd.DataFrame({k: v.to_numpy().ravel() for k, v in scores.items()}, cells),
        }

    def _components(self) -> pd.DataFrame:
        sizes = self.classification.value_counts().reindex(self.z.columns, fill_value=0)
        return pd.DataFrame({"size": sizes, "proportion": self.pro})

    def _component_variables(self) -> pd.MultiIndex:
        levels = [self.mean.columns, self._variables.to_flat_index()]
        return pd.MultiIndex.from_product(levels, names=["component", "variable"])

    def _columns_of(self, newdata: Any) -> tuple[pd.Index, Floats]:
        if newdata is None:
            return self.z.index, self._sample.columns
        if self.d == 1 and np.ndim(newdata) < 2 and not isinstance(newdata, Mapping):
            newdata = pd.Series(newdata).rename(None)
        matrix: Matrix = numeric_matrix(new_rows(newdata, self._variables), "newdata")
        return matrix.rows, transposed(within_range(matrix, "newdata").values)

    def _evaluate(self, columns: Floats, parameters: Parameters, **outputs: Any) -> None:
        from pyca.mixture.em import e_step

        e_step(columns, parameters, self._sample.log_noise, **outputs)


def ranking(table: pd.DataFrame) -> list[tuple[int, str]]:
    """The fitted cells from best to worst. As in R, ties go by G as text, then by model."""
    scores = table.to_numpy()
    sizes, models = table.index.tolist(), table.columns.tolist()
    fitted = np.argwhere(~np.isnan(scores)).tolist()
    fitted.sort(key=lambda at: (-scores[at[0], at[1]], str(sizes[at[0]]), models[at[1]]))
    return [(sizes[row], models[column]) for row, column in fitted]
