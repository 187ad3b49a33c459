"""Scores of a bill: each part's energy, month by month."""

from collections.abc import Iterable

import numpy as np
import pandas as pd


def by_month(truth_w: pd.Series, estimate_w: pd.Series) -> pd.DataFrame:
    """The sums of ``truth`` and ``estimate`` in each month, over the samples that both have."""
    both = pd.DataFrame({"truth": truth_w, "estimate": estimate_w}).dropna().astype(float)
    return both.groupby(both.index.tz_localize(None).to_numpy().astype("datetime64[M]")).sum()


def monthly_error(months: pd.DataFrame) -> float:
    """The sum of each month's absolute error, over the true energy."""
    return float((months["truth"] - months["estimate"]).abs().sum() / months["truth"].sum())


def named_rightly(parts: Iterable[pd.DataFrame]) -> float:
    """Over parts and months, the lesser of truth and estimate as a share of the greater."""
    sums = np.concatenate([months.to_numpy() for months in parts])
    return float(sums.min(axis=1).sum() / sums.max(axis=1).sum())
