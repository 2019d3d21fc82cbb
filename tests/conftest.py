import json
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data sets that may not be bundled."""
    if not SHARED.is_dir():
        pytest.skip("the unbundled data sets are not in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def reference(shared):
    return json.loads((shared / "reference.json").read_text())
