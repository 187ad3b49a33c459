"""The errors of the instrument that recorded a model's training set."""

from dataclasses import dataclass

import numpy as np

from wattprint.identification.signal.columns import Quantities


@dataclass(frozen=True)
class Instrument:
    """A clamp with a phase error, on a supply that put some harmonics into every current.

    The fields are those of a card's ``instrument`` setting. ``least_shares`` are shares of the
    fundamental, and leads are in radians.
    """

    name: str
    least_shares: dict[str, float]
    lead_at_1_va: float
    exponent: float
    least_lead: float

    def lead(self, apparent_va: np.ndarray) -> np.ndarray:
        """By how many radians the clamp shows a current early; more so for a small one."""
        lead = self.lead_at_1_va * np.fmax(apparent_va, 1) ** self.exponent
        return np.maximum(lead, self.least_lead)

    def imitate(self, values: Quantities, foreign: np.ndarray) -> Quantities:
        """Show the ``foreign`` rows, from other instruments, as this one would have seen them."""
        power = (values["p"] + 1j * values["q"]) * np.exp(-1j * self.lead(values["s"]) * foreign)
        harmonics = {
            name: np.maximum(values[name], foreign * share * values["h1"])
            for name, share in self.least_shares.items()
        }
        added = sum(harmonics[name] ** 2 - values[name] ** 2 for name in harmonics)
        thd = np.sqrt(values["thd"] ** 2 + added / values["h1"] ** 2)
        return values | harmonics | {"p": power.real, "q": power.imag, "thd": thd}
