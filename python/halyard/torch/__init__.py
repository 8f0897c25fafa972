"""PyTorch tensors on the symmetric heaps, and the torch.distributed backend "halyard".

Importing this registers the backend. Under oshrun, mpirun or srun it also sets the variables that
torchrun would, and for that every process of the job must import it.
"""
import torch.distributed

from . import _environment
from ._group import create_group
from ._tensors import empty, full, zeros

__all__ = ["empty", "full", "zeros"]

torch.distributed.Backend.register_backend("halyard", create_group, extended_api=True,
                                           devices=["cpu", "cuda"])
_environment.set_rank_variables()
