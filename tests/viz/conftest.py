import os
import shutil

import pytest


@pytest.fixture
def tool():
    """Finds a program. Without it, the test is skipped, or fails in CI."""

    def find(name):
        path = shutil.which(name)
        if path is None and not os.environ.get("CI"):
            pytest.skip(f"{name} is not installed")
        assert path is not None, f"{name} is not installed"
        return path

    return find
