"""Slots, and the order and estimates of the queue."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringside.runner.slots import Slot, plan_slots
from ringside.scheduling.run_queue import SHARED_IN_A_ROW, Rank, RunQueue


@given(st.dictionaries(st.integers(0, 63), st.integers(0, 15), min_size=1))
def test_slots_are_disjoint_pairs_that_share_no_core_if_that_can_be_helped(core_of_cpu):
    slots = plan_slots(core_of_cpu)
    cpus = [cpu for slot in slots for cpu in slot.cpus]
    cores = set(core_of_cpu.values())
    assert [slot.index for slot in slots] == list(range(max(1, len(cores) // 2)))
    assert {len(slot.cpus) for slot in slots} == {min(2, len(core_of_cpu))}
    assert len(set(cpus)) == len(cpus)
    if len(cores) > 1:
        assert len({core_of_cpu[cpu] for cpu in cpus}) == len(cpus)


def new_queue(count: int) -> RunQueue:
    return RunQueue([Slot(index, (index,)) for index in range(count)])


@given(st.integers(1, 4), st.lists(st.none() | st.integers(0, 20)))
def test_runs_start_in_order_on_slots_of_their_own_and_none_is_lost(slots, steps):
    """A step adds a run (None), or ends the live run with that index."""
    queue, waiting, running = new_queue(slots), [], {}
    for number, step in enumerate(steps):
        live = [*running, *waiting]
        if step is None:
            queue.add(str(number), 1)
            waiting.append(str(number))
        elif live:
            ended = live[step % len(live)]
            queue.remove(ended)
            running.pop(ended) if ended in running else waiting.remove(ended)
        while started := queue.start_next(0):
            assert started[0] == waiting.pop(0)
            running[started[0]] = started[1]
        assert len(set(running.values())) == len(running)
        assert not waiting or len(running) == slots
        positions = [(run_id, place.position) for run_id, place in queue.places(0).items()]
        assert positions == [(run_id, index + 1) for index, run_id in enumerate(waiting)]


@given(st.integers(1, 4), st.lists(st.integers(1, 60), min_size=1, max_size=20))
def test_if_every_run_takes_its_estimate_each_starts_when_it_was_told(slots, lengths_s):
    queue = new_queue(slots)
    for number, length_s in enumerate(lengths_s):
        queue.add(str(number), length_s)
    promised, due, now_s = queue.places(0), {}, 0
    while queue.waiting:
        while started := queue.start_next(now_s):
            assert promised[started[0]].estimate_s == pytest.approx(now_s)
            due[started[0]] = now_s + lengths_s[int(started[0])]
        first = min(due, key=due.get)
        now_s = due.pop(first)
        queue.remove(first)


def test_the_wait_behind_a_run_shrinks_but_never_to_zero():
    queue = new_queue(1)
    queue.add("running", 10)
    queue.start_next(now_s=100)
    queue.add("waiting", 10)
    assert [queue.places(now_s)["waiting"].estimate_s for now_s in (104, 200)] == [6, 1]


def drain(queue: RunQueue) -> list[str]:
    order = []
    while started := queue.start_next(0):
        order.append(started[0])
        queue.remove(started[0])
    return order


def test_owners_take_turns():
    queue = new_queue(1)
    for run_id in ("a1", "a2", "a3", "b1", "c1", "c2"):
        queue.add(run_id, 1, owner=run_id[0])
    assert drain(queue) == ["a1", "b1", "c1", "a2", "c2", "a3"]


def test_turns_count_seconds_and_the_run_under_way_has_had_its_owners_turn():
    queue = new_queue(1)
    queue.add("a1", 257, "a")
    queue.start_next(0)
    for run_id, length_s in {"a2": 257, "a3": 257, "b1": 2, "b2": 2, "b3": 2}.items():
        queue.add(run_id, length_s, owner=run_id[0])
    queue.remove("a1", used_s=257)
    assert drain(queue) == ["b1", "b2", "b3", "a2", "a3"]


def test_an_endless_supply_of_newcomers_starves_nobody():
    queue, order = new_queue(1), []
    for run_id in ("long", "next"):
        queue.add(run_id, 100, "regular")
    for number in range(60):
        queue.add(str(number), 10)
        order.append(queue.start_next(0)[0])
        queue.remove(order[-1])
    # The newcomers get at least the 100 s that "long" took, and under five times that.
    assert 10 < order.index("next") < 50


def test_priority_goes_first_then_shared_runs_and_a_pause_holds_all_but_priority():
    queue = new_queue(1)
    for run_id in ("own", "shared", "demo"):
        queue.add(run_id, 1, rank=Rank(priority=run_id == "demo"))
    queue.rank("shared", Rank(shared=True))
    queue.paused = True
    assert [place.paused for place in queue.places(0).values()] == [False, True, True]
    assert drain(queue) == ["demo"]
    queue.paused = False
    assert drain(queue) == ["shared", "own"]


def test_an_endless_supply_of_shared_runs_starves_nobody():
    queue, order = new_queue(1), []
    for run_id in ("first", "second"):
        queue.add(run_id, 1)
    for number in range(2 * SHARED_IN_A_ROW + 2):
        queue.add(str(number), 1)
        queue.rank(str(number), Rank(shared=True))
        order.append(queue.start_next(0)[0])
        queue.remove(order[-1])
    assert (order[SHARED_IN_A_ROW], order[-1]) == ("first", "second")


KINDS = st.sampled_from([Rank(), Rank(shared=True)] * 2 + [Rank(priority=True), Rank(moved=1)])


@given(
    st.lists(st.none() | st.tuples(st.sampled_from("abc"), KINDS, st.integers(1, 99)), max_size=40)
)
def test_whatever_came_before_runs_start_in_the_order_announced(steps):
    """A step adds a run of some owner, kind and length, or lets one run (None)."""
    queue, waiting = new_queue(1), set()
    for number, step in enumerate(steps):
        if step:
            queue.add(str(number), step[2], step[0])
            queue.rank(str(number), step[1])
            waiting.add(str(number))
        elif started := queue.start_next(0):
            queue.remove(started[0])
            waiting.remove(started[0])
    announced = list(queue.places(0))
    assert sorted(announced) == sorted(waiting)
    assert drain(queue) == announced
