"""Where the sun stands, to about a degree."""

from typing import NamedTuple

import numpy as np

YEAR_DAYS = 365.2422
MIDSEASON = 0.5  # beyond this, summer_of gives the four warmest or coldest months


class Direction(NamedTuple):
    """A unit vector. Towards the sun, ``up`` is the sine of its elevation."""

    east: np.ndarray
    north: np.ndarray
    up: np.ndarray


def year_angle(days: np.ndarray) -> np.ndarray:
    """Radians since New Year, at these days since 1970."""
    return (2 * np.pi * (days % YEAR_DAYS / YEAR_DAYS)).astype(np.float32)


def sun_direction(
    days: np.ndarray, utc_hours: np.ndarray, *, latitude: float, longitude: float
) -> Direction:
    """The direction of the sun, without refraction.

    Declination and the equation of time are the first terms of Spencer's Fourier series (1971).

    Parameters
    ----------
    days, utc_hours
        Days since 1970, and hours after that day's midnight in UTC. They broadcast together.
    latitude, longitude
        In degrees north and east.
    """
    angle = year_angle(days)
    declination = 0.006918 - 0.399912 * np.cos(angle) + 0.070257 * np.sin(angle)
    declination += -0.006758 * np.cos(2 * angle) + 0.000907 * np.sin(2 * angle)
    ahead = 0.001868 * np.cos(angle) - 0.032077 * np.sin(angle)
    ahead += -0.014615 * np.cos(2 * angle) - 0.040849 * np.sin(2 * angle)
    hour_angle = np.radians(15 * (utc_hours - 12) + longitude).astype(np.float32) + ahead
    sine = np.float32(np.sin(np.radians(latitude)))
    cosine = np.float32(np.cos(np.radians(latitude)))
    towards_noon = np.cos(declination) * np.cos(hour_angle)
    return Direction(
        east=-np.cos(declination) * np.sin(hour_angle),
        north=cosine * np.sin(declination) - sine * towards_noon,
        up=sine * np.sin(declination) + cosine * towards_noon,
    )


def summer_of(days: np.ndarray, latitude: float) -> np.ndarray:
    """From -1 in the coldest weeks to 1 in the warmest, which come a month after the solstice."""
    return -np.cos(year_angle(days - 20)) * (1 if latitude >= 0 else -1)
