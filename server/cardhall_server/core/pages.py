"""Reading many games."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Final

from cardhall_server import errors
from cardhall_server.access.admission import Admission, Priority
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.games import GameStore
from cardhall_server.telemetry.failures import report

_STEP: Final = 16


class Pages:
    """Reads many games, a few at a time, so that a large page holds up no other call."""

    def __init__(self, store: GameStore, admission: Admission) -> None:
        self._store = store
        self._admission = admission

    async def read(self, game_ids: Sequence[str], take: Callable[[Snapshot], object]) -> list[str]:
        """Gives `take` the games that still exist, and returns the ids of those that only another
        release of Cardhall or of their package can read. A damaged game is passed over, so that it
        does not hold up the rest."""
        for_others = []

        async def load(game_id: str) -> Snapshot | None:
            try:
                return (await self._store.load(game_id)).snapshot
            except errors.Unreadable as refusal:
                report(game_id, refusal)
                if not isinstance(refusal, errors.GameDamaged):
                    for_others.append(game_id)
            return None

        for start in range(0, len(game_ids), _STEP):
            await self._admission.turn(Priority.BULK)
            for snapshot in await asyncio.gather(*map(load, game_ids[start : start + _STEP])):
                if snapshot is not None:
                    take(snapshot)
        return for_others
