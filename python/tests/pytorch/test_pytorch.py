"""PyTorch's tensors in host memory, and its launcher."""


def test_tensors(job):
    result = job("""
    import torch
    for dtype in torch.bfloat16, torch.float16, torch.float32, torch.int64, torch.complex64:
        x = torch.arange(6).reshape(2, 3).to(dtype) * (me + 1)
        halyard.sum_reduce(x[1], x[1])
        assert x[1].tolist() == [9, 12, 15] and x[0].tolist() == [0, me + 1, 2 * me + 2]
    a = halyard.zeros(3, "f")
    t = torch.from_numpy(a)
    halyard.put(t, torch.full((3,), me + 1.0), 1 - me)
    halyard.barrier_all()
    assert t.tolist() == [2 - me] * 3
    for bad in torch.ones(3, 2)[:, 0], torch.ones(3, requires_grad=True), torch.ones(3).bfloat16():
        try:
            halyard.put(t, bad, 0)
        except (TypeError, ValueError) as error:
            print(error)
    halyard.finalize()
    """)
    for cause in "not C-contiguous", "detach", "source has bfloat16":
        assert result.stdout.count(cause) == 2


def test_torchrun(run, script, tools):
    program = script("""
    import os
    for _ in range(2):
        halyard.init()
        assert halyard.my_pe() == int(os.environ["RANK"])
        total = np.ones(1)
        halyard.sum_reduce(total, total)
        sys.stdout.write(f"{total[0]}\\n")
        halyard.finalize()
    """)
    result = run(tools / "torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=3",
                 program[1])
    assert result.stdout.split() == ["3.0"] * 6
