"""Every call from Numba, with checked results. An argument names a mistake to make instead."""
import sys

import cupy as cp
import numpy as np
from numba import cuda

import halyard
import halyard.cupy
import halyard.numba as shmem


def transfers_by(group):
    def transfers(boxes, signals, seen, source, turn):
        right = (shmem.my_pe() + 1) % shmem.n_pes()
        shmem.put(boxes[0], source, right, group)
        shmem.put_nbi(boxes[1], source, right, group=group)
        if cuda.threadIdx.x == 0:
            shmem.fence()
            shmem.signal_add(signals[:1], 1, right)
        shmem.put_signal(boxes[2], source, right, signals[1:], turn, halyard.SIGNAL_SET, group)
        shmem.put_signal_nbi(boxes[3], source, right, signals[:1], 1, halyard.SIGNAL_ADD, group)
        shmem.signal_wait_until(signals[:1], halyard.CMP_EQ, 2 * turn)
        shmem.wait_until(signals[1:], halyard.CMP_GE, turn)
        shmem.barrier_all(group)
        shmem.get(seen[0], boxes[0], right, group)
        shmem.get_nbi(seen[1], boxes[3], right, group)
        shmem.quiet()
    return cuda.jit(transfers)


TRANSFERS = {1: transfers_by(shmem.THREAD), 32: transfers_by(shmem.WARP),
             1024: transfers_by(shmem.BLOCK)}


@cuda.jit
def signals_and_teams(signal, word, results, team):
    me, n = shmem.my_pe(team), shmem.n_pes(team)
    right = shmem.translate_pe(team, (me + 1) % n)
    shmem.signal_set(signal, (1 << 40) + me, right)
    shmem.atomic_set(word, -5, right)
    results[0] = shmem.signal_wait_until(signal, halyard.CMP_NE, 0)
    shmem.barrier(team)
    results[1] = shmem.signal_fetch(signal)
    results[2] = shmem.test(word, halyard.CMP_LT, -4)
    results[3] = shmem.test(word, halyard.CMP_GT, 0)


@cuda.jit
def sums(word, results):
    right = (shmem.my_pe() + 1) % shmem.n_pes()
    shmem.atomic_set(word, 3, right)
    shmem.fence()
    results[0] = shmem.atomic_swap(word, 10, right)
    shmem.atomic_add(word, 5, right)
    shmem.fence()
    results[1] = shmem.atomic_fetch_add(word, -3, right)
    results[2] = shmem.atomic_fetch(word, right)


@cuda.jit
def bits(word, results):
    right = (shmem.my_pe() + 1) % shmem.n_pes()
    results[3] = shmem.atomic_compare_swap(word, 11, 1, right)
    results[4] = shmem.atomic_compare_swap(word, 12, 7, right)
    shmem.atomic_and(word, 6, right)
    shmem.fence()
    results[5] = shmem.atomic_fetch_or(word, 9, right)
    shmem.atomic_xor(word, 3, right)
    shmem.fence()
    results[6] = shmem.atomic_fetch_and(word, 4, right)
    shmem.atomic_or(word, 1, right)
    shmem.fence()
    results[7] = shmem.atomic_fetch_xor(word, 9, right)


@cuda.jit
def peer_stores(box, size):
    peers = shmem.ptr(box, (shmem.my_pe() + 1) % shmem.n_pes())
    size[0] = peers.size
    if cuda.threadIdx.x < len(peers):
        peers[cuda.threadIdx.x, 1] = shmem.my_pe() + 1


@cuda.jit
def put_to(target, source, pe):
    shmem.put(target, source, pe)


def finish():
    cuda.synchronize()
    halyard.barrier_all()


def check_transfers(me, left):
    for threads, size in (1, 3), (32, 1001), (1024, 300_000):
        boxes, signals = halyard.cupy.zeros((4, size), np.int16), halyard.cupy.zeros(2, np.uint64)
        seen = cp.zeros_like(boxes[:2])

        def data(pe):
            return cp.asarray(((np.arange(size) + 7 * pe + turn) % 101).astype(np.int16))
        for turn in 1, 2, 3:
            TRANSFERS[threads][1, threads](boxes, signals, seen, data(me), turn)
            finish()
            assert (boxes.get() == data(left).get()).all() and (seen.get() == data(me).get()).all()
            finish()


def check_words(npes):
    signal, word = halyard.cupy.zeros(1, np.uint64), halyard.cupy.zeros(1, np.int32)
    results = cp.zeros(4, np.int64)
    with halyard.TEAM_WORLD.split_strided(npes - 1, -1) as backwards:
        signals_and_teams[1, 1](signal, word, results, backwards.handle)
        finish()
        assert results.tolist() == [(1 << 40) + (backwards.my_pe() - 1) % npes] * 2 + [1, 0]

    for dtype in np.float32, np.float64, np.int32:
        word, results = halyard.cupy.zeros(1, dtype), cp.zeros(8, dtype)
        sums[1, 1](word, results)
        assert results.tolist()[:3] == [3, 15, 12]
    bits[1, 1](word, results)
    assert results.tolist()[3:] == [12, 12, 6, 12, 5]


def check_peer_stores(left, is_mapped):
    box, size = halyard.cupy.zeros((8, 2), np.float32), cp.zeros(1, np.int64)
    peer_stores[1, 32](box, size)
    finish()
    assert size.item() == 16 * is_mapped and box.tolist() == [[0, (left + 1) * is_mapped]] * 8


def main(case):
    # The second job uses the kernels that the first has loaded.
    for _ in range(2):
        halyard.init()
        me, npes = halyard.my_pe(), halyard.n_pes()
        halyard.attach_gpu(0)
        if case == "sizes":
            put_to[1, 1](halyard.cupy.zeros(3), cp.zeros(4), 0)
        finish()
        check_transfers(me, (me - 1) % npes)
        check_words(npes)
        check_peer_stores((me - 1) % npes, case == "mapped")
        halyard.finalize()
    print("checked")


if __name__ == "__main__":
    main(sys.argv[1])
