"""A pytest plugin for a bare install: a test that fails for want of an extra is skipped.

CI uses it, as ``-p without_extras``, to run the core at its lowest declared versions.
"""

import re

import pytest

_WANTED = re.compile(
    r"No module named '(cryptography|dask|distributed|fsspec|h5py|hdf5plugin|imblearn|onnxscript"
    r"|playwright|psutil|pytorch_metric_learning|safetensors|timm|torch|xgboost)\b"
    r"|pip install '\.\[\w+\]'"
)


def _skip_if_wanting(report):
    if report.failed and _WANTED.search(report.longreprtext + report.capstderr):
        report.outcome = "skipped"
        report.longrepr = (report.fspath, 0, "it needs an extra")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_if_wanting((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skip_if_wanting((yield))
