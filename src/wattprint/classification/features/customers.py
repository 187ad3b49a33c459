"""What a day's shape leaves out: its size and date, and how a customer's days differ."""

from collections.abc import Iterator

import numpy as np

from wattprint.classification.features.shapes import part_means

_PARTS = 24
_QUANTILES = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_YEAR_DAYS = 365.25
# How many of the first of `customer_features` say how large the customer is.
SIZE_FEATURES = 2


def size_features(values: np.ndarray) -> np.ndarray:
    """Each curve's mean, least and most, and its spread and range as shares of its size."""
    mean = values.mean(axis=1)
    least = values.min(axis=1)
    most = values.max(axis=1)
    typical = np.abs(values).mean(axis=1) + 1e-9
    spreads = [part / typical for part in (values.std(axis=1), least, most)]
    return np.column_stack([*(np.arcsinh(1000 * part) for part in (mean, least, most)), *spreads])


def date_features(days: np.ndarray) -> np.ndarray:
    """From days since 1970: the day of the week, whether it is the weekend, and the season."""
    weekday = _weekday(days)
    season = 2 * np.pi * days / _YEAR_DAYS
    columns = [weekday, weekday >= 5, np.sin(season), np.cos(season)]
    return np.column_stack(columns).astype(np.float32)


def customer_features(values: np.ndarray, days: np.ndarray | None) -> np.ndarray:
    """One customer's curves as a row. What its days cannot show, such as a season, is NaN."""
    typical = np.abs(values).mean() + 1e-9
    shares = part_means(values, _PARTS) / typical
    parts = [np.log(typical), np.log(values.std() + 1e-9), *_spread(shares, values / typical)]
    if days is not None:
        parts += [*_week(shares, days), *_year(shares, days)]
    return np.hstack(parts).astype(np.float32)


def working_days(days: np.ndarray) -> np.ndarray:
    return _weekday(days) < 5


def _weekday(days: np.ndarray) -> np.ndarray:
    """From 0 for Monday. 1970 began on a Thursday."""
    return (days + 3) % 7


def _mean(rows: np.ndarray) -> np.ndarray:
    return rows.mean(axis=0) if len(rows) else np.full(rows.shape[1:], np.nan)


def _spread(shares: np.ndarray, values: np.ndarray) -> Iterator[np.ndarray]:
    daily = shares.mean(axis=1)
    least = shares.min(axis=1)
    most = shares.max(axis=1)
    swing = most - least
    rough = np.abs(np.diff(values, 2)).mean(axis=1)
    ratios = (swing / (np.abs(most) + 0.01), np.log(rough + 1e-3), rough / (swing + 0.01))
    yield np.quantile(
        [daily, least, most, np.log(swing + 0.01), *ratios], _QUANTILES, axis=1
    ).ravel()
    # A busy day's and a quiet day's shape, each between its own lowest and highest.
    order = np.argsort(swing)
    for rows in (order[len(order) // 2 :], order[: len(order) // 5 + 1]):
        profile = shares[rows].mean(axis=0)
        yield (profile - profile.min()) / (np.ptp(profile) + 1e-3)
        yield np.diff(profile, append=profile[0]) / (np.ptp(profile) + 1e-3)
    wavering = (shares - daily[:, None]).std(axis=0)
    yield wavering / (wavering.mean() + 1e-3)


def _week(shares: np.ndarray, days: np.ndarray) -> Iterator[np.ndarray]:
    weekday = _weekday(days)
    by_day = np.array([_mean(shares[weekday == day]) for day in range(7)])
    working = _mean(shares[weekday < 5])
    floor = working.min()
    swing = np.ptp(working) + 1e-3
    yield working
    # Friday to Monday are the days that differ most from a working day.
    for profile in (by_day[4], by_day[5], by_day[6], by_day[0]):
        yield part_means((profile - working)[None] / swing, 8)[0]
    yield (_mean(shares[weekday >= 5]) - floor) / swing
    yield np.ptp(by_day, axis=1) / swing
    # Timetables repeat from one week to the next, and weather from one day to the next.
    unusual = shares - by_day[weekday]
    unusual -= unusual.mean(axis=1, keepdims=True)
    for lag in (1, 2, 7, 14):
        later = np.minimum(days.searchsorted(days + lag), len(days) - 1)
        paired = days[later] == days + lag
        for series in (unusual, shares.mean(axis=1, keepdims=True), np.diff(shares)):
            change = _mean(np.abs(series[later[paired]] - series[paired]).mean(axis=1))
            yield np.log(change / (series.std() + 1e-3) + 1e-3)


def _year(shares: np.ndarray, days: np.ndarray) -> Iterator[np.ndarray]:
    working = working_days(days)
    shares = shares[working]
    season = days[working] % _YEAR_DAYS / _YEAR_DAYS
    swing = np.ptp(shares, axis=1)
    floor = shares.min(axis=1)
    usual = np.quantile(swing, 0.75) + 1e-3 if len(swing) else np.nan
    yield np.array([_mean(swing < share * usual) for share in (0.25, 0.5, 0.75)])
    for parts, series in ((26, swing / usual), (12, floor), (12, shares.mean(axis=1))):
        place = (season * parts).astype(int)
        yield np.array([_mean(series[place == part]) for part in range(parts)])
