"""The simulation behind the capacity figures, against cases that arithmetic settles."""

import pytest

from bench.capacity import CLICKS_WITHIN_S, waits_s


def test_with_a_slot_each_nobody_waits_for_more_than_their_own_run():
    assert waits_s(50, 50, [10], share=False) == pytest.approx([10] * 50)


def test_a_full_queue_drains_at_the_rate_of_its_slots():
    waits = waits_s(400, 4, [10], share=False)
    assert len(waits) == 400
    assert waits[-1] == pytest.approx(400 * 10 / 4 - CLICKS_WITHIN_S, abs=2)


def test_students_who_share_wait_for_each_preset_once_at_most():
    waits = waits_s(2000, 1, [10, 20], share=True)
    assert (len(waits), 25 < waits[-1] <= 30) == (2000, True)
