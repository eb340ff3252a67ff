"""Turn bans and private roads, built into the graph so that searches need not know of them."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from facplan.arrays import Bools, Ints, grouped


@dataclass(frozen=True, eq=False)
class States:
    """A graph whose nodes are a road node together with what a driver there may do next.

    The first states are the nodes themselves, with no history: trips start there.

    Attributes
    ----------
    nodes
        How many road nodes there are.
    node
        The road node of each state.
    tail, head, lane
        Each arc's states, and the lane that it drives.
    private
        The streets that serve only to begin or end a trip.
    """

    nodes: int
    node: Ints
    tail: Ints
    head: Ints
    lane: Ints
    private: Bools | None = None


def expand_states(
    nodes: int,
    tail: Ints,
    head: Ints,
    is_open: Bools,
    private: Bools | None,
    bans: tuple[tuple[int, ...], ...],
) -> States:
    """Give the open lanes as arcs, splitting only the nodes that a restriction touches."""
    lane = np.flatnonzero(is_open)
    ends = np.column_stack([tail, head]).ravel().astype(np.int64)
    states = States(nodes, np.arange(nodes), ends[lane], ends[lane ^ 1], lane)
    if private is not None and private.any():
        states = _close_short_cuts(states, private[lane // 2])
    return replace(_ban_turns(states, bans) if bans else states, private=private)


def _close_short_cuts(states: States, private: Bools) -> States:
    """Turning off a public street leads into a copy of the private roads with no way back."""
    public = np.zeros(states.nodes, bool)
    public[states.tail[~private]] = public[states.head[~private]] = True
    copied = np.union1d(states.tail[private], states.head[private])
    copy = np.zeros(states.nodes, np.int64)
    copy[copied] = states.nodes + np.arange(len(copied))
    head = np.where(private & public[states.tail], copy[states.head], states.head)
    return States(
        states.nodes,
        np.concatenate([states.node, copied]),
        np.concatenate([states.tail, copy[states.tail[private]]]),
        np.concatenate([head, copy[states.head[private]]]),
        np.concatenate([states.lane, states.lane[private]]),
    )


def _ban_turns(states: States, bans: tuple[tuple[int, ...], ...]) -> States:
    """Add a state for each beginning of a banned sequence, and omit the arc that completes it."""
    banned = set(bans)
    begun = {ban[:length] for ban in bans for length in range(1, len(ban))}
    start, order = grouped(states.tail, len(states.node))
    pending: list[tuple[int, tuple[int, ...]]] = []
    number: dict[tuple[int, tuple[int, ...]], int] = defaultdict(
        lambda: len(states.node) + len(number)
    )

    def arrive(state: int, driven: tuple[int, ...]) -> int | None:
        endings = [driven[skip:] for skip in range(len(driven))]
        if not banned.isdisjoint(endings):
            return None
        history = next((ending for ending in endings if ending in begun), None)
        if history is None:
            return state
        if (state, history) not in number:
            pending.append((state, history))
        return number[state, history]

    head = states.head.copy()
    for arc in np.flatnonzero(np.isin(states.lane, [ban[0] for ban in bans])):
        begun_there = arrive(int(head[arc]), (int(states.lane[arc]),))
        assert begun_there is not None, "a ban has at least two lanes"
        head[arc] = begun_there
    added = []
    while pending:
        state, history = pending.pop()
        for arc in order[start[state] : start[state + 1]]:
            lane = int(states.lane[arc])
            if (to := arrive(int(states.head[arc]), (*history, lane))) is not None:
                added.append((number[state, history], to, lane))
    tails, heads, lanes = np.array(added, np.int64).reshape(-1, 3).T
    return States(
        states.nodes,
        np.concatenate([states.node, states.node[[state for state, _ in number]]]),
        np.concatenate([states.tail, tails]),
        np.concatenate([head, heads]),
        np.concatenate([states.lane, lanes]),
    )
