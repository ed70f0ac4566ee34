"""Naming the machine in logs and reports."""

import platform
import re
from pathlib import Path

import torch


def describe_device() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    vectors = torch.backends.cpu.get_cpu_capability()
    return f"{name[1] if name else platform.machine()} ({vectors}), {torch.get_num_threads()} thread(s)"
