import weakref

import numpy as np
import pytest

import halyard
from halyard import TEAM_WORLD


def members(team):
    pes = np.zeros(team.n_pes(), int)
    halyard.fcollect(pes, np.array([halyard.my_pe()]), team=team)
    assert [team.translate_pe(pe) for pe in range(team.n_pes())] == pes.tolist()
    assert pes[team.my_pe()] == team.translate_pe() == halyard.my_pe()
    return pes.tolist()


def test_strided(pes):
    with TEAM_WORLD.split_strided(0, 2) as evens:
        if pes.me % 2 == 0:
            assert members(evens) == list(range(0, pes.n, 2))
            assert pes.n == 1 or TEAM_WORLD.translate_pe(1, evens) == -1
            evens.sync()
            halyard.sync(evens)
        else:
            assert evens is halyard.TEAM_INVALID and evens.my_pe() == evens.n_pes() == -1
    assert not evens
    with pytest.raises(ValueError, match="team is invalid"):
        evens.barrier()
    with TEAM_WORLD.split_strided(pes.n - 1, -1) as backwards:
        assert members(backwards) == list(range(pes.n))[::-1]


def test_2d(pes):
    row, column = TEAM_WORLD.split_2d(2)
    with row, column:
        assert members(row) == [pe for pe in range(pes.n) if pe // 2 == pes.me // 2]
        assert members(column) == list(range(pes.me % 2, pes.n, 2))


def test_shared(pes):
    a = halyard.zeros(1)
    assert members(halyard.TEAM_SHARED) == [
        pe for pe in range(pes.n) if halyard.ptr(a, pe) is not None]


def test_contexts_number_pes_as_their_team_does(pes):
    a, order = halyard.full(2, -1, "l"), [*range(1, pes.n), 0]
    with halyard.Team.create(order, tag=3) as team:
        assert members(team) == order
        ctx = team.create_ctx(halyard.CTX_PRIVATE | halyard.CTX_SERIALIZED)
        assert ctx.get_team() is team
        halyard.put(a[:1], np.array([pes.me]), pes.me, ctx=ctx)
        ctx.fence()
        halyard.atomic_set(a[1:], pes.me, pes.me, ctx)
        ctx.quiet()
        team.barrier()
        assert a.tolist() == [pes.left] * 2
    assert not ctx and ctx.get_team() is halyard.TEAM_INVALID
    with pytest.raises(ValueError, match="ctx is invalid"):
        halyard.quiet(ctx)


def test_a_context_keeps_its_own_local_arrays(pes):
    a, source = halyard.zeros(5), np.ones(5)
    alive = weakref.ref(source)
    with halyard.Ctx.create() as ctx:
        halyard.put_nbi(a, source, pes.right, ctx=ctx)
        del source
        halyard.quiet(halyard.CTX_DEFAULT)
        assert alive() is not None
    assert alive() is None
    halyard.sync_all()
    assert a.all()
