"""Wattprint tells what is drawing power from one meter."""

import importlib
from typing import TYPE_CHECKING, Any

from wattprint.extras import needing_extra

if TYPE_CHECKING:
    from wattprint.curves.classification import classify as classify
    from wattprint.curves.clustering import cluster_curves as cluster_curves
    from wattprint.curves.evaluation import evaluate_classifier as evaluate_classifier
    from wattprint.curves.networks.samplers import GANSampler as GANSampler
    from wattprint.curves.networks.samplers import VAESampler as VAESampler
    from wattprint.curves.recurrence import recurrence_plots as recurrence_plots
    from wattprint.curves.train import train_classifier as train_classifier
    from wattprint.disaggregation.breakdown import Breakdown as Breakdown
    from wattprint.disaggregation.breakdown import disaggregate as disaggregate
    from wattprint.disaggregation.evaluation import Evaluation as Evaluation
    from wattprint.disaggregation.evaluation import evaluate as evaluate
    from wattprint.disaggregation.evaluation import leave_one_home_out as leave_one_home_out
    from wattprint.disaggregation.learning.teaching import teach as teach
    from wattprint.disaggregation.learning.train import train_disaggregator as train_disaggregator
    from wattprint.disaggregation.profile import HomeProfile as HomeProfile
    from wattprint.disaggregation.stream import Stream as Stream
    from wattprint.disaggregation.summary import summarise as summarise
    from wattprint.errors import WattprintError as WattprintError
    from wattprint.estimators.fisher_pca import FisherPCA as FisherPCA
    from wattprint.estimators.genetic import GeneticKernelELM as GeneticKernelELM
    from wattprint.estimators.kernel_elm import KernelELM as KernelELM
    from wattprint.fleet.run import disaggregate_fleet as disaggregate_fleet
    from wattprint.identification.cycles import measure_cycles as measure_cycles
    from wattprint.identification.evaluation import evaluate_identifier as evaluate_identifier
    from wattprint.identification.evaluation import leave_one_group_out as leave_one_group_out
    from wattprint.identification.examples import read_examples as read_examples
    from wattprint.identification.explanations import explain as explain
    from wattprint.identification.images import rasterise as rasterise
    from wattprint.identification.naming import detect_events as detect_events
    from wattprint.identification.naming import identify as identify
    from wattprint.identification.train import train_identifier as train_identifier
    from wattprint.modelfile import Model as Model
    from wattprint.modelfile import load_model as load_model
    from wattprint.recordings.captures.capture import Capture as Capture
    from wattprint.recordings.captures.capture import read_capture as read_capture
    from wattprint.recordings.curves.reading import read_curves as read_curves
    from wattprint.recordings.homes import read_homes as read_homes
    from wattprint.recordings.meter import inspect_meter as inspect_meter
    from wattprint.recordings.meter import read_flows as read_flows
    from wattprint.recordings.meter import read_meter as read_meter
    from wattprint.reports.evaluation_page import write_evaluation as write_evaluation
    from wattprint.reports.results import write_results as write_results
    from wattprint.simulation.captures import simulate_capture as simulate_capture
    from wattprint.simulation.home import simulate_home as simulate_home

__version__ = "0.1.0"

# Each name is imported on first use, so that `wattprint --help` does not wait for pandas.
_MODULES = {
    "Breakdown": "disaggregation.breakdown",
    "Capture": "recordings.captures.capture",
    "Evaluation": "disaggregation.evaluation",
    "FisherPCA": "estimators.fisher_pca",
    "GANSampler": "curves.networks.samplers",
    "GeneticKernelELM": "estimators.genetic",
    "HomeProfile": "disaggregation.profile",
    "KernelELM": "estimators.kernel_elm",
    "Model": "modelfile",
    "Stream": "disaggregation.stream",
    "VAESampler": "curves.networks.samplers",
    "WattprintError": "errors",
    "classify": "curves.classification",
    "cluster_curves": "curves.clustering",
    "detect_events": "identification.naming",
    "disaggregate": "disaggregation.breakdown",
    "disaggregate_fleet": "fleet.run",
    "evaluate": "disaggregation.evaluation",
    "evaluate_classifier": "curves.evaluation",
    "evaluate_identifier": "identification.evaluation",
    "explain": "identification.explanations",
    "identify": "identification.naming",
    "inspect_meter": "recordings.meter",
    "leave_one_group_out": "identification.evaluation",
    "leave_one_home_out": "disaggregation.evaluation",
    "load_model": "modelfile",
    "measure_cycles": "identification.cycles",
    "rasterise": "identification.images",
    "read_capture": "recordings.captures.capture",
    "read_curves": "recordings.curves.reading",
    "read_examples": "identification.examples",
    "read_flows": "recordings.meter",
    "read_homes": "recordings.homes",
    "read_meter": "recordings.meter",
    "recurrence_plots": "curves.recurrence",
    "simulate_capture": "simulation.captures",
    "simulate_home": "simulation.home",
    "summarise": "disaggregation.summary",
    "teach": "disaggregation.learning.teaching",
    "train_classifier": "curves.train",
    "train_disaggregator": "disaggregation.learning.train",
    "train_identifier": "identification.train",
    "write_evaluation": "reports.evaluation_page",
    "write_results": "reports.results",
}
# A star import must work without the extras.
__all__ = [name for name, at in _MODULES.items() if not {"networks", "fleet"} & {*at.split(".")}]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needing_extra(name):
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(_MODULES)
