"""The examples in the docstrings of the code that needs no QGIS."""

import doctest
import importlib

import pytest
from harness import modules_with_examples


@pytest.mark.parametrize("module", modules_with_examples("core", "reports"))
def test_docstring_examples(module):
    results = doctest.testmod(importlib.import_module(module))
    assert results.attempted
    assert not results.failed
