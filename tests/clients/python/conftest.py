"""`connect` runs a test twice: on `Client`, and on `AsyncClient` behind a blocking front."""

import asyncio
import inspect

import pytest

import cardhall
from tests.clients.python.scripted import ScriptedServer


class Awaited:
    """An asyncio client or player whose every call is run to its end."""

    def __init__(self, runner, inner):
        self._runner = runner
        self._inner = inner

    def __getattr__(self, name):
        value = getattr(self._inner, name)
        if not inspect.ismethod(value):
            return value
        return lambda *arguments, **options: self._finish(value(*arguments, **options))

    def __enter__(self):
        self._runner.run(self._inner.__aenter__())
        return self

    def __exit__(self, *_):
        self.close()

    def _finish(self, result):
        if inspect.iscoroutine(result):
            return self._runner.run(result)
        if inspect.isasyncgen(result):
            return self._iterate(result)
        return Awaited(self._runner, result)

    def _iterate(self, items):
        async def step():
            return await anext(items, None)

        while (item := self._runner.run(step())) is not None:
            yield item


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request, cleanup):
    if request.param == "blocking":
        return lambda address, **options: cleanup.enter_context(cardhall.Client(address, **options))
    runner = cleanup.enter_context(asyncio.Runner())
    return lambda address, **options: cleanup.enter_context(
        Awaited(runner, cardhall.AsyncClient(address, **options))
    )


@pytest.fixture
def client(connect, worker):
    """With the shared worker's API key."""
    return connect(worker.grpc, credential=worker.api_key)


@pytest.fixture
def scripted(cleanup):
    return cleanup.enter_context(ScriptedServer())
