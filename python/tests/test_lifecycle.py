"""Starting and ending, in every way."""
import os
import signal
import subprocess
import time

import pytest

SUM = """
    total = halyard.full(1, halyard.my_pe() + 1)
    halyard.sum_reduce(total, total)
    print(f"{halyard.my_pe()} {total[0]}\\n", end="")
    halyard.finalize()
"""


def lines(result):
    return sorted(result.stdout.splitlines())


def test_alone(run, script):
    assert lines(run(*script("    halyard.init()" + SUM))) == ["0 1"]


def test_communicators_under_mpirun(run, script):
    program = script("""
    from mpi4py import MPI
    world = MPI.COMM_WORLD
    halyard.init(comm=world.Split(world.rank // 2, -world.rank))
    assert halyard.my_pe() == [1, 0, 0][world.rank]""" + SUM)
    result = run("mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader",
                 "-n", 3, *program)
    assert lines(result) == ["0 1", "0 3", "1 3"]


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_unique_id(run, script, method):
    result = run(*script(f"""
    import multiprocessing, time

    def work(ids, pe):
        halyard.init(unique_id=ids.get(), pe=pe, npes=2)
        total = halyard.full(1, pe + 1)
        halyard.sum_reduce(total, total)
        halyard.finalize()
        time.sleep(0.2 * pe)
        sys.stdout.write(f"{{total[0]}}\\n")

    if __name__ == "__main__":
        context = multiprocessing.get_context("{method}")
        ids = context.SimpleQueue()
        workers = [context.Process(target=work, args=(ids, pe)) for pe in range(2)]
        for worker in workers:
            worker.start()
        unique_id = halyard.get_unique_id()
        for worker in workers:
            ids.put(unique_id)
        for worker in workers:
            worker.join()
        assert [worker.exitcode for worker in workers] == [0, 0]
    """), HALYARD_ID_INTERFACE="lo")
    assert (result.stdout, result.stderr) == ("3\n3\n", "")


def test_calls_outside_the_job_raise(run, script):
    result = run(*script("""
    for _ in range(2):
        for call in halyard.my_pe, halyard.finalize, lambda: halyard.zeros(1):
            try:
                call()
            except RuntimeError as error:
                print(error)
        halyard.init()
        halyard.init()
        halyard.finalize()
        assert halyard.is_initialized() and halyard.n_pes() == 1
        halyard.finalize()
    """))
    assert result.stdout.count("is not running in this process; call halyard.init()") == 6


@pytest.mark.parametrize("variables", [{}, {"HALYARD_PES_PER_NODE": "1"}])
def test_arrays_outlive_finalize(job, variables):
    result = job("""
    a = halyard.full(1 << 16, 7)
    view = a[5:] if me == 0 else None
    team, ctx = halyard.TEAM_WORLD.split_strided(), halyard.Ctx.create()
    del a
    halyard.finalize()
    assert not team and not ctx
    halyard.init()
    b = halyard.zeros(1 << 16, int)
    if me == 0:
        view += 1
        try:
            halyard.put(view, view, 1)
        except ValueError as error:
            print(error, view.min(), view.max(), b.any())
    halyard.finalize()
    b += 1
    """, **variables)
    assert result.stdout.endswith("target was freed, by free or by finalize; allocate a new array "
                                  "8 8 False\n")
    assert result.stderr == ""


def test_finalize_releases_the_heap_if_no_array_is_left(job):
    result = job("""
    def is_mapped():
        with open("/proc/self/maps") as maps:
            return "halyard-heap" in maps.read()

    halyard.zeros(1)
    before = is_mapped()
    halyard.finalize()
    print(before, is_mapped())
    """)
    assert lines(result) == ["True False"] * 2


def test_finalize_refuses_while_a_thread_waits(job):
    result = job("""
    import threading, time
    flag = halyard.zeros(1, int)
    waiter = threading.Thread(target=halyard.wait_until, args=(flag, halyard.CMP_EQ, 1))
    waiter.start()
    while not halyard._core.blocked_calls("test"):
        time.sleep(0.01)
    try:
        halyard.finalize()
    except RuntimeError as error:
        print(error)
    flag[0] = 1
    waiter.join()
    halyard.finalize()
    """, npes=1)
    assert "another thread is in a call" in result.stdout


def test_a_failure_after_finalize_lets_the_others_finish(job):
    result = job("""
    import time
    a = halyard.zeros(1)
    halyard.finalize()
    if me == 1:
        sys.exit(3)
    time.sleep(0.5)
    print("finished")
    """, status=3)
    assert result.stdout == "finished\n"


def test_a_forked_child_is_no_pe(job):
    result = job("""
    import os
    a = halyard.zeros(1)
    if os.fork() == 0:
        halyard.barrier_all()
    print(os.waitstatus_to_exitcode(os.wait()[1]))
    halyard.finalize()
    """)
    assert result.stdout == "1\n1\n" and result.stderr.count("is not running in this process") == 2


