"""torch and CuPy as far as houghly meets them, for a child process whose GPUs are the stand-in driver's."""

import ctypes
import sys
from contextlib import contextmanager
from types import SimpleNamespace

CUDA = 2
DEVICE_OFFSET = 8
"""Of the device in a `DLManagedTensor`."""

pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Foreign:
    """A NumPy array that claims to be on a GPU, of a library that names no stream."""

    def __init__(self, array, ordinal=0):
        self.array, self.ordinal = array, ordinal

    def __dlpack_device__(self):
        return CUDA, self.ordinal

    def __dlpack__(self, *, stream, **_):
        self.asked_for = stream
        capsule = self.array.__dlpack__()
        (ctypes.c_int32 * 2).from_address(pointer_in(capsule, b"dltensor") + DEVICE_OFFSET)[:] = CUDA, self.ordinal
        return capsule

    def __setitem__(self, index, value):
        self.array[index] = value


class Library:
    """A module with a current GPU, and a current stream on each."""

    def __init__(self, name):
        self.gpu, self.streams = 0, [0, 0]
        library = self

        class Tensor(Foreign):
            def __dlpack__(self, *, stream, **keywords):
                if library.gpu != self.ordinal and (name == "torch" or stream != -1):
                    raise BufferError("not on the current GPU")
                return super().__dlpack__(stream=stream, **keywords)

        self.Tensor = self.ndarray = Tensor
        self.device = self.Device = self._on_gpu
        self.current_stream = self.get_current_stream = self._stream
        sys.modules[name] = sys.modules[f"{name}.cuda"] = self.cuda = self

    def _stream(self, ordinal):
        return SimpleNamespace(cuda_stream=self.streams[ordinal], ptr=self.streams[ordinal])

    @contextmanager
    def _on_gpu(self, ordinal):
        before, self.gpu = self.gpu, ordinal
        try:
            yield
        finally:
            self.gpu = before

    def from_dlpack(self, array):
        capsule = array.__dlpack__(stream=self.streams[array.__dlpack_device__()[1]] or 1)
        address = ctypes.c_void_p.from_address(pointer_in(capsule, b"dltensor")).value
        return SimpleNamespace(capsule=capsule, address=address, shape=array.shape)
