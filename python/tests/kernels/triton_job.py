"""Every call from Triton, with checked results. An argument names a mistake to make instead."""
import sys

import torch
import triton
import triton.language as tl

import halyard
import halyard.torch
import halyard.triton as shmem

BLOCK = tl.constexpr(512)


@triton.jit
def store_from_all_threads(target, scalar):
    """A result that only some threads have would leave other values here."""
    tl.store(target + tl.arange(0, BLOCK), tl.full((BLOCK,), 0, target.dtype.element_ty) + scalar)


@triton.jit(do_not_specialize=["size", "turn"])
def transfers(boxes, signals, seen, source, size, turn):
    """boxes has 4 rows of `size`, and seen 2."""
    right = (shmem.my_pe() + 1) % shmem.n_pes()
    shmem.put(boxes, source, right, size)
    shmem.put_nbi(boxes + size, source, right, size)
    shmem.fence()
    shmem.signal_add(signals, 1, right)
    shmem.put_signal(boxes + 2 * size, source, right, signals + 1, turn, halyard.SIGNAL_SET, size)
    shmem.put_signal_nbi(boxes + 3 * size, source, right, signals, 1, halyard.SIGNAL_ADD, size)
    shmem.signal_wait_until(signals, halyard.CMP_EQ, 2 * turn)
    shmem.wait_until(signals + 1, halyard.CMP_GE, turn)
    shmem.barrier_all()
    shmem.get(seen, boxes, right, size)
    shmem.get_nbi(seen + size, boxes + 3 * size, right, size)
    shmem.quiet()


@triton.jit
def signals_and_teams(signal, word, results, team):
    me, n = shmem.my_pe(team), shmem.n_pes(team)
    right = shmem.translate_pe(team, (me + 1) % n)
    shmem.signal_set(signal, (1 << 40) + me.to(tl.int64), right)
    shmem.atomic_set(word, -5, right)
    store_from_all_threads(results, shmem.signal_wait_until(signal, halyard.CMP_NE, 0).to(tl.int64))
    shmem.barrier(team)
    store_from_all_threads(results + BLOCK, shmem.signal_fetch(signal).to(tl.int64))
    store_from_all_threads(results + 2 * BLOCK, shmem.test(word, halyard.CMP_LT, -4).to(tl.int64))
    store_from_all_threads(results + 3 * BLOCK, shmem.test(word, halyard.CMP_GT, 0).to(tl.int64))


@triton.jit
def atomics(word, results):
    right = (shmem.my_pe() + 1) % shmem.n_pes()
    shmem.atomic_set(word, 3, right)
    shmem.fence()
    store_from_all_threads(results, shmem.atomic_swap(word, 10, right))
    shmem.atomic_add(word, 5, right)
    shmem.fence()
    store_from_all_threads(results + BLOCK, shmem.atomic_fetch_add(word, -3, right))
    if not word.dtype.element_ty.is_floating():
        store_from_all_threads(results + 2 * BLOCK, shmem.atomic_compare_swap(word, 11, 1, right))
        store_from_all_threads(results + 3 * BLOCK, shmem.atomic_compare_swap(word, 12, 7, right))
        shmem.atomic_and(word, 6, right)
        shmem.fence()
        store_from_all_threads(results + 4 * BLOCK, shmem.atomic_fetch_or(word, 9, right))
        shmem.atomic_xor(word, 3, right)
        shmem.fence()
        store_from_all_threads(results + 5 * BLOCK, shmem.atomic_fetch_and(word, 4, right))
        shmem.atomic_or(word, 1, right)
        shmem.fence()
        store_from_all_threads(results + 6 * BLOCK, shmem.atomic_fetch_xor(word, 9, right))
    store_from_all_threads(results + 7 * BLOCK, shmem.atomic_fetch(word, right))


@triton.jit
def tickets(counter, results):
    store_from_all_threads(results + tl.program_id(0) * BLOCK,
                           shmem.atomic_fetch_add(counter, 1, 0))


