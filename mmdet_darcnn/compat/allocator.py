"""glibc gives each large block back to the kernel when freed, so every step would fault its tensors in again."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h


def keep_freed_memory() -> None:
    """Make this process reuse its freed memory. It is process-wide, so only our own commands ask for it."""
    # torch then asks for huge pages, which cost fewer faults and TLB misses. It reads this at its first tensor.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
