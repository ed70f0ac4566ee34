"""Several processes without GPUs.

mmengine's launcher calls `torch.cuda.set_device`, and its DDP wrapper always passes `device_ids`.
"""

import gc
import os
import warnings
from datetime import timedelta

import torch
import torch.distributed as dist
from mmengine.model import MMDistributedDataParallel
from torch import nn

from mmdet_darcnn.errors import InputError


def join_process_group(backend: str = "nccl", timeout: float | None = None) -> None:
    """Join the group that torchrun describes in the environment: `backend` on GPUs, gloo without."""
    # DDP compares even the strides of a 1x1 filter's sides, which mean nothing.
    warnings.filterwarnings("ignore", r"Grad strides do not match(?s:.*), 1, 1\], strides")
    patience = None if timeout is None else timedelta(seconds=timeout)
    if not torch.cuda.is_available():
        dist.init_process_group("gloo", timeout=patience)
        return
    rank, gpus = int(os.environ["LOCAL_RANK"]), torch.cuda.device_count()
    if rank >= gpus:
        raise InputError(f"more processes than this machine's {gpus} GPU(s); start at most {gpus}")
    torch.cuda.set_device(rank)
    dist.init_process_group(backend, timeout=patience)


def leave_process_group() -> None:
    """End the group's threads, since one that outlives the interpreter aborts the process.

    Only after success: after a failure, NCCL would wait here for the others.
    """
    if dist.is_initialized():
        gc.collect()  # a finished runner's model still holds the group
        dist.destroy_process_group()


def wrap_on_cpu(model: nn.Module, find_unused_parameters: bool) -> nn.Module:
    return MMDistributedDataParallel(
        model, broadcast_buffers=False, find_unused_parameters=find_unused_parameters, gradient_as_bucket_view=True
    )
