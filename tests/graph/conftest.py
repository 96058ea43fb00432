import sys
from pathlib import Path

import pytest

from tests.graph.plugin_files import forget_modules
from tests.helpers import ROOT


@pytest.fixture
def own_modules(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    yield
    forget_modules()
