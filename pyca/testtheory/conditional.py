"""Correct response rates given the answers to an item's parents: what BNM and LDLRA share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.errors import InputError, quoted
from pyca.core.options import real_number
from pyca.core.parallel import thread_map
from pyca.testtheory.bicluster_em import correct_rates
from pyca.testtheory.responses import Responses

MOST_PARENTS = 16
_WORTH_A_THREAD = 200_000  # answers to be counted


class Prior:
    """The beta prior of a correct response rate."""

    def __init__(self, beta1: float, beta2: float) -> None:
        self.beta1, self.beta2 = real_number("beta1", beta1, 1), real_number("beta2", beta2, 1)

    def mode(self, right: Any, wrong: Any) -> Floats:
        """The posterior mode; NaN where answers and prior weigh nothing.

        As in exametrika, a weight that is lost in rounding beside the betas is nothing.
        """
        total = right + wrong + self.beta1 + self.beta2 - 2
        return np.asarray(
            np.minimum((right + self.beta1 - 1) / np.where(total > 0, total, np.nan), 1)
        )


FLAT = Prior(1, 1)


class ParentPatterns:
    """Binary answers, arranged for counting by the answers to each item's parents.

    `graphs` is a stack of adjacency arrays. A cell is one pattern of one item in one of them. A
    pattern says which parents were answered correctly, so an unanswered parent is a 0.
    """

    def __init__(self, responses: Responses) -> None:
        self.items = responses.items
        self._by_item = np.array(responses.codes.T, order="C")

    def counts(self, graphs: Bools, weights: Floats) -> Floats:
        """Each cell's missing, wrong and right answers, under `weights`: graphs x students."""
        return self.counts_of_each(graphs[None], weights)[0]

    def counts_of_each(self, stacks: Bools, weights: Floats) -> tuple[Floats, Ints]:
        """The counts of several stacks of graphs, end to end, and the cell where each starts.

        Weights may be negative, but no count is.
        """
        from pyca.testtheory.network_kernels import count_cells

        stacks, weights = np.ascontiguousarray(stacks), np.require(weights, float, ["C", "W"])
        sizes = self._sizes(stacks).sum(axis=(1, 2))
        starts = np.cumsum(sizes) - sizes
        out = np.zeros((sizes.sum(), 3))

        def count(at: int) -> None:
            count_cells(self._by_item, stacks[at], weights, out[starts[at] :])

        if weights.size * len(self.items) > _WORTH_A_THREAD:
            thread_map(count, range(len(stacks)))
        else:
            for at in range(len(stacks)):
                count(at)
        return np.maximum(out, 0), starts

    def log_likelihoods(self, graphs: Bools, rates: Floats, guard: float) -> Floats:
        """Students by graphs. A cell without a rate says nothing about an answer."""
        from pyca.testtheory.network_kernels import sum_cells

        table = np.zeros((len(rates), 3))
        known = np.nan_to_num(rates, nan=0.5)
        table[:, 1], table[:, 2] = np.log(1 - known + guard), np.log(known + guard)
        out = np.zeros((len(graphs), self._by_item.shape[1]))
        sum_cells(self._by_item, np.ascontiguousarray(graphs), table, out)
        return out.T

    def marginal(self, graphs: Bools, rates: Floats, weights: Floats) -> Floats:
        """Items by graphs: the rates averaged over the patterns of the weighted students."""
        mass = self.counts(graphs, weights).sum(axis=1) * ~np.isnan(rates)
        sizes = self._sizes(graphs).ravel()
        parts = np.add.reduceat([mass * np.nan_to_num(rates), mass], sizes.cumsum() - sizes, 1)
        with np.errstate(invalid="ignore"):
            return np.asarray((parts[0] / parts[1]).reshape(len(graphs), -1).T)

    def table(
        self, graphs: Bools, counts: Floats, rates: Floats, locus: str | None = None
    ) -> pd.DataFrame:
        """A row for each cell: exametrika's ``CCRR_table``, with the answers behind each rate."""
        n_parents = graphs.sum(axis=1).ravel()
        family = np.repeat(np.arange(len(n_parents)), 2**n_parents)
        graph, item = np.divmod(family, len(self.items))
        names = np.array([str(label) for label in self.items], object)
        parents = [", ".join(names[column]) for one in graphs for column in one.T]
        digits = {n: _patterns(n) for n in set(n_parents.tolist())}
        columns = {
            "item": self.items[item],
            "n_parents": n_parents[family],
            "parents": np.array(parents, object)[family],
            "pattern": [pattern for n in n_parents.tolist() for pattern in digits[n]],
            "answers": counts[:, 1] + counts[:, 2],
            "rate": rates,
        }
        return pd.DataFrame(columns if locus is None else {locus: graph + 1, **columns})

    def _sizes(self, graphs: Bools) -> Ints:
        n_parents = graphs.sum(axis=-2)
        if n_parents.max() > MOST_PARENTS:
            item = self.items[int(n_parents.argmax()) % len(self.items)]
            raise InputError(
                f"Item {quoted(item)} has {n_parents.max()} parents, and each doubles its number "
                f"of rates; at most {MOST_PARENTS} are allowed. Remove some edges."
            )
        return np.asarray(1 << n_parents)


def rates_by_pattern(table: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    """The rates of a `ParentPatterns.table`, an item a row and its patterns from left to right."""
    row = np.cumsum(["1" not in pattern for pattern in table["pattern"].tolist()]) - 1
    column = np.arange(len(row)) - np.searchsorted(row, row)
    wide = np.full((len(rows), column.max() + 1), np.nan)
    wide[row, column] = table["rate"].to_numpy()
    return pd.DataFrame(wide, rows, pd.RangeIndex(1, wide.shape[1] + 1, name="PIRP"))


def exact_sums(terms: Floats, starts: Ints | Sequence[int] = (0,)) -> Floats:
    """Sums of runs of terms in extended precision, so that equally good graphs tie exactly."""
    return np.add.reduceat(terms.astype(np.longdouble), starts).astype(float)


def labelled_correct_rates(responses: Responses) -> pd.Series:
    """Each item's share of correct answers among those given: exametrika's ``crr``."""
    return pd.Series(correct_rates(responses), responses.items, name="crr")


def _patterns(n_parents: int) -> list[str]:
    return [f"{number:0{n_parents}b}" for number in range(2**n_parents)] if n_parents else [""]
