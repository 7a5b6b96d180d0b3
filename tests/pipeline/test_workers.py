import weakref

from pipeline.runtime.workers import Workers


class Knot:
    def __init__(self):
        self.itself = self


def test_what_a_job_leaves_in_a_cycle_is_freed_before_the_next():
    def work(_):
        knot = Knot()
        # Enough objects for several collections, which would age the knot.
        knot.clutter = [[] for _ in range(50_000)]
        return weakref.ref(knot)

    assert [left() for _, left in Workers(1).map("", work, range(3))] == [None] * 3


def test_a_pool_is_never_larger_than_windows_allows(monkeypatch):
    monkeypatch.setattr("pipeline.runtime.workers.available_cores", lambda: 128)
    assert Workers().jobs == 61
