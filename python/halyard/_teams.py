"""Teams, and the contexts that belong to them."""
from __future__ import annotations

from . import _core
from ._types import Integer, Integers, Stream


class Ctx(_core.CtxHandle):
    """A context: operations that are ordered and completed apart from those of others.

    Calls on it number PEs as its team does. It is false once destroyed. A `with` block destroys
    it, and the garbage collector does not.
    """

    _team: Team

    def __bool__(self) -> bool:
        return self._handle != 0

    def __enter__(self) -> Ctx:
        return self

    def __exit__(self, *exception: object) -> None:
        self.destroy()

    @staticmethod
    def create(options: int = 0, team: Team | None = None) -> Ctx:
        """Make a context on `team`, by default the world. `options` is an OR of CTX flags."""
        ctx = _context(_core.ctx_create("Ctx.create", team, options), team or TEAM_WORLD)
        _contexts.add(ctx)
        return ctx

    def destroy(self) -> None:
        """Quiet the context and destroy it. This does nothing the second time."""
        if self:
            _core.ctx_destroy("Ctx.destroy", self)
            _contexts.remove(self)

    def get_team(self) -> Team:
        """Return the context's team, or TEAM_INVALID if the context is invalid."""
        return self._team if self else TEAM_INVALID

    def fence(self) -> None:
        """Order this context's earlier updates of each PE before its later ones."""
        _core.fence("Ctx.fence", self)

    def quiet(self) -> None:
        """Complete this context's earlier operations."""
        _core.quiet("Ctx.quiet", self)


class Team(_core.TeamHandle):
    """An ordered set of PEs. It is false on a PE that is not a member, and once destroyed.

    A `with` block destroys it, unless an exception ends the block: the other members may be
    elsewhere then. The garbage collector does not destroy it.
    """

    def __bool__(self) -> bool:
        return self._handle != 0

    def __enter__(self) -> Team:
        return self

    def __exit__(self, kind: object, *rest: object) -> None:
        if kind is None:
            self.destroy()

    @property
    def handle(self) -> int:
        """The team's `shmem_team_t`, which is what a kernel takes."""
        return self._handle

    @staticmethod
    def create(pes: Integers, tag: Integer = 0) -> Team:
        """Make a team of these PEs of the job, in this order. Only they call, with the same list.

        `tag` tells apart teams of one list that several threads are making at once.
        """
        call = "Team.create"
        members = [_core.translate_pe(call, None, pe, None) for pe in pes]
        if len(set(members)) != len(members):
            _core.fail(call, ValueError, "pes has a PE twice; name each member once")
        if _core.my_pe(call, None) not in members:
            _core.fail(call, ValueError, "this PE is not in pes; call this only on the members")
        return _new_team(_core.team_create(call, members, tag))

    def split_strided(self, start: Integer = 0, stride: Integer = 1,
                      size: Integer | None = None) -> Team:
        """Make a team of the members start, start + stride, ..., by default as many as there are.

        Collective. The other members get TEAM_INVALID.
        """
        return _new_team(_core.split_strided("Team.split_strided", self, start, stride, size))

    def split_2d(self, xrange: Integer) -> tuple[Team, Team]:
        """Lay the team out in rows of `xrange`, and return this PE's row and column. Collective."""
        row, column = _core.split_2d("Team.split_2d", self, xrange)
        return _new_team(row), _new_team(column)

    def destroy(self) -> None:
        """Destroy the team and its contexts. Collective. This does nothing for an invalid team."""
        if not self:
            return
        if self not in _teams:
            _core.fail("Team.destroy", ValueError,
                       "a predefined team cannot be destroyed; leave it to finalize")
        for ctx in _contexts.copy():
            if ctx._team is self:
                ctx.destroy()
        _core.team_destroy("Team.destroy", self)
        _teams.remove(self)

    def my_pe(self) -> int:
        """Return this PE's number in the team, or -1 if the team is invalid."""
        return _core.my_pe("Team.my_pe", self) if self else -1

    def n_pes(self) -> int:
        """Return the team's size, or -1 if the team is invalid."""
        return _core.n_pes("Team.n_pes", self) if self else -1

    def translate_pe(self, pe: Integer | None = None, team: Team | None = None) -> int:
        """Return the number in `team` of this team's `pe`, or -1 if it is no member of `team`.

        The defaults are the caller and the world.
        """
        if not self or (team is not None and not team):
            return -1
        return _core.translate_pe("Team.translate_pe", self, self.my_pe() if pe is None else pe,
                                  team)

    def create_ctx(self, options: int = 0) -> Ctx:
        """Make a context on the team."""
        return Ctx.create(options, self)

    def sync(self, stream: Stream | None = None) -> None:
        """Wait for all members, with no quiet."""
        _core.sync("Team.sync", self, stream)

    def barrier(self, stream: Stream | None = None) -> None:
        """Quiet, and then wait for all members."""
        _core.barrier("Team.barrier", self, stream)


def _team(handle: int) -> Team:
    team = Team()
    team._handle = handle
    return team


def _new_team(handle: int) -> Team:
    if not handle:
        return TEAM_INVALID
    team = _team(handle)
    _teams.add(team)
    return team


def _context(handle: int, team: Team) -> Ctx:
    ctx = Ctx()
    ctx._handle, ctx._team = handle, team
    return ctx


def invalidate_all() -> None:
    """Destroy the contexts, and leave the teams to the library's finalize."""
    for ctx in _contexts.copy():
        ctx.destroy()
    while _teams:
        _teams.pop()._handle = 0


_teams: set[Team] = set()
_contexts: set[Ctx] = set()

TEAM_INVALID = _team(0)
TEAM_WORLD = _team(_core.TEAM_WORLD)
TEAM_SHARED = _team(_core.TEAM_SHARED)
CTX_INVALID = _context(0, TEAM_INVALID)
CTX_DEFAULT = _context(_core.CTX_DEFAULT, TEAM_WORLD)
