"""The ``wattprint`` command. Each subcommand imports its heavy packages only when it runs."""

import atexit
import gc
import io
import sys
import warnings
from functools import partial
from typing import Annotated

import typer

from wattprint import __version__
from wattprint.cli import (
    classify,
    demo,
    disaggregate,
    evaluate,
    events,
    explain,
    fleet,
    identify,
    inspect,
    teach,
    train_classifier,
    train_disaggregator,
    train_identifier,
    watch,
)
from wattprint.cli.flags import FLAGS
from wattprint.cli.terminal import warn
from wattprint.errors import WattprintError, naming_flags

_SHORT_COMMANDS = ("disaggregate", "inspect", "demo", "events", "identify", "classify")

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(disaggregate.disaggregate)
app.command()(inspect.inspect)
app.command()(teach.teach)
app.command()(watch.watch)
app.command()(fleet.fleet)
app.command()(demo.demo)
app.command()(events.events)
app.command()(identify.identify)
app.command()(explain.explain)
app.command()(classify.classify)
app.command()(classify.cluster)
app.command()(evaluate.evaluate)
train = typer.Typer(no_args_is_help=True, help="Train a model on your own data.")
train.command()(train_disaggregator.disaggregator)
train.command()(train_identifier.identifier)
train.command()(train_classifier.classifier)
app.add_typer(train, name="train")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"wattprint {__version__}")
        raise typer.Exit


@app.callback()
def _wattprint(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Tell what is drawing power from one meter."""
    # Imports make many objects and no garbage, and sweeping them takes a tenth of a short run.
    if context.invoked_subcommand in _SHORT_COMMANDS:
        context.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
        gc.set_threshold(100_000)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows code page lacks most letters
            stream.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # or Python would sweep every module's objects as it exits
    warnings.showwarning = lambda message, *_, **__: warn(f"Warning: {message}")
    try:
        with naming_flags(FLAGS):
            app(prog_name="wattprint")
    except WattprintError as error:
        warn(f"Error: {error}")
        sys.exit(2)
