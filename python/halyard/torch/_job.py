"""What the backend's groups share: Halyard's job, the GPU, and the buffers of messages."""
from __future__ import annotations

import uuid

import numpy as np
import torch

import halyard

from .. import _core, _gpu
from .._torchrun import StoreCommunicator
from ._captured import CapturedMessages
from ._messages import Messages
from ._watchdog import Watchdog
from ._worker import Worker


class Job:
    """The processes of the first group. Later groups are teams of them."""

    def __init__(self, name: str, team: halyard.Team) -> None:
        self.name, self.first_team, self.first_worker = name, team, Worker()
        self.group_count = 0
        self.device: int | None = None
        self.messages, self.watchdog = Messages(), Watchdog()
        self.captured: CapturedMessages | None = None

        lacks_gpu = np.array([not torch.cuda.is_available()])
        halyard.or_reduce(lacks_gpu, lacks_gpu)
        self._can_use_gpu = not lacks_gpu[0]
        self.agree_on_gpu(False)

    def agree_on_gpu(self, is_needed: bool) -> None:
        """Collective over the job. Attach the GPUs if a rank needs its own, or all have chosen.

        A program may choose after it has made its groups. Ranks that have no CUDA work come here
        from their next barrier, or when they destroy the group.
        """
        if self.device is not None or not self._can_use_gpu:
            return
        attached = _core.attached_gpu("backend")
        has_started = torch.cuda.is_initialized()
        current = torch.cuda.current_device() if has_started else 0
        has_no_choice = attached is not None or torch.cuda.device_count() == 1
        flags = np.array([is_needed, not has_started, not has_no_choice, current != 0])
        # On that team, a rank that has entered some other collective is noticed.
        self.first_worker.finish()
        halyard.or_reduce(flags, flags, team=self.first_team or None)
        is_any_needed, has_any_not_started, has_any_choice, has_any_moved = flags
        if is_any_needed or (not has_any_not_started and (has_any_moved or not has_any_choice)):
            device = _gpu.attach("backend", current)
            with torch.inference_mode(False):
                self.messages.add_gpu(device)
                self.captured = CapturedMessages(device)
            self.watchdog.start()
            self.device = device

    def check_gpu(self, call: str, device: int) -> None:
        """Attach `device` if need be, and raise unless it is this rank's GPU."""
        if self.device is None:
            if not self._can_use_gpu:
                _core.fail(call, RuntimeError, "some ranks have no GPU; use CPU tensors")
            with torch.cuda.device(device):
                if torch.cuda.is_current_stream_capturing():
                    _core.fail(call, RuntimeError, "the backend cannot attach the GPU during a "
                               "capture; run one collective on CUDA tensors before it")
                self.agree_on_gpu(True)
        if device != self.device:
            _core.fail(call, ValueError, f"the tensor is on cuda:{device}, but this rank uses cuda:"
                       f"{self.device}; call torch.cuda.set_device before init_process_group")

    def leave(self, is_whole_job: bool) -> None:
        """A group has been destroyed. If it had all ranks, and none has another, end the job."""
        self.group_count -= 1
        if is_whole_job:
            has_groups = np.array([self.group_count > 0])
            halyard.or_reduce(has_groups, has_groups)
            if not has_groups[0]:
                self.watchdog.close()
                self.messages.close()
                self.captured = None
                _running.clear()
                halyard.finalize()


_running: list[Job] = []


def join(store: object, rank: int, size: int) -> tuple[Job, halyard.Team]:
    """Collective over a new group. Return its job, which is started if need be, and its team."""
    call, members = "init_process_group", StoreCommunicator(store, rank, size)
    if halyard.is_initialized():
        own = f"{_running[0].name if _running else 'program'} {halyard.my_pe()}"
    else:
        own = f"none {uuid.uuid4()}"
    names, numbers = zip(*(word.decode().split() for word in members.allgather(own.encode())))
    if len(set(names)) > 1 or (names[0] == "program" and size != halyard.n_pes()):
        _core.fail(call, RuntimeError, "the first group of the backend \"halyard\" fixes the "
                   "processes of its job, and this one has others; first make a group of all ranks")

    is_new = names[0] == "none"
    if not _running:
        halyard.init(members if is_new else None)
    # A team of its own keeps even the first group apart from the program's calls of the module.
    team = halyard.Team.create(range(size) if is_new else list(map(int, numbers)))
    if not _running:
        _running.append(Job(numbers[0] if is_new else "joined", team))
    _running[0].group_count += 1
    return _running[0], team
