import ast
from pathlib import Path

import wattprint

ROOT = Path(wattprint.__file__).parent
# Each may import only those in later rows.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"live", "fleet"},
    {"reports"},
    {"billing"},
    {"disaggregation", "identification", "classification"},
    {"simulation"},
    {"ml"},
    {"models"},
    {"metrics"},
    {"io"},
    {"timeseries"},
    {"files", "database", "extras"},
    {"errors"},
]
DEPTH = {package: depth for depth, row in enumerate(LAYERS) for package in row}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    upward = []
    for path in set(ROOT.rglob("*.py")) - {ROOT / "__init__.py"}:
        own = path.relative_to(ROOT).with_suffix("").parts[0]
        for name in imports_of(path):
            top, other, *_ = [*name.split("."), "the whole API"]
            # The top-level names lead to every job, so only the command may use them.
            depth = DEPTH.get(other, DEPTH["live"])
            if top == "wattprint" and other not in (own, "__version__") and depth <= DEPTH[own]:
                upward.append((path.relative_to(ROOT).as_posix(), name))
    assert sorted(upward) == []