def test_check_and_profile(job, tmp_path):
    result = job("""
    a = halyard.zeros(4)
    halyard.put(a, np.ones(4), 1 - me)
    halyard.pcontrol(0)
    halyard.get(np.ones(4), a, 1 - me)
    halyard.pcontrol(1)
    halyard.free(a)
    halyard.finalize()
    """, options=["--check", f"--profile={tmp_path}"])
    page = (tmp_path / "profile.html").read_text()
    assert "putmem" in page and "getmem" not in page
    assert "never freed" not in result.stderr


def test_pinned_memory_without_a_gpu(job):
    result = job("""
    try:
        halyard.zeros(1, space="pinned")
    except RuntimeError as error:
        print(error)
    halyard.finalize()
    """, CUDA_VISIBLE_DEVICES="")
    assert result.stdout.count("zeros: there is no GPU") == 2


@pytest.mark.parametrize("failure", [
    "with team: fail()",
    "threading.Thread(target=wait).start(); fail()",
    "threading.Thread(target=fail).start()"])
def test_an_uncaught_exception_ends_the_job(job, failure):
    result = job(f"""
    import threading
    flag, team = halyard.zeros(1, int), halyard.TEAM_WORLD.split_strided()

    def wait():
        halyard.wait_until(flag, halyard.CMP_EQ, 1)

    def fail():
        raise KeyError("lost")

    print("before")
    halyard.barrier_all()
    if me == 1:
        {failure}
    wait()
    """, status=1, PYTHONUNBUFFERED="")
    assert result.stdout == "before\n" * 2
    for text in "Traceback", "in fail", "KeyError: 'lost'", "PE 1: uncaught KeyError":
        assert text in result.stderr


@pytest.mark.parametrize("call", ["halyard.global_exit(5)", "sys.exit(5)"])
def test_exit_status(job, call):
    result = job(f"""
    if me == 1:
        print("unfinished line", end="")
        {call}
    halyard.barrier_all()
    """, status=5)
    assert "unfinished line" in result.stdout


def interrupt(command, npes):
    """Sends SIGINT to the process group, as a terminal does, once all have printed a line."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          start_new_session=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as job:
        try:
            for _ in range(npes):
                assert job.stdout.readline() == "ready\n"
            time.sleep(0.3)
            os.killpg(job.pid, signal.SIGINT)
            output = job.communicate(timeout=10)
        finally:
            job.kill()
    return job.returncode, *output


WAIT = """
    halyard.init()
    flag = halyard.zeros(1, int)
    print("ready", flush=True)
    halyard.wait_until(flag, halyard.CMP_EQ, 1)
"""


def test_ctrl_c_ends_a_waiting_job(script, tools):
    assert interrupt([tools / "oshrun", "-n", "2", *script(WAIT)], 2)[0] in (130, -signal.SIGINT)


def test_ctrl_c_ends_a_wait_without_a_launcher(script):
    assert interrupt(script(WAIT), 1) == (
        -signal.SIGINT, "", "halyard: interrupted in a call that still waits\n")


def test_ctrl_c_can_be_caught_if_the_call_returns(script):
    program = script("""
    import signal, threading, time
    halyard.init()
    flag = halyard.zeros(1, int)

    def release():
        time.sleep(0.6)
        flag[0] = 1

    threading.Thread(target=release).start()
    try:
        print("ready", flush=True)
        halyard.wait_until(flag, halyard.CMP_EQ, 1)
        time.sleep(5)
    except KeyboardInterrupt:
        flag[0] = 0
        threading.Timer(1.2, flag.fill, [1]).start()
        halyard.wait_until(flag, halyard.CMP_EQ, 1)
        print("caught")
    """)
    assert interrupt(program, 1) == (0, "caught\n", "")


def test_calls_leak_nothing(job):
    result = job("""
    import contextlib, gc, types
    a, x, signal = halyard.zeros(4, int), np.ones(4, int), halyard.new_signal()
    dlpack = types.SimpleNamespace(__dlpack__=x.__dlpack__, __dlpack_device__=x.__dlpack_device__)

    def use(rounds):
        for _ in range(rounds):
            halyard.put_signal_nbi(a, dlpack, 0, signal, 2**40, halyard.SIGNAL_SET)
            halyard.atomic_fetch_add_nbi(x[:1], a[:1], 0, 0)
            halyard.test_some_vector(a, halyard.CMP_NE, [999] * 4, [0] * 4)
            halyard.alltoallv(a, x, [4])
            for bad in x[::2], x.view("d"), x.view("M8[s]"), [1]:
                with contextlib.suppress(TypeError, ValueError):
                    halyard.put(a, bad, 0)
            with halyard.Team.create([0]) as team, halyard.StarForest(4, [0], [0]) as forest:
                halyard.get_nbi(x, a, 0, ctx=team.create_ctx())
                forest.bcast_begin(a, dlpack)
                forest.end()
            halyard.free(halyard.ones(3))
        gc.collect()
        sys._clear_type_cache()  # It holds the names of recent look-ups.
        return np.array([sys.getallocatedblocks(), *map(sys.getrefcount, (a, x, signal, None))])

    before = use(100)
    print(abs(use(500) - before).max())
    """, npes=1)
    assert int(result.stdout) < 100
