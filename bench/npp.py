"""NVIDIA Performance Primitives, from the CUDA toolkit, through ctypes."""

import os
from ctypes import CDLL, Structure, byref, c_int, c_int16, c_size_t, c_uint, c_void_p
from ctypes.util import find_library
from importlib import import_module
from pathlib import Path
from typing import Any

from bench.timing import Call

# From nppdefs.h.
FILTER_SOBEL = 0
MASK_SIZE_3_X_3 = 200
NORM_L1 = 1
BORDER_REPLICATE = 2


class _Pair(Structure):
    """NppiSize and NppiPoint."""

    _fields_ = (("x", c_int), ("y", c_int))


class _StreamContext(Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", c_uint),
        ("reserved", c_int),
    )


def canny(image: Any, low: int, high: int) -> Call:
    """Prepares NPP's L1 Canny of a CUDA tensor. The call returns when the map is complete."""
    torch = import_module("torch")
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    npp = CDLL(find_library("nppif") or str(toolkit / "lib64" / "libnppif.so"))
    height, width = image.shape
    size, scratch_bytes = _Pair(width, height), c_int()
    _check(npp.nppiFilterCannyBorderGetBufferSize(size, byref(scratch_bytes)))
    edges, scratch = torch.empty_like(image), image.new_empty(max(scratch_bytes.value, 1))
    stream, card = torch.cuda.current_stream(), torch.cuda.get_device_properties(image.device)
    context = _StreamContext(
        stream=stream.cuda_stream,
        device=image.device.index,
        multiprocessors=card.multi_processor_count,
        threads_per_multiprocessor=card.max_threads_per_multi_processor,
        threads_per_block=1024,  # The same on every card that houghly supports,
        shared_bytes_per_block=48 << 10,  # as is this.
        major=card.major,
        minor=card.minor,
    )
    source = (c_void_p(image.data_ptr()), width, size, _Pair(0, 0))
    destination = (c_void_p(edges.data_ptr()), width, size)
    options = (FILTER_SOBEL, MASK_SIZE_3_X_3, c_int16(low), c_int16(high), NORM_L1, BORDER_REPLICATE)
    arguments = (*source, *destination, *options, c_void_p(scratch.data_ptr()), context)

    def call() -> object:
        _check(npp.nppiFilterCannyBorder_8u_C1R_Ctx(*arguments))
        stream.synchronize()
        # Naming the tensors keeps alive the memory that the arguments point to.
        return image, edges, scratch

    return call


def _check(status: int) -> None:
    if status < 0:  # Positive values are warnings.
        raise RuntimeError(f"NPP returned status {status}")
