from pathlib import Path

import pytest


@pytest.fixture
def odd_file():
    """Valid input with every oddity: free comments, empty nodes, CoNLL-X tags, a partial tree."""
    return Path(__file__).with_name("odd.conllu")
