"""Burt tables of many resamples at once."""

import numpy as np
from numpy.typing import NDArray

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel


@kernel
def count_resamples(
    codes: NDArray[np.uint16], weights: Floats, drawn: Ints, repeats: Floats, tables: Floats
) -> None:
    """Fill the upper triangles of `tables`, given the respondents `drawn` for each resample.

    Resamples run along the last dimension of `repeats` and `tables`, so that the sums vectorise.
    """
    for resample in range(len(drawn)):
        for respondent in drawn[resample]:
            repeats[respondent, resample] += weights[respondent]
    for first in range(len(codes)):
        for respondent in range(len(weights)):
            down = codes[first, respondent]
            for second in range(first, len(codes)):
                across = codes[second, respondent]
                for resample in range(len(drawn)):
                    tables[down, across, resample] += repeats[respondent, resample]
