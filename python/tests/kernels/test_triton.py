import re
from pathlib import Path

import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

import allgather_matmul
import halyard
import halyard.triton as shmem
import ring_triton
import triton_job as job
from halyard.triton import _loading

SIGNATURES = {
    job.transfers: ["*bf16", "*u64", "*bf16", "*bf16", "i32", "i32"],
    job.signals_and_teams: ["*u64", "*i32", "*i64", "i64"],
    job.atomics: ["*i32", "*i32"],
    job.tickets: ["*i64", "*i64"],
    job.peer_stores: ["*fp32", "*fp32", "*i32"],
    job.put_to: ["*fp32", 1],
    job.wait_for_ever: ["*u64"],
    ring_triton.ring: ["*fp32", "*u64", "*fp32", 256],
    allgather_matmul.gather_and_multiply: ["*bf16", "*bf16", "*u64", "i32", "*i32", "*bf16",
                                           "*bf16", 1024, 1024, 4096, 8],
}


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "triton"))
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")


def source_of(kernel, kinds):
    """A string is the type of an argument, and anything else its value."""
    named = dict(zip(kernel.arg_names, kinds or SIGNATURES[kernel], strict=True))
    constants = {name: kind for name, kind in named.items() if not isinstance(kind, str)}
    aligned = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(named.values())
               if str(kind)[0] == "*"}
    return triton.compiler.ASTSource(kernel, named | dict.fromkeys(constants, "constexpr"),
                                     constants, aligned)


def compile(kernel, *kinds, architecture=90, **options):
    return triton.compile(source_of(kernel, kinds), GPUTarget("cuda", architecture, 32), options)


@pytest.mark.parametrize("kernel", SIGNATURES, ids=lambda kernel: kernel.__name__)
def test_kernels_link(kernel, check_cubin):
    compiled = compile(kernel, num_warps=8)
    check_cubin(compiled.asm["cubin"])
    assert re.findall(r"\.shared .* (\w+)\[", compiled.asm["ptx"]) in ([], ["global_smem"])
    assert ".extern .func" not in compiled.asm["ptx"]
    assert _loading._calls_library(compiled.metadata_group)


def test_every_call_is_used():
    used = set(re.findall(r"shmem\.(\w+)", Path(job.__file__).read_text()))
    assert used == set(shmem.__all__)


@pytest.mark.parametrize("architecture", [80, 100])
def test_other_gpus_with_the_most_warps(architecture, check_cubin):
    compiled = compile(job.transfers, architecture=architecture, num_warps=32)
    assert check_cubin(compiled.asm["cubin"]) <= 64
    assert ("fence.proxy.async" in compiled.asm["ptx"]) == (architecture >= 90)


@pytest.mark.parametrize("warps", [1, 4, 32])
def test_each_thread_has_one_element_of_a_result(warps):
    code = compile(job.tickets, num_warps=warps).asm["ttgir"]
    count, layout = re.search(r'"halyard_atomic_fetch_add".* -> tensor<(\d+)xi64, (#\w+)>',
                              code).groups()
    assert int(count) == 32 * warps
    assert f"{layout} = #ttg.blocked<{{sizePerThread = [1], threadsPerWarp = [32]" in code


def test_a_signal_follows_the_stores_of_all_threads():
    @triton.jit
    def announce(box, signal):
        tl.store(box + tl.arange(0, 128), 1.0)
        shmem.signal_set(signal, 1, 0)
    ptx = compile(announce, "*fp32", "*u64").asm["ptx"]
    assert re.search(r"\.entry.*?st\.global.*?bar\S*\.sync.*?st\.release\.sys", ptx, re.DOTALL)


def test_floats_keep_their_bits():
    @triton.jit
    def add(word):
        shmem.atomic_add(word, 0.1, 0)
    assert re.search(r"3FB999999999999A|4591870180066957722", compile(add, "*fp64").asm["ptx"])
    assert "red.relaxed.sys.global.add.f32" in compile(add, "*fp32").asm["ptx"]


@pytest.mark.parametrize("kind", ["*fp32", "*u8"])
def test_stores_to_a_peer_stay_wide(kind):
    assert "st.global.v4" in compile(job.peer_stores, kind, kind, "*i32", num_warps=1).asm["ptx"]


def test_puts_move_whole_vectors():
    @triton.jit
    def send(box, size):
        shmem.put(box, box + size, 1, size)
    ptx = compile(send, "*u8", "i32").asm["ptx"]
    entry = re.search(r"\.entry.*?End function", ptx, re.DOTALL)[0]
    wide = re.findall(r"\b(ld|st)\.(?:v4\.[bu]32|v2\.[bu]64)", entry)
    assert wide.count("ld") >= 4 and wide.count("st") >= 4


def test_the_fused_product_is_pipelined_behind_its_wait():
    code = compile(allgather_matmul.gather_and_multiply, num_warps=8).asm["ttgir"]
    assert code.index("halyard_wait_until") < code.index("async_copy") < code.index("group_dot")


