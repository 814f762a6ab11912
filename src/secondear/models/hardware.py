"""What the machine offers to training. Asking about a processor does not import torch."""

import ctypes
import platform
from typing import Literal, TypeAlias

from llvmlite.binding import get_host_cpu_features

Precision: TypeAlias = Literal["bf16", "fp32"]

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def best_precision(device: str) -> Precision:
    """bf16 where the device multiplies it natively: emulated, it is slower than fp32."""
    if device.startswith("cuda"):
        import torch

        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = get_host_cpu_features().get("avx512bf16", False)
    return "bf16" if native else "fp32"


def tune_allocator() -> None:
    """Have glibc keep freed memory, or each batch pays the kernel to map and zero it again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
