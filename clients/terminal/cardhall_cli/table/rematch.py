"""The question at the end of a game."""

import asyncio
from contextlib import suppress

from rich.text import Text

from cardhall import AsyncClient, CardhallError, Game, Reason, Status

from . import scene
from .pieces import listed, named
from .prompt import QUIT, Prompt, race, read_words

_POLL = 2.0
_SCRIPT_PATIENCE = 0.2
"""How long a pipe gets for its next line. One that is left open must not hold up the exit."""


def is_possible(game: Game) -> bool:
    if game.status != Status.STATUS_FINISHED or game.outcome.reason == Reason.REASON_CANCELLED:
        return False
    return game.allow_rematch and scene.started(game)


async def is_wanted(client: AsyncClient, game: Game, prompt: Prompt) -> bool:
    if prompt.takes_turns:
        with suppress(TimeoutError):
            return await asyncio.wait_for(read_words(prompt), _SCRIPT_PATIENCE) == "rematch"
        return False
    question = scene.with_examples("Type `rematch` to play again, or press Enter to go.")
    prompt.show(lambda: question, ["rematch"])
    return bool(await race(prompt, _answer(prompt), _tell_of_offer(client, game, prompt)))


async def _answer(prompt: Prompt) -> bool:
    """Waits for a yes or a no. Any other line is skipped, as it may be a late move or a slip."""
    while True:
        line = await read_words(prompt)
        if line in ("rematch", "", *QUIT):
            return line == "rematch"


async def _tell_of_offer(client: AsyncClient, game: Game, prompt: Prompt) -> None:
    """Reports another player's offer. It never returns, so the question stays open."""
    while sum(not seat.bot for seat in game.seats) > 1:
        with suppress(CardhallError):
            offer = await client.get_rematch(game.game_id)
            seats = offer.seats if offer and offer.status == Status.STATUS_WAITING else []
            if keen := [named(s.seat, s.name) for s in seats if not (s.bot or s.reserved)]:
                prompt.say(Text.assemble(listed(keen), " asked for a rematch."))
                break
        await asyncio.sleep(_POLL)
    await asyncio.Event().wait()
