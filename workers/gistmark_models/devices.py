"""Choose between CPU and CUDA."""

import ctypes
import sys
from typing import Literal

from gistmark_models.errors import ModelLoadError

Device = Literal["cpu", "cuda"]


def resolve_device(requested: str) -> Device:
    """Turn `auto`, `cpu` or `cuda` into a device that exists."""
    if requested != "cpu" and _cuda_is_available():
        return "cuda"
    if requested == "cuda":
        raise ModelLoadError("The device is set to cuda, but torch finds no CUDA device.")
    return "cpu"


def _cuda_is_available() -> bool:
    # Without the driver, a CPU worker is spared the seconds and memory of importing torch.
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def device_memory_bytes() -> int:
    """Return what this process holds on its GPU, without waking one that it has not used."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return int(cuda.memory_reserved()) if cuda and cuda.is_initialized() else 0
