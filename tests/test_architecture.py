import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import wattprint

ROOT = Path(wattprint.__file__).parent
# For each package, its members in order. One may import only those before it, and those joined by
# a bar never import each other. "*" stands for the modules that are not listed.
ORDERS = {
    "": "errors files|database|extras timeseries io metrics models ml simulation "
    "disaggregation|identification|classification billing reports live|fleet cli __main__",
    "io": "tables meters curves|waveforms|datasets *",
    "ml": "estimators|pytorch *",
    "disaggregation": "inputs features loads training_set networks methods profile "
    "ranges result pipeline|stream training",
    "identification": "signal networks methods * training",
    "classification": "features networks methods *",
}


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imports_of(path, modules):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            if name.startswith("wattprint") and name != "wattprint.__version__":
                inner = name.removeprefix("wattprint").lstrip(".")
                yield inner if inner in modules else inner.rpartition(".")[0]


@pytest.fixture(scope="module")
def imports():
    """The modules that each module imports, in functions too. "" is the public API."""
    paths = {name_of(path): path for path in ROOT.rglob("*.py") if path != ROOT / "__init__.py"}
    return {name: set(imports_of(path, paths)) for name, path in paths.items()}


@pytest.mark.parametrize("package", ORDERS)
def test_imports_point_one_way(package, imports):
    rows = ORDERS[package].split()
    depths = {member: depth for depth, row in enumerate(rows) for member in row.split("|")}
    prefix = f"{package}." if package else ""

    def member(module):
        name = module.removeprefix(prefix).partition(".")[0]
        return name if name in depths else "*"

    upward = [
        (module, other)
        for module, others in imports.items()
        for other in others - {""}
        if module.startswith(prefix)
        and other.startswith(prefix)
        and member(other) != member(module)
        and depths[member(other)] >= depths[member(module)]
    ]
    assert sorted(upward) == []


def test_no_imports_form_a_cycle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) >= len(imports)


def test_only_the_command_uses_the_public_names(imports):
    assert [name for name in imports if "" in imports[name] and not name.startswith("cli")] == []
