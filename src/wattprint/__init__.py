"""Wattprint tells what is drawing power from one meter."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wattprint.disaggregation.breakdown import Breakdown as Breakdown
    from wattprint.disaggregation.breakdown import disaggregate as disaggregate
    from wattprint.disaggregation.evaluation import Evaluation as Evaluation
    from wattprint.disaggregation.evaluation import evaluate as evaluate
    from wattprint.disaggregation.evaluation import leave_one_home_out as leave_one_home_out
    from wattprint.disaggregation.learning.train import train_disaggregator as train_disaggregator
    from wattprint.disaggregation.models import load_model as load_model
    from wattprint.disaggregation.profile import HomeProfile as HomeProfile
    from wattprint.disaggregation.summary import summarise as summarise
    from wattprint.errors import WattprintError as WattprintError
    from wattprint.modelfile import Model as Model
    from wattprint.recordings.homes import read_homes as read_homes
    from wattprint.recordings.meter import read_meter as read_meter
    from wattprint.reports.evaluation_page import write_evaluation as write_evaluation
    from wattprint.reports.results import write_results as write_results
    from wattprint.simulation.home import simulate_home as simulate_home

__version__ = "0.1.0"

# Each name is imported on first use, so that `wattprint --help` does not wait for pandas.
_MODULES = {
    "Breakdown": "disaggregation.breakdown",
    "Evaluation": "disaggregation.evaluation",
    "HomeProfile": "disaggregation.profile",
    "Model": "modelfile",
    "WattprintError": "errors",
    "disaggregate": "disaggregation.breakdown",
    "evaluate": "disaggregation.evaluation",
    "leave_one_home_out": "disaggregation.evaluation",
    "load_model": "disaggregation.models",
    "read_homes": "recordings.homes",
    "read_meter": "recordings.meter",
    "simulate_home": "simulation.home",
    "summarise": "disaggregation.summary",
    "train_disaggregator": "disaggregation.learning.train",
    "write_evaluation": "reports.evaluation_page",
    "write_results": "reports.results",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
