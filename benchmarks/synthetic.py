"""A synthetic table of any size, unlike the demo and the real tables."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

TIERS = ("none", "some", "great")


def generate_table(student_count: int, column_count: int) -> pd.DataFrame:
    """Return `student_count` labeled rows and 10% more unlabeled ones.

    Need is the Friedman #1 function of the predictors. One student in 30 is in the top tier.
    """
    row_count, rng = student_count + student_count // 10, np.random.default_rng(7)
    x, need = make_friedman1(row_count, column_count - 1, noise=2, random_state=7)
    x = np.where(rng.random(x.shape) < 0.03, np.nan, np.exp(8 * x).round(1))
    tiers = np.array(TIERS)[np.quantile(need[:student_count], [0.75, 29 / 30]).searchsorted(need)]
    return (
        pd.DataFrame(x)
        .add_prefix("fact ")
        .assign(
            id=[f"{number:08}" for number in range(row_count)],
            region=rng.choice(list("ABCDEFGH"), row_count),
            college=np.char.add("College ", rng.choice(list("ABCDEFGHIJKL"), row_count)),
            tier=np.where(np.arange(row_count) < student_count, tiers, ""),
        )
    )
