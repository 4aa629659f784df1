import os

import numpy as np
import pytest

import houghly


def pytest_sessionstart():
    """HOUGHLY_REQUIRE_GPU=1 fails a run that would leave out the GPU."""
    if os.environ.get("HOUGHLY_REQUIRE_GPU", "") not in ("", "0"):
        try:
            houghly.edges(np.zeros((8, 8), np.uint8), device="cuda")
        except houghly.Error as cause:
            pytest.exit(f"HOUGHLY_REQUIRE_GPU is set, but {cause}", pytest.ExitCode.TESTS_FAILED)


@pytest.fixture(params=[info.device for info in houghly.devices()])
def device(request):
    """Every device of this machine in turn."""
    return request.param


@pytest.fixture(autouse=True)
def _no_default_device(monkeypatch):
    monkeypatch.delenv("HOUGHLY_DEVICE", raising=False)