def test_loads_are_not_prefetched_across_a_wait():
    @triton.jit
    def product(a, signals, c, steps):
        square = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
        sums = tl.zeros((64, 64), tl.float32)
        for step in range(steps):
            shmem.signal_wait_until(signals + step, halyard.CMP_NE, 0)
            tile = tl.load(a + step * 4096 + square)
            sums = tl.dot(tile, tile, sums)
        tl.store(c + square, sums)
    code = compile(product, "*bf16", "*u64", "*fp32", "i32").asm["ttgir"]
    assert "async_copy" not in code and code.index("halyard_signal_wait") < code.index("tt.load")


def test_other_kernels_are_left_alone():
    @triton.jit
    def plain(x):
        tl.store(x, tl.exp(tl.load(x)))
    assert not _loading._calls_library(compile(plain, "*fp32").metadata_group)


def test_a_launch_needs_an_attached_gpu():
    with pytest.raises(RuntimeError, match="ring: this kernel calls Halyard, but no GPU is"):
        halyard._gpu.add_module("ring", 1, 0)


def test_warp_specialization_is_refused():
    @triton.jit
    def product(a, c, steps):
        shmem.barrier_all()
        tiles = tl.make_tensor_descriptor(a, [4096, 128], [128, 1], [128, 128])
        sums = tl.zeros((128, 128), tl.float32)
        for step in tl.range(steps, warp_specialize=True):
            sums = tl.dot(tiles.load([step * 128, 0]), tiles.load([step * 128 + 128, 0]), sums)
        tl.store(c + tl.arange(0, 128)[:, None] * 128 + tl.arange(0, 128)[None, :], sums)
    files = compile(product, "*bf16", "*fp32", "i32", architecture=100).metadata_group
    with pytest.raises(ValueError, match="product: this kernel is warp-specialized"):
        triton.knobs.runtime.kernel_load_start_hook(None, None, "product", files, "")


def test_new_bitcode_misses_the_cache(run, script):
    program = script("""
    import triton.language as tl, halyard.triton as shmem
    shmem.REVISION = shmem._calls.REVISION = tl.constexpr(sys.argv[1])
    print(*(getattr(shmem, name).cache_key for name in shmem.__all__))
    """)
    old, new = (run(*program, revision).stdout.split() for revision in ("old", "new"))
    assert len(old) == len(shmem.__all__) and not set(old) & set(new)


@triton.jit
def put_block(box, pe):
    shmem.put(box + tl.arange(0, 4), box, pe, 1)


@triton.jit
def put_between(target, source):
    shmem.put(target, source, 0, 1)


@triton.jit
def flip(word):
    shmem.atomic_xor(word, 1, 0)


@pytest.mark.parametrize("kernel, kinds, options, message", [
    (put_block, ["*fp32", "i32"], {}, r"put: target is a block of shape \[4\]; pass a scalar"),
    (job.put_to, ["*fp32", "fp32"], {}, "put: pe is of type fp32; pass an integer"),
    (job.put_to, ["i64", "i32"], {}, "put: target is of type int64; pass a pointer"),
    (job.put_to, [], {"num_ctas": 2}, "put: num_ctas is 2; launch the kernel with 1"),
    (put_between, ["*fp16", "*bf16"], {}, "put: target has dtype fp16, but source has bf16"),
    (job.wait_for_ever, ["*i32"], {}, "signal_wait_until: signal has dtype int32; pass one of"),
    (flip, ["*fp32"], {}, "atomic_xor: the array has dtype fp32; pass one of integers of 32"),
    (job.tickets, ["*fp16", "*fp16"], {}, "dtype fp16; pass one of integers or floats of 32"),
])
def test_bad_arguments(kernel, kinds, options, message):
    with pytest.raises(triton.CompilationError) as caught:
        compile(kernel, *kinds, **options)
    error = caught.value
    while error.__cause__:
        error = error.__cause__
    assert re.search(message, str(error))


@pytest.mark.gpu
@pytest.mark.parametrize("npes, case, variables", [
    (3, "mapped", {}), (2, "unmapped", {"HALYARD_PES_PER_NODE": "1"})])
def test_calls(launch, npes, case, variables):
    assert launch(npes, "triton_job.py", case, **variables).stdout == "checked\n" * npes


@pytest.mark.gpu
def test_a_bad_pe_is_named(launch):
    assert re.search(r"halyard: PE \d: put, block \(0,0,0\).*PE 2 ",
                     launch(2, "triton_job.py", "bad_pe", status=1).stderr)


@pytest.mark.gpu
def test_a_stuck_kernel_is_reported(launch):
    result = launch(2, "triton_job.py", "stuck", options=["--timeout", 20], status=124)
    assert re.search("signal_wait_until in a kernel: waits for .* 42; it is 0", result.stderr)


@pytest.mark.gpu
def test_ring(check_ring):
    check_ring("ring_triton.py")


@pytest.mark.gpu
@pytest.mark.parametrize("npes, variables", [(4, {}), (2, {"HALYARD_PES_PER_NODE": "1"})])
def test_fused_product(launch, npes, variables):
    result = launch(npes, allgather_matmul.__file__, "--rows=256", "--inner=512", **variables)
    assert re.fullmatch(r"fused: right, \S+ us\napart: right, \S+ us\n", result.stdout)
