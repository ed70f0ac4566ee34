"""Choosing bf16 only where the hardware computes in it."""

from functools import cache

import torch

PRECISIONS = ("auto", "bf16", "fp32")


def checked_precision(precision: str) -> str:
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {PRECISIONS}, got {precision!r}")
    return precision


@cache
def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so mere support does not count."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def uses_bf16(precision: str, device: torch.device) -> bool:
    return precision == "bf16" or (precision == "auto" and has_native_bf16(device))


def full_precision(device: torch.device) -> torch.autocast:
    """For the last layers: bf16 would move an edge by pixels and merge the high scores that decide MR."""
    return torch.autocast(device.type, enabled=False)
