"""A group's collectives on tensors. CPU tensors block, and CUDA tensors use the current stream."""
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.distributed import ReduceOp

import halyard

from .. import _core
from .._core import ALLTOALL, BROADCAST, FCOLLECT, REDUCE, REDUCE_SCATTER
from ._job import Job
from ._operands import (
    apart_from, assign, check_alike, check_list, is_direct, new_like, pack, readable, unpack,
    writable,
)
from ._reductions import DIRECT, Reduction


class Collectives:
    """Each method takes its output first. Nothing is enqueued before the arguments are checked."""

    def __init__(self, job: Job, team: halyard.Team) -> None:
        self._job, self._team = job, team
        self._rank, self._size = team.my_pe(), team.n_pes()
        self._last_stream: int | None = None

    def _stream_for(self, call: str, tensor: Tensor) -> int | None:
        if tensor.is_cpu:
            return None
        if not tensor.is_cuda:
            _core.fail(call, TypeError, f"a tensor is on {tensor.device}; use the CPU or CUDA")
        job, device = self._job, tensor.get_device()
        if device != job.device:
            job.check_gpu(call, device)
        if job.captured is not None and job.captured.pending:
            job.captured.enqueue()
        stream = torch._C._cuda_getCurrentRawStream(device)
        # A team's collectives must run one after the other.
        if stream != self._last_stream:
            if self._last_stream is not None:
                _core.order_streams(call, self._last_stream, stream)
            self._last_stream = stream
        return stream

    def _combine(self, call: str, kind: int, target: Tensor, source: Tensor, op: ReduceOp) -> None:
        stream = self._stream_for(call, target)
        direct = DIRECT.get((source.dtype, hash(op)))
        if direct and is_direct(source) and (target is source or is_direct(target)):
            _core.reduce_at(call, self._team, stream, target.data_ptr(), source.data_ptr(),
                            target.numel(), kind, *direct)
            return

        reduction = Reduction(call, source.dtype, op)
        terms = readable(call, source, reduction.dtype)
        if reduction.factor is not None:
            terms = (terms.detach().view(-1) * reduction.factor).to(reduction.dtype)
        is_in_place = is_direct(target) and target.dtype is reduction.dtype
        result = target if is_in_place else new_like(call, target, reduction.dtype)
        _core.reduce_at(call, self._team, stream, result.data_ptr(), terms.data_ptr(),
                        result.numel(), kind, *reduction.direct)
        if reduction.averages:
            with torch.inference_mode(result.is_inference()):
                result.data.div_(self._size, rounding_mode=reduction.rounding)
        if not is_in_place:
            assign(target, result)

    def _exchange(self, call: str, kind: int, target: Tensor, source: Tensor, nbytes: int,
                  root: int = 0) -> None:
        stream = self._stream_for(call, target)
        given = readable(call, source)
        result = given if target is source else writable(call, target)
        if kind == ALLTOALL:
            given = apart_from(result, given)
        _core.exchange_at(call, self._team, stream, result.data_ptr(), given.data_ptr(), nbytes,
                          kind, root)
        if result is not target:
            assign(target, result)

    def _exchange_shares(self, call: str, target: Tensor, source: Tensor, expected: list[int],
                         counts: list[int]) -> None:
        stream = self._stream_for(call, target)
        result = writable(call, target)
        given = apart_from(result, readable(call, source))
        if stream is None:
            words = torch.tensor(counts, device="cpu")
        else:
            words = torch.empty((2, self._size), dtype=torch.int64, device=target.device)
            _core.write_words(call, stream, words.data_ptr(), words.numel(), counts + expected)
        _core.alltoallv_at(call, self._team, stream, result.data_ptr(), given.data_ptr(),
                           result.numel(), result.element_size(), words.data_ptr())
        if stream is not None:
            # Only the GPU learns what has arrived, and the caller must not wait for it.
            torch._assert_async(torch.eq(*words.unbind()).all(), f"halyard: PE {halyard.my_pe()}: "
                                f"{call}: the ranks have sent other numbers of elements than this "
                                "one expects; pass sizes that match")
        elif words.tolist() != expected:
            _core.fail(call, RuntimeError, f"the ranks have sent {words.tolist()} elements, but "
                       f"this one expects {expected}; pass sizes that match")
        if result is not target:
            assign(target, result)

    def _only_at(self, call: str, root: int, count: int) -> list[int]:
        if not 0 <= root < self._size:
            _core.fail(call, ValueError, f"there is no rank {root}; pass one below {self._size}")
        return [count * (rank == root) for rank in range(self._size)]

    def _check_shares(self, call: str, tensor: Tensor, splits: Sequence[int]) -> list[int]:
        rows = len(tensor) if tensor.dim() else 1
        splits = splits or [rows // self._size] * self._size
        if len(splits) != self._size or sum(splits) != rows or min(splits) < 0:
            _core.fail(call, ValueError, f"a tensor's {rows} rows do not split into {splits}; pass "
                       f"{self._size} sizes that add up to that")
        return [split * tensor.numel() // max(rows, 1) for split in splits]

    def all_reduce(self, tensor: Tensor, op: ReduceOp) -> None:
        self._combine("all_reduce", REDUCE, tensor, tensor, op)

    def reduce(self, tensor: Tensor, op: ReduceOp, root: int) -> None:
        is_root = self._only_at("reduce", root, 1)[self._rank]
        self._combine("reduce", REDUCE, tensor if is_root else new_like("reduce", tensor), tensor,
                      op)

    def reduce_scatter_tensor(self, target: Tensor, source: Tensor, op: ReduceOp) -> None:
        check_alike("reduce_scatter", target, source, target.numel() * self._size)
        self._combine("reduce_scatter", REDUCE_SCATTER, target, source, op)

    def reduce_scatter(self, target: Tensor, sources: Sequence[Tensor], op: ReduceOp) -> None:
        call = "reduce_scatter"
        counts = check_list(call, target, sources, self._size)
        check_alike(call, target, target, counts[self._rank])
        if len(set(counts)) == 1:
            self._combine(call, REDUCE_SCATTER, target, pack(call, sources), op)
            return
        for rank, source in enumerate(sources):
            self._combine(call, REDUCE, target if rank == self._rank else new_like(call, source),
                          source, op)

    def broadcast(self, tensor: Tensor, root: int) -> None:
        self._exchange("broadcast", BROADCAST, tensor, tensor,
                       tensor.numel() * tensor.element_size(), root)

    def all_gather_tensor(self, target: Tensor, source: Tensor) -> None:
        count = source.numel()
        check_alike("all_gather", source, target, count * self._size)
        self._exchange("all_gather", FCOLLECT, target, source, count * source.element_size())

    def all_gather(self, targets: Sequence[Tensor], source: Tensor) -> None:
        call = "all_gather"
        counts = check_list(call, source, targets, self._size)
        check_alike(call, source, source, counts[self._rank])
        if len(set(counts)) == 1:
            packed = torch.empty(sum(counts), dtype=source.dtype, device=source.device)
            self.all_gather_tensor(packed, source)
            unpack(targets, packed)
            return
        assign(targets[self._rank], source)
        for rank, target in enumerate(targets):
            self.broadcast(target, rank)

    def gather(self, targets: Sequence[Tensor], source: Tensor, root: int) -> None:
        call = "gather"
        counts = self._only_at(call, root, source.numel())
        expected = check_list(call, source, targets, self._size * (root == self._rank))
        packed = torch.empty(sum(expected), dtype=source.dtype, device=source.device)
        self._exchange_shares(call, packed, source, expected or [0] * self._size, counts)
        if targets:
            unpack(targets, packed)

    def scatter(self, target: Tensor, sources: Sequence[Tensor], root: int) -> None:
        call = "scatter"
        expected = self._only_at(call, root, target.numel())
        counts = check_list(call, target, sources, self._size * (root == self._rank))
        packed = pack(call, sources) if sources else target.new_empty(1)
        self._exchange_shares(call, target, packed, expected, counts or [0] * self._size)

    def all_to_all_single(self, target: Tensor, source: Tensor, target_splits: Sequence[int],
                          source_splits: Sequence[int]) -> None:
        call, count = "all_to_all_single", source.numel()
        is_even = not target_splits and not source_splits
        check_alike(call, source, target, count if is_even else None)
        if is_even and source.ndim and source.shape[0] % self._size == 0:
            self._exchange(call, ALLTOALL, target, source,
                           count // self._size * source.element_size())
        else:
            self._exchange_shares(call, target, source,
                                  self._check_shares(call, target, target_splits),
                                  self._check_shares(call, source, source_splits))

    def all_to_all(self, targets: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
        call, like = "all_to_all", sources[0]
        expected = check_list(call, like, targets, self._size)
        counts = check_list(call, like, sources, self._size)
        packed = torch.empty(sum(expected), dtype=like.dtype, device=like.device)
        self._exchange_shares(call, packed, pack(call, sources), expected, counts)
        unpack(targets, packed)

    def begin_barrier(self, word: Tensor) -> None:
        """Unlike the library's barrier on a stream, a reduction notices any other collective."""
        _core.reduce_at("barrier", self._team, self._stream_for("barrier", word), word.data_ptr(),
                        word.data_ptr(), 1, REDUCE, _core.TYPE_UINT16, _core.OP_XOR)
