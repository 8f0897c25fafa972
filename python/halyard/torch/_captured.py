"""Sends and receives in CUDA graphs, where no thread can help.

Each PE has an inbox for each other PE, with a signal for a piece and one for the credit to put the
next. The operations that are pending at a wait take turns on one stream, a piece at a time, so two
PEs can send to each other. As in NCCL, a pair's messages match in order, whatever their tags.
"""
import collections
import itertools

import torch
from torch import Tensor

import halyard

from .. import _core
from ._messages import piece_bytes
from ._operands import as_bytes, assign, is_direct
from ._tensors import empty, full, zeros
from ._work import StreamWork


class CapturedMessages:
    """Making this is collective over the job."""

    def __init__(self, device: int) -> None:
        self._me, npes = halyard.my_pe(), halyard.n_pes()
        self._stream = torch.cuda.Stream(device, priority=-1)
        self._inboxes = empty((npes, piece_bytes(4 << 20)), torch.uint8)
        self._arrived = zeros((npes, 1), torch.uint64)
        self._credits = full((npes, 1), 1, torch.int64).view(torch.uint64)
        self._scratch = torch.empty(1, device=self._inboxes.device)
        self.pending: dict[tuple[str, int], list[Tensor]] = collections.defaultdict(list)

    def add(self, call: str, tensor: Tensor, pe: int | None) -> StreamWork:
        """Note a "send" or a "recv", which follows the work that the current stream has."""
        if pe is None or not is_direct(tensor):
            _core.fail(call, ValueError, "a CUDA graph needs a contiguous tensor, and the other "
                       "rank; pass both, or make this call outside the capture")
        self._stream.wait_stream(torch.cuda.current_stream(tensor.device))
        # If the program never waits, CUDA finds this unjoined and refuses the graph.
        with torch.cuda.stream(self._stream):
            self._scratch.zero_()
        tensor.record_stream(self._stream)
        if tensor.numel() > 0:
            self.pending[call, pe] += as_bytes(tensor).split(self._inboxes.shape[1])
        return StreamWork([tensor], self._stream, self.enqueue)

    def enqueue(self) -> None:
        """Put the pending operations on the stream, in each round the sends first."""
        me, stream = self._me, self._stream
        keys = sorted(self.pending, key=lambda key: key[0] != "send")
        rounds = itertools.zip_longest(*(self.pending.pop(key) for key in keys))
        with torch.cuda.stream(stream):
            # What is left of a capture that has failed must not run.
            for pieces in rounds if torch.cuda.is_current_stream_capturing() else ():
                for (call, pe), piece in zip(keys, pieces):
                    if piece is not None and call == "send":
                        halyard.signal_consume(self._credits[pe], 1, stream)
                        halyard.put_signal(self._inboxes[me, :len(piece)], piece, pe,
                                           self._arrived[me], 1, halyard.SIGNAL_ADD, stream=stream)
                    elif piece is not None:
                        halyard.signal_consume(self._arrived[pe], 1, stream)
                        assign(piece, self._inboxes[pe, :len(piece)])
                        halyard.signal_add(self._credits[me], 1, pe, stream=stream)
