"""Several processes without GPUs.

mmengine's launcher calls `torch.cuda.set_device`, and its DDP wrapper always passes `device_ids`.
"""

import os

import torch
import torch.distributed as dist
from mmengine.model import MMDistributedDataParallel
from torch import nn

from mmdet_darcnn.errors import InputError


def join_process_group() -> None:
    """Join the group that torchrun describes in the environment: NCCL on GPUs, gloo without."""
    if not torch.cuda.is_available():
        dist.init_process_group("gloo")
        return
    rank, gpus = int(os.environ["LOCAL_RANK"]), torch.cuda.device_count()
    if rank >= gpus:
        raise InputError(f"more processes than this machine's {gpus} GPU(s); start at most {gpus}")
    torch.cuda.set_device(rank)
    dist.init_process_group("nccl")


def wrap_on_cpu(model: nn.Module, find_unused_parameters: bool) -> nn.Module:
    return MMDistributedDataParallel(model, broadcast_buffers=False, find_unused_parameters=find_unused_parameters)
