"""The one exception that a user's mistake raises."""


class WattprintError(ValueError):
    """A problem that the user can fix. Its message is one sentence: cause, place and remedy."""


def seconds_allowed(minutes: float | None) -> float:
    """The time that ``--minutes`` gives."""
    if minutes is not None and not minutes > 0:
        raise WattprintError(f"--minutes cannot be {minutes}; give a number above zero.")
    return 60 * (minutes or float("inf"))
