"""Write ``api.md`` from the docstrings of the public names: ``python docs/build_api.py``."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import wattprint

PAGE = Path(__file__).with_name("api.md")
NAMES = [name for name in dir(wattprint) if not name.startswith("_")]
# Each heading, and the packages whose public names go under it.
JOBS = {
    "Read files": ["io", "timeseries"],
    "Split a meter into appliances": ["disaggregation", "billing"],
    "Name switching events": ["identification"],
    "Classify load curves": ["classification"],
    "Write results and reports": ["reports", "files"],
    "Run live, or on many meters": ["live", "fleet"],
    "Models, estimators and scores": ["models", "ml", "metrics"],
    "Simulate": ["simulation"],
    "Errors": ["errors"],
}
INTRODUCTION = """\
# API reference

Every name that `wattprint` exports. The tests run each example, in an empty folder.
`python docs/build_api.py` writes this page from the docstrings, so edit those.
"""
_LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns", "See Also")


def sections_of(public: Any) -> dict[str, str]:
    """The text under each heading of a numpydoc docstring. An inherited one does not count."""
    docstring = inspect.cleandoc(public.__doc__ or "")
    summary, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    return {"Summary": summary, **dict(zip(rest[::2], rest[1::2], strict=True))}


def entries_of(section: str) -> list[tuple[str, str, str]]:
    """The names, the type and the description in each entry, such as ``low, high : float``."""
    entries = re.findall(r"^(\S.*?)(?: : (.*))?$((?:\n(?: .*)?$)*)", section, re.MULTILINE)
    return [(names, kind, " ".join(text.split())) for names, kind, text in entries]


def build_page() -> str:
    heading_of = {package: heading for heading, packages in JOBS.items() for package in packages}
    names_under: dict[str, list[str]] = {heading: [] for heading in JOBS}
    for name in sorted(NAMES, key=lambda name: (name[0].isupper(), name)):
        package = getattr(wattprint, name).__module__.split(".")[1]
        names_under[heading_of[package]].append(name)

    contents = ["| To | Use |", "|---|---|"]
    blocks = []
    for heading, names in names_under.items():
        contents.append(f"| {heading} | {', '.join(map(_link, names))} |")
        blocks.append(f"## {heading}")
        for name in names:
            blocks += _describe(name, getattr(wattprint, name))
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(contents), *blocks]) + "\n"


def _describe(name: str, public: Any) -> Iterator[str]:
    sections = sections_of(public)
    yield f"### {name}"
    if inspect.isfunction(public) or "Parameters" in sections:
        call = textwrap.fill(f"wattprint.{name}{_signature(public)}", 96, subsequent_indent="    ")
        yield f"```text\n{call}\n```"
    yield _markdown(sections.pop("Summary"))
    examples = sections.pop("Examples", "")
    annotations = _annotations_of(public)
    for heading, section in sections.items():
        yield f"**{heading}**"
        yield _bullets(section, annotations) if heading in _LISTS else _markdown(section)
    methods = "\n".join(_method_bullets(public)) if inspect.isclass(public) else ""
    if methods:
        yield "**Methods**"
        yield methods
    for paragraph in filter(None, examples.strip().split("\n\n")):
        is_code = paragraph.startswith(">>>")
        yield f"```pycon\n{paragraph}\n```" if is_code else _markdown(paragraph)


def _signature(function: Any) -> str:
    """The parameters and their defaults. Types are given beside the descriptions."""
    parameters = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return str(inspect.Signature(bare))


def _annotations_of(public: Any) -> dict[str, str]:
    """Types as the source spells them, since their reprs change with the version of Python."""
    definition = ast.parse(inspect.getsource(public)).body[0]
    annotations = {}
    for node in [definition] if inspect.isfunction(public) else definition.body:
        if isinstance(node, ast.AnnAssign):
            annotations[ast.unparse(node.target)] = node.annotation
        elif isinstance(node, ast.FunctionDef) and node.name in (public.__name__, "__init__"):
            arguments = [*node.args.args, *node.args.kwonlyargs]
            annotations |= {argument.arg: argument.annotation for argument in arguments}
    return {name: ast.unparse(node) for name, node in annotations.items() if node}


def _bullets(section: str, annotations: dict[str, str]) -> str:
    bullets = []
    for names, kind, text in entries_of(section):
        annotated = {annotations.get(name, "") for name in names.split(", ")}
        if not kind and len(annotated) == 1:
            kind = annotated.pop()
        head = f"`{names}` (`{kind}`)" if kind else f"`{names}`"
        bullets.append(f"- {head}: {_markdown(text)}" if text else f"- {head}")
    return "\n".join(bullets)


def _method_bullets(public: type) -> Iterator[str]:
    """Wattprint's own documented methods, inherited ones too."""
    for name, member in inspect.getmembers(public, inspect.isroutine):
        is_own = (getattr(member, "__module__", None) or "").startswith("wattprint")
        if is_own and member.__doc__ and not name.startswith("_"):
            summary = " ".join(sections_of(member)["Summary"].split())
            yield f"- `{name}{_signature(member)}`: {_markdown(summary)}"


def _markdown(text: str) -> str:
    """From the little reStructuredText that the docstrings use."""
    text = re.sub(r":\w+:`~?(?:wattprint\.)?([^`]+)`", lambda role: _link(role[1]), text)
    return text.replace("``", "`").strip()


def _link(name: str) -> str:
    return f"[`{name}`](#{name.lower()})" if name in NAMES else f"`{name}`"


if __name__ == "__main__":
    PAGE.write_text(build_page(), "utf-8", newline="\n")
