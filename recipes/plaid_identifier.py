"""Rebuild the shipped identifier from the shared data: ``python -m recipes.plaid_identifier``."""

import numpy as np
import pandas as pd

from recipes.shared_data import DATA
from wattprint import Model, train_identifier
from wattprint.identification.answers import SHIPPED_NAME
from wattprint.identification.methods.kelm import Kelm
from wattprint.identification.signal.columns import select
from wattprint.io.waveforms.plaid import INSTRUMENT
from wattprint.ml.estimators.kernels import nearest_distance
from wattprint.models import SHIPPED

# Currents enter only as ratios, so nothing here depends on the supply's voltage.
COLUMNS = ["p_w", "q_var", "s_va", "i_peak", "i_rms", "h1", "h3", "h5", "h7", "thd"]
MIN_CONFIDENCE = 0.55
# A load is unknown if it is further from all records than this share of them are from other houses.
FAMILIAR_SHARE = 0.93
# Kettles, toasters, irons and heaters all draw the same current, so none of them can be named.
PLAIN_RESISTOR = {"least_va": 150, "most_thd": 0.04, "most_lag": 0.05}
CREDIT = {
    "name": "PLAID",
    "credit": "Gao et al. 2014; Medico et al., Scientific Data 2020",
    "licence": "CC BY 4.0",
}


def read_plaid() -> pd.DataFrame:
    rows = pd.read_parquet(DATA / "waveforms" / "plaid_features.parquet")
    return rows.assign(label=rows["label"].str.lower().str.replace(" ", "_"))


def build(rows: pd.DataFrame) -> Model:
    model = train_identifier(rows, group="house", method="kelm", columns=COLUMNS)
    points = Kelm().points_of(model, select(rows, COLUMNS))
    houses = [(rows["house"] == house).to_numpy() for house in rows["house"].unique()]
    distances = np.concatenate([nearest_distance(points[own], points[~own]) for own in houses])
    settings = {
        "most_distance": float(np.quantile(distances, FAMILIAR_SHARE)),
        "min_confidence": MIN_CONFIDENCE,
        "plain_resistor": PLAIN_RESISTOR,
        "instrument": instrument_of(rows),
    }
    protocol = "That was measured on houses of the PLAID set that it had not seen."
    return model.with_card(
        settings=model.card.settings | settings,
        training_data=[model.card.training_data[0] | CREDIT],
        scores=model.card.scores | {"protocol": protocol},
    )


def instrument_of(rows: pd.DataFrame) -> dict[str, object]:
    """What PLAID's clamp and supply add to loads with no phase or harmonics of their own."""
    resistive = rows[
        rows["label"].isin(["heater", "hairdryer", "incandescent_light_bulb"])
        & (rows["thd"] < 0.08)
    ]
    lead = -np.arctan2(resistive["q_var"], resistive["p_w"]).clip(upper=-0.03)
    exponent, log_lead = np.polyfit(np.log(resistive["s_va"]), np.log(lead), 1)
    return {
        "name": INSTRUMENT,
        "least_shares": {
            name: float((resistive[name] / resistive["h1"]).quantile(0.25))
            for name in ("h3", "h5", "h7")
        },
        "lead_at_1_va": float(np.exp(log_lead)),
        "exponent": float(exponent),
        "least_lead": float(lead[resistive["s_va"] > 1000].median()),
    }


if __name__ == "__main__":
    build(read_plaid()).save(SHIPPED[SHIPPED_NAME], overwrite=True)
