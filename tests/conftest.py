import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(20270102)


@pytest.fixture
def real_data():
    """A folder of real data that cannot be redistributed with the project."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("DGCM_DATA", beside))
    if not folder.is_dir():
        pytest.skip("set DGCM_DATA to the folder of real data")
    return folder