@triton.jit
def peer_stores(box, source, is_mapped):
    offsets = tl.arange(0, BLOCK)
    peers = shmem.ptr(box, (shmem.my_pe() + 1) % shmem.n_pes())
    tl.store(is_mapped, (peers.to(tl.int64) != 0).to(tl.int32))
    if peers.to(tl.int64) != 0:
        tl.store(peers + offsets, tl.load(source + offsets))


@triton.jit
def put_to(box, pe):
    shmem.put(box, box, pe, 1)


@triton.jit
def wait_for_ever(signal):
    shmem.signal_wait_until(signal, halyard.CMP_EQ, 42)


def finish():
    torch.cuda.synchronize()
    halyard.barrier_all()


def rows_of(results):
    assert torch.equal(results, results[:, :1].expand_as(results))
    return results[:, 0].tolist()


def check_transfers(me, left, warps):
    for dtype, size in (torch.uint8, 3), (torch.bfloat16, 1001), (torch.float32, 300_000):
        boxes, signals = halyard.torch.zeros((4, size), dtype), halyard.torch.zeros(2, torch.uint64)
        seen = boxes.new_zeros(2, size)

        def data(pe):
            return ((torch.arange(size, device="cuda") + 7 * pe + turn) % 101).to(dtype)
        for turn in 1, 2, 3:
            transfers[(1,)](boxes, signals, seen, data(me), size, turn, num_warps=warps)
            finish()
            assert (boxes == data(left)).all() and (seen == data(me)).all()
            finish()


def check_words(me, npes, warps):
    signal, word = halyard.torch.zeros(1, torch.uint64), halyard.torch.zeros(1, torch.int32)
    results = torch.zeros(4, BLOCK.value, dtype=torch.int64, device="cuda")
    with halyard.TEAM_WORLD.split_strided(npes - 1, -1) as backwards:
        signals_and_teams[(1,)](signal, word, results, backwards.handle, num_warps=warps)
        finish()
        assert rows_of(results) == [(1 << 40) + (backwards.my_pe() - 1) % npes] * 2 + [1, 0]

    for dtype in torch.int32, torch.int64, torch.float32, torch.float64:
        word = halyard.torch.zeros(1, dtype)
        results = word.new_zeros(8, BLOCK.value)
        atomics[(1,)](word, results, num_warps=warps)
        assert rows_of(results) == [3, 15, *([0] * 5 if dtype.is_floating_point else
                                             [12, 12, 6, 12, 5]), 12]

    counter = halyard.torch.zeros(1, torch.int64)
    results, everyones = counter.new_zeros(50, BLOCK.value), torch.zeros(50 * npes, dtype=int)
    tickets[(50,)](counter, results, num_warps=warps)
    halyard.fcollect(everyones, torch.tensor(rows_of(results)))
    assert sorted(everyones.tolist()) == list(range(50 * npes))


def check_peer_stores(me, left, expects_mapping):
    box, is_mapped = halyard.torch.zeros(BLOCK.value), torch.zeros(1, dtype=torch.int32).cuda()
    peer_stores[(1,)](box, torch.full_like(box, me + 1), is_mapped)
    finish()
    assert is_mapped.item() == expects_mapping and (box == (left + 1) * expects_mapping).all()


def check_early_launch():
    try:
        put_to[(1,)](torch.zeros(1, device="cuda"), 0)
    except RuntimeError as error:
        assert "put_to: this kernel calls Halyard, but no GPU is attached" in str(error)
    else:
        raise AssertionError("the kernel was launched")


def main(case):
    check_early_launch()
    # The second job uses the kernels that the first has loaded.
    for warps in [1, 32], [32]:
        halyard.init()
        me, npes = halyard.my_pe(), halyard.n_pes()
        halyard.attach_gpu(0)
        if case == "bad_pe":
            put_to[(1,)](halyard.torch.zeros(1), npes)
        if case == "stuck":
            wait_for_ever[(1,)](halyard.torch.zeros(1, torch.uint64))
        finish()
        for count in warps:
            check_transfers(me, (me - 1) % npes, count)
            check_words(me, npes, count)
        check_peer_stores(me, (me - 1) % npes, case == "mapped")
        halyard.finalize()
    print("checked")


if __name__ == "__main__":
    main(sys.argv[1])
