"""The process group: PyTorch's names for the operations, and where each of them runs."""
# torch.distributed calls only one of each method's overloads.
# mypy: disable-error-code="assignment, override"
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import (
    AllgatherOptions, AllreduceOptions, AllToAllOptions, BarrierOptions, BroadcastOptions,
    GatherOptions, ReduceOptions, ReduceScatterOptions, ScatterOptions, Store, Work,
)

import halyard

from .. import _core
from . import _job
from ._collectives import Collectives
from ._work import FINISHED, CombinedWork, StreamWork, ThreadWork
from ._worker import Worker

Tensors = Sequence[Tensor]


def _only(call: str, tensors: Sequence[Any]) -> Any:
    if isinstance(tensors, Tensor) or len(tensors) != 1:
        _core.fail(call, ValueError, "this takes a list of one entry; call the function of "
                   "torch.distributed instead")
    return tensors[0]


def _for_each(method: Callable[..., None], rows: Sequence[Sequence[Any]], *rest: Any) -> None:
    for row in rows:
        method(*row, *rest)


class ProcessGroup(dist.ProcessGroup):
    """A team. With async_op, CUDA tensors use the group's stream and CPU tensors its thread."""

    # To get `device_id`, a group has to be its own backend, and to say that it can split.
    supports_splitting = True
    supports_coalescing = False

    def __init__(self, store: Store, rank: int, size: int, name: str) -> None:
        super().__init__(rank, size)  # type: ignore[arg-type, call-arg, unused-ignore]
        self._job, self._team = _job.join(store, rank, size)
        self._collectives, self._messages = Collectives(self._job, self._team), self._job.messages
        self._counts: memoryview | list[int] = self._job.watchdog.add(self._team)
        self._store, self._name, self._description = store, name, ""
        self._pes = [self._team.translate_pe(member) for member in range(size)]
        self._is_whole_job = size == halyard.n_pes()
        self._key = zlib.crc32(name.encode())
        self._worker = self._job.first_worker if self._team is self._job.first_team else Worker()
        self._stream: torch.cuda.Stream | None = None
        self._barrier_word: Tensor | None = None
        self._coalesced: list[Work] | None = None

    def _note(self, work: Work) -> Work:
        if self._coalesced is not None:
            self._coalesced.append(work)
        return work

    def _call(self, is_cuda: bool, method: Callable[..., None], args: Sequence[Any]) -> None:
        try:
            method(*args)
        except Exception:
            # The other ranks need not make a call that is refused.
            self._counts[is_cuda] -= 1
            raise

    def _run(self, opts: Any, outputs: Tensors, inputs: Tensors, method: Callable[..., None],
             *args: Any) -> Work:
        """Call `method`, which uses the tensors of `outputs` and `inputs`, where `opts` says."""
        if not outputs and not inputs:
            method(*args)
            return FINISHED
        is_cuda = (outputs or inputs)[0].is_cuda
        if is_cuda and opts.asyncOp:
            self._job.check_gpu(method.__name__, (outputs or inputs)[0].get_device())
        self._counts[is_cuda] += 1
        if not opts.asyncOp:
            if self._worker.may_be_busy and not is_cuda:
                self._worker.finish()
            self._call(is_cuda, method, args)
            if self._messages.on_gpu and is_cuda:
                self._messages.await_stream(torch.cuda.current_stream(self._job.device))
            return FINISHED
        if not is_cuda:
            return self._note(ThreadWork(outputs, self._worker.submit(self._call, False, method,
                                                                      args)))

        if self._stream is None:
            self._stream = torch.cuda.Stream(self._job.device, priority=-1)
        self._stream.wait_stream(torch.cuda.current_stream(self._job.device))
        # Stream's own context is in C++, and much quicker than torch.cuda.stream.
        with self._stream:
            self._call(True, method, args)
        for tensor in (*outputs, *inputs):
            tensor.record_stream(self._stream)
        return self._note(StreamWork(outputs, self._stream, None, self._messages.await_stream))

    def allreduce(self, tensors: Tensors, opts: Any = AllreduceOptions()) -> Work:
        return self._run(opts, tensors, (), self._collectives.all_reduce,
                         _only("all_reduce", tensors), opts.reduceOp)

    def allreduce_coalesced(self, tensors: Tensors, opts: Any = AllreduceOptions()) -> Work:
        return self._run(opts, tensors, (), _for_each, self._collectives.all_reduce,
                         list(zip(tensors)), opts.reduceOp)

    def reduce(self, tensors: Tensors, opts: Any = ReduceOptions()) -> Work:
        return self._run(opts, tensors, (), self._collectives.reduce, _only("reduce", tensors),
                         opts.reduceOp, opts.rootRank)

    def broadcast(self, tensors: Tensors, opts: Any = BroadcastOptions()) -> Work:
        return self._run(opts, tensors, (), self._collectives.broadcast,
                         _only("broadcast", tensors), opts.rootRank)

    def allgather(self, outputs: Sequence[Tensors], inputs: Tensors,
                  opts: Any = AllgatherOptions()) -> Work:
        targets = _only("all_gather", outputs)
        return self._run(opts, targets, inputs, self._collectives.all_gather, targets,
                         _only("all_gather", inputs))

    def allgather_coalesced(self, outputs: Sequence[Tensors], inputs: Tensors,
                            opts: Any = AllgatherOptions()) -> Work:
        return self._run(opts, [tensor for row in outputs for tensor in row], inputs, _for_each,
                         self._collectives.all_gather,
                         list(zip(zip(*outputs, strict=True), inputs, strict=True)))

    def _allgather_base(self, output: Tensor, input: Tensor,
                        opts: Any = AllgatherOptions()) -> Work:
        return self._run(opts, (output,), (input,), self._collectives.all_gather_tensor, output,
                         input)

    def allgather_into_tensor_coalesced(self, outputs: Tensors, inputs: Tensors,
                                        opts: Any = AllgatherOptions()) -> Work:
        return self._run(opts, outputs, inputs, _for_each, self._collectives.all_gather_tensor,
                         list(zip(outputs, inputs, strict=True)))

    def reduce_scatter(self, outputs: Tensors, inputs: Sequence[Tensors],
                       opts: Any = ReduceScatterOptions()) -> Work:
        sources = _only("reduce_scatter", inputs)
        return self._run(opts, outputs, sources, self._collectives.reduce_scatter,
                         _only("reduce_scatter", outputs), sources, opts.reduceOp)

    def _reduce_scatter_base(self, output: Tensor, input: Tensor,
                             opts: Any = ReduceScatterOptions()) -> Work:
        return self._run(opts, (output,), (input,), self._collectives.reduce_scatter_tensor, output,
                         input, opts.reduceOp)

    def reduce_scatter_tensor_coalesced(self, outputs: Tensors, inputs: Tensors,
                                        opts: Any = ReduceScatterOptions()) -> Work:
        return self._run(opts, outputs, inputs, _for_each, self._collectives.reduce_scatter_tensor,
                         list(zip(outputs, inputs, strict=True)), opts.reduceOp)

    def gather(self, outputs: Sequence[Tensors], inputs: Tensors,
               opts: Any = GatherOptions()) -> Work:
        targets = _only("gather", outputs or [[]])
        return self._run(opts, targets, inputs, self._collectives.gather, targets,
                         _only("gather", inputs), opts.rootRank)

    def scatter(self, outputs: Tensors, inputs: Sequence[Tensors],
                opts: Any = ScatterOptions()) -> Work:
        sources = _only("scatter", inputs or [[]])
        return self._run(opts, outputs, sources, self._collectives.scatter,
                         _only("scatter", outputs), sources, opts.rootRank)

    def alltoall_base(self, output: Tensor, input: Tensor, output_splits: Sequence[int],
                      input_splits: Sequence[int], opts: Any = AllToAllOptions()) -> Work:
        return self._run(opts, (output,), (input,), self._collectives.all_to_all_single, output,
                         input, output_splits, input_splits)

    def alltoall(self, outputs: Tensors, inputs: Tensors, opts: Any = AllToAllOptions()) -> Work:
        return self._run(opts, outputs, inputs, self._collectives.all_to_all, outputs, inputs)

    # The names of later releases.
    all_gather_single = _allgather_base
    all_gather_single_coalesced = allgather_into_tensor_coalesced
    reduce_scatter_single = _reduce_scatter_base
    reduce_scatter_single_coalesced = reduce_scatter_tensor_coalesced
    all_to_all_single = alltoall_base

    def _agree_on_gpu(self) -> None:
        if self._is_whole_job:
            self._job.agree_on_gpu(False)

    def barrier(self, opts: Any = BarrierOptions()) -> Work:
        """Meet on the CPUs and on the streams, so that a collective of either kind is noticed."""
        self._agree_on_gpu()
        device, event = self._job.device, None
        if device is not None:
            if self._barrier_word is None:
                self._barrier_word = torch.empty(1, dtype=torch.uint16, device=f"cuda:{device}")
            self._collectives.begin_barrier(self._barrier_word)
            with torch.cuda.device(device):
                if torch.cuda.is_current_stream_capturing():
                    return FINISHED
                event = torch.cuda.current_stream().record_event()

        def finish() -> None:
            _core.sync("barrier", self._team)
            if event is not None:
                event.synchronize()

        if opts.asyncOp:
            return self._note(ThreadWork((), self._worker.submit(finish)))
        self._worker.finish()
        finish()
        return FINISHED

    def _transfer(self, call: str, tensors: Tensors, rank: int | None, tag: int) -> Work:
        tensor = _only(call, tensors)
        if rank is not None and not 0 <= rank < len(self._pes):
            _core.fail(call, ValueError, f"there is no rank {rank}; pass one below {self.size()}")
        pe, job = None if rank is None else self._pes[rank], self._job
        if tensor.is_cuda:
            job.check_gpu(call, tensor.get_device())
            if job.captured is not None and torch.cuda.is_current_stream_capturing():
                return self._note(job.captured.add(call, tensor, pe))
        return self._note(ThreadWork(tensors, self._messages.post(call, tensor, self._key, tag, pe,
                                                                  self._pes)))

    def send(self, tensors: Tensors, rank: int, tag: int = 0) -> Work:
        return self._transfer("send", tensors, rank, tag)

    def recv(self, tensors: Tensors, rank: int, tag: int = 0) -> Work:
        return self._transfer("recv", tensors, rank, tag)

    def recv_anysource(self, tensors: Tensors, tag: int = 0) -> Work:
        return self._transfer("recv", tensors, None, tag)

    def _start_coalescing(self, device: torch.device) -> None:
        self._coalesced = []

    def _end_coalescing(self, device: torch.device) -> Work:
        works, self._coalesced = self._coalesced or [], None
        return CombinedWork(works)

    def shutdown(self) -> None:
        """Collective. Finish the group's work, and destroy its team."""
        if self._team:
            self._worker.close()
            self._agree_on_gpu()
            if self._job.device is not None:
                torch.cuda.synchronize(self._job.device)
            self._team.destroy()
            self._job.watchdog.remove(self._team)
            self._counts = [0, 0]
            self._job.leave(self._is_whole_job)

    def abort(self) -> None:
        """A collective that has begun cannot be cancelled, so this ends the job."""
        halyard.global_exit(1)

    def _get_backend(self, device: torch.device) -> Any:
        return self

    def eager_connect_single_device(self, device: torch.device) -> None:
        if self._is_whole_job:
            self._job.check_gpu("init_process_group", device.index)

    def get_group_store(self) -> Store:
        return self._store

    # PyTorch's C++ side calls these.
    def getBackendName(self) -> str:
        return "halyard"

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupDesc(self) -> str:
        return self._description

    def setGroupDesc(self, description: str) -> None:
        self._description = description


def create_group(options: Any, backend_options: object) -> ProcessGroup:
    """What torch.distributed calls, on the members alone, for each group of this backend."""
    return ProcessGroup(options.store, options.group_rank, options.group_size, options.group_id)
