"""Reaches a cluster or starts one, and says what its workers get."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from unittest.mock import patch
from weakref import WeakKeyDictionary

import numpy as np
import ray
from ray._private import node, ray_constants, services

import houghly

RETRIES = 5
"""How often work is run again after its worker died. Ray Data would go on for ever with a file too large for memory."""

held_gpus: WeakKeyDictionary[object, int] = WeakKeyDictionary()
"""How many GPUs each of this process's open collections has. Waiting for those would never end."""


@contextmanager
def private_start() -> Iterator[None]:
    """Nodes that start in this context listen on loopback alone, and contact nothing outside the machine.

    Ray has no options for this. It replaces a loopback address with the machine's own, and without a dashboard and
    usage reports it still starts a server that asks the clouds' metadata services where it is running.
    """
    # This stays, because Ray Data asks again for each dataset.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Not `patch.dict`, which would also undo what Ray sets meanwhile.
    switch = ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR
    before = {switch: os.environ[switch]} if switch in os.environ else {}
    os.environ[switch] = "0"
    try:
        with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False), patch.object(node.Node, "start_api_server"):
            yield
    finally:
        del os.environ[switch]
        os.environ.update(before)


def connect() -> None:
    """Joins the cluster that `ray.init()` would, or starts a private one that ends with this process."""
    if ray.is_initialized():
        return
    if services.get_ray_address_from_environment(None, None) not in (None, "local"):  # type: ignore[arg-type]
        ray.init()
        return
    with private_start():
        ray.init(address="local", include_dashboard=False)


@dataclass(frozen=True)
class Workers:
    """How many workers there are, and what each has."""

    count: int
    """How many the nodes that are up have room for."""
    most: int
    """How many there may be if the cluster grows. Ray does not tell whether it can."""
    cores: int = 1
    gpus: int = 0
    insists_on_gpu: bool = False

    @classmethod
    def plan(cls, limit: int | None, device: str | None) -> "Workers":
        """Checks the arguments, connects, and gives a worker to each GPU, or else to each core."""
        device = (os.environ.get("HOUGHLY_DEVICE") or "auto") if device is None else str(device)
        if device not in ("auto", "cpu", "cuda"):
            raise houghly.Error(f"device: must be 'auto', 'cpu' or 'cuda', as Ray hands out the GPUs, not {device!r}")
        if limit is not None and not (isinstance(limit, Integral) and limit >= 1):
            raise houghly.Error(f"workers: must be an integer of at least 1, not {limit!r}")
        connect()

        nodes = [entry["Resources"] for entry in ray.nodes() if entry["Alive"]]
        with_gpus = [resources for resources in nodes if resources.get("GPU", 0) >= 1 and device != "cpu"]
        if device == "cuda" and not with_gpus:
            raise houghly.Error("device: no node that is up has a GPU; on an autoscaling cluster, keep one up")
        places = int(sum(resources.get("GPU" if with_gpus else "CPU", 0) for resources in with_gpus or nodes))
        if with_gpus and (places := places - sum(held_gpus.values())) < 1:
            raise houghly.Error("device: an open Collection has every GPU; close it, or pass device='cpu'")
        # A cluster that scales up from nothing needs a worker to be asked for.
        count = max(1, min(places, int(limit or places)))
        most = int(limit or count)
        if not with_gpus:
            return cls(count, most)
        cores = min(int(resources.get("CPU", 0) // resources["GPU"]) for resources in with_gpus)
        return cls(count, most, cores, gpus=1, insists_on_gpu=device == "cuda")

    @property
    def threads(self) -> int:
        return max(1, self.cores)

    def settle(self) -> str:
        """Sets up a worker's process and gives its device. A device's fault raises here, and blames no file."""
        houghly.set_threads(self.threads)
        # Ray also counts GPUs that CUDA cannot use.
        device = "cuda" if self.insists_on_gpu or (self.gpus and len(houghly.devices()) > 1) else "cpu"
        os.environ["HOUGHLY_DEVICE"] = device
        houghly.edges(np.zeros((8, 8), np.uint8))
        return device
