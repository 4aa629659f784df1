"""Says where and with what the figures were taken."""

import platform
import re
from pathlib import Path

import cv2
import numpy as np

import houghly
from bench.case import Setup

CPU_INFO = Path("/proc/cpuinfo")


def describe(setup: Setup) -> str:
    cpu, *gpus = houghly.devices()
    hardware = f"{_processor()}, {setup.threads} cores; houghly uses {cpu.name}"
    if setup.device == "cuda":
        if not gpus:
            raise ValueError("--device cuda needs a usable GPU; `houghly devices` says why there is none")
        hardware = f"{gpus[0].name}, in a host with {hardware}"
    ipp = "with" if cv2.ipp.useIPP() else "without"
    return (
        f"{hardware}. houghly {houghly.__version__}, Python {platform.python_version()}, NumPy {np.__version__}, "
        f"OpenCV {cv2.__version__} {ipp} IPP, on {platform.system()}. Seed {setup.workloads.seed}."
    )


def _processor() -> str:
    # On Linux, `platform.processor` gives no model.
    model = CPU_INFO.exists() and re.search(r"^model name\s*: (.+)", CPU_INFO.read_text(), re.MULTILINE)
    return model[1] if model else platform.processor() or platform.machine()
