"""How often a worker polls, on a clock that the test moves."""

import asyncio
from types import SimpleNamespace

import pytest

from cardhall_server.store import polling


@pytest.mark.parametrize(
    ("can_wait", "late", "apart"),
    [(True, 0, 0.2), (True, 0.05, 0.5), (True, 3, 7), (False, 0.05, 0.25)],
)
async def test_only_work_that_can_wait_gives_way_on_a_busy_worker(
    monkeypatch, can_wait, late, apart
):
    now, polled = 0, asyncio.Queue()

    async def sleep(seconds):
        nonlocal now
        for _ in range(3):
            await asyncio.sleep(0)
        now += seconds + late

    monkeypatch.setattr(polling, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(polling, "monotonic", lambda: now)
    monkeypatch.setattr(polling, "uniform", lambda low, high: 1)
    poll = polling.poll(lambda _: polled.put(now), lambda: [0], 0.2, can_wait=can_wait)
    running = asyncio.create_task(poll)
    first, second = await polled.get(), await polled.get()
    running.cancel()
    assert second - first == pytest.approx(apart)
