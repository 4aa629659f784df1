import pytest

import houghly


@pytest.fixture(params=[info.device for info in houghly.devices()])
def device(request):
    """Every device of this machine in turn."""
    return request.param


@pytest.fixture(autouse=True)
def _no_default_device(monkeypatch):
    monkeypatch.delenv("HOUGHLY_DEVICE", raising=False)
