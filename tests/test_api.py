"""Every public name explains itself, and its examples run. Pick one with ``-k NAME``."""

import ast
import doctest
import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import wattprint

SOURCE = Path(wattprint.__file__).parent
PACKAGES = sorted({path.relative_to(SOURCE).parts[0] for path in SOURCE.rglob("*.py")} - {"cli"})
# A flag, but not a CSS variable; "{" stands for a field of an f-string.
FLAG = re.compile(r"(?<![\w-])(?<!var\()--(?:[a-z][a-z-]+|\{)")

build_api = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "docs/build_api.py")))
each_name = pytest.mark.parametrize("name", build_api.NAMES)


def names_in(section):
    entries = build_api.entries_of(section)
    return {name.strip("\\* ") for names, _, _ in entries for name in names.split(",")}


def parameters_of(public):
    if inspect.isclass(public) and issubclass(public, Exception):
        return []
    return list(inspect.signature(public).parameters.values())


@each_name
def test_the_docstring_is_complete(name):
    public = getattr(wattprint, name)
    sections = build_api.sections_of(public)
    assert sections["Summary"].strip()
    assert "Examples" in sections
    if inspect.isclass(public) and "Attributes" in sections and "Parameters" not in sections:
        return  # a result type, which users receive and do not construct
    parameters = {parameter.name for parameter in parameters_of(public)}
    assert names_in(sections.get("Parameters", "")) == parameters
    if inspect.isfunction(public) and public.__annotations__["return"] not in (None, "None"):
        assert "Returns" in sections or "Yields" in sections


@each_name
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestFinder().find(getattr(wattprint, name), name, module=False, globs={})
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    report = []
    for example in examples:
        runner.run(example, out=report.append)
    assert not runner.failures, "".join(report)
    assert runner.tries, "no example ran"


@each_name
def test_the_signature_is_explicit(name):
    kinds = [parameter.kind for parameter in parameters_of(getattr(wattprint, name))]
    assert inspect.Parameter.VAR_KEYWORD not in kinds


def test_the_reference_is_current():
    is_current = build_api.PAGE.read_text("utf-8") == build_api.build_page()
    assert is_current, "run: python docs/build_api.py"


def strings_of(path):
    """The line and the text of each string literal in a module, docstrings aside."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    before_fields = {
        part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values[:-1]
    }
    for node in nodes:
        is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_string and node not in docstrings:
            yield node.lineno, node.value + ("{" if node in before_fields else "")


@pytest.mark.parametrize("package", PACKAGES)
def test_only_the_command_spells_flags(package):
    paths = [SOURCE / package] if package.endswith(".py") else (SOURCE / package).rglob("*.py")
    spelt = [
        f"{path.relative_to(SOURCE)}:{line} {flag}"
        for path in paths
        for line, text in strings_of(path)
        for flag in FLAG.findall(text)
    ]
    assert not spelt, "use errors.option:\n" + "\n".join(spelt)
