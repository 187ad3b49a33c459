"""The one exception that a user's mistake raises."""


class WattprintError(ValueError):
    """A problem that the user can fix. Its message is one sentence: cause, place and remedy."""
