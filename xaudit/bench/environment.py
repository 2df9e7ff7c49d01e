"""The machine and the libraries that a run stands on."""

import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version

import torch

import xaudit
from xaudit.bench.errors import InputError, blaming
from xaudit.bench.randomness import seeded_globals

_LIBRARIES = "torch torchvision timm captum lightning numpy scipy scikit-image pillow"
_FEATURES_AT_224_PX = 224 * 224


@cache
def versions() -> dict[str, str]:
    return {"xaudit": xaudit.__version__} | {name: version(name) for name in _LIBRARIES.split()}


def loaded_versions() -> dict[str, str]:
    """Those of the libraries that only some models need, where this process has used them."""
    loaded = [
        name for name in ("sklearn", "xgboost", "transformers", "keras") if name in sys.modules
    ]
    return {name: sys.modules[name].__version__ for name in loaded}


def hardware(device: torch.device) -> dict[str, str | int]:
    on_gpu = device.type == "cuda"
    return {
        "device": torch.cuda.get_device_name(device) if on_gpu else "cpu",
        "cpu": f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}",
        "cores": os.cpu_count() or 1,
        "threads": torch.get_num_threads(),
        "system": platform.system(),
        "python": platform.python_version(),
    }


def choose_device(name: str | torch.device | None) -> torch.device:
    """The named device, or by default a GPU if there is one."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if str(name).partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"device '{name}': choose cpu, cuda or cuda:N")
    with blaming(f"device '{name}'", RuntimeError):
        device = torch.device(name)
        if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
            raise InputError(f"this machine has {torch.cuda.device_count()} CUDA devices")
    return device


def chunk_size(device: torch.device, features: int) -> int:
    """Rows for one model call: enough to fill the device, and on a CPU to stay in its cache."""
    rows_at_224_px = 8
    if device.type == "cuda":
        gibibytes = torch.cuda.get_device_properties(device).total_memory // 2**30
        rows_at_224_px = min(256, 4 * gibibytes)
    return min(4096, max(1, rows_at_224_px * _FEATURES_AT_224_PX // features))


@contextmanager
def isolated(seed: int, device: torch.device) -> Iterator[None]:
    """Run in plain float32 with gradients on, whatever modes the caller is in."""
    cudnn = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
    with (
        seeded_globals(seed),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast(device.type, enabled=False),
        cudnn,
        _full_precision(),
    ):
        yield


@contextmanager
def _full_precision() -> Iterator[None]:
    before = torch.get_float32_matmul_precision()
    if before == "highest":
        yield
        return
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)
