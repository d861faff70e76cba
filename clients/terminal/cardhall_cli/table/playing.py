"""A person in a seat: the game comes in over a stream while they type."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from rich.console import Console, RenderableType
from rich.text import Text

from cardhall import (
    AsyncClient,
    Event,
    FailedPrecondition,
    Game,
    InvalidRequest,
    OutcomeUnknown,
    PermissionDenied,
    ResourceExhausted,
    ServerError,
    Status,
    VersionConflict,
)

from . import leaving, rematch, scene, typed
from .prompt import PROMPT, QUIT, Prompt, open_screen, race, read_words
from .renderer import NotUnderstood
from .text import printable
from .watching import clock_offset, follow

_RECAP = 5
"""How many past events a player is told on sitting down."""
_PATIENCE = 30.0
"""Seconds that a move may take: enough for a worker to restart."""


class Ending(NamedTuple):
    game: Game
    done: bool
    """The game is over for this player, so the seat need not be kept."""
    again: bool = False
    """The player wants a rematch."""


async def play(
    client: AsyncClient, game: Game, console: Console, host: AsyncClient | None = None
) -> Ending:
    """Plays the client's seat. With `host`, the player also runs the table until it starts."""
    await scene.learn(client, game)
    advice = f"You are in seat {game.viewer_seat}. Type `help` for the moves, or `rules`."
    console.print(scene.with_examples(advice))
    async with open_screen(console) as prompt:
        sitting = _Sitting(typed.Seat(client, host, _PATIENCE), game, prompt)
        gone = await sitting.run()
        game = sitting.game
        finished = game.status == Status.STATUS_FINISHED
        if finished:
            prompt.say(scene.draw(game, sitting.latest))
        again = rematch.is_possible(game) and (
            sitting.again or await rematch.is_wanted(client, game, prompt)
        )
    return Ending(game, finished or gone or sitting.is_out, again)


class _Sitting:
    def __init__(self, seat: typed.Seat, game: Game, prompt: Prompt) -> None:
        self.game = game
        self.latest: Event | None = None
        self.again = False
        self._seat = seat
        self._prompt = prompt
        self._came_early = not scene.started(game)
        self._news = asyncio.Condition()
        self._heard = False
        self._offset = 0.0
        self._told_version = max(1, game.version - _RECAP)
        self._unheard_version = 0
        """The version of the player's last move, until the stream has delivered that move."""

    @property
    def _number(self) -> int:
        """The player's seat. It can move when open seats are dropped."""
        return self.game.viewer_seat

    @property
    def is_out(self) -> bool:
        return self.game.seats[self._number - 1].resigned

    async def run(self) -> bool:
        """Plays until the game ends or the player quits. Returns whether the seat was given up."""
        # The stream is closed first, because leaving would end it with an error.
        while seen := await race(self._prompt, self._listen(), self._converse()):
            gone = await race(self._prompt, self._give_up(seen))
            if gone is not False or self.game.status == Status.STATUS_FINISHED:
                return bool(gone)
            self._advise_of_start()
        return False

    async def _give_up(self, seen: Game) -> bool:
        how = leaving.resign if scene.started(seen) else leaving.leave
        self.game, gone = await how(self._seat.client, seen, _PATIENCE)
        if gone:
            self._prompt.say(Text("You resigned." if scene.started(seen) else "You left."))
        return gone

    async def _listen(self) -> None:
        client, say = self._seat.client, self._prompt.say
        async for update in follow(client, self.game.game_id, say, self._told_version):
            self.game, self._offset = update.game, clock_offset(update)
            if update.events:
                self.latest, self._told_version = update.events[-1], update.events[-1].version
            if update.events or not self._heard:
                say(*(scene.narrate(self.game, event) for event in update.events))
                self._prompt.show(self._picture, typed.choices(self.game))
            if update.history_lost:
                self._unheard_version = 0
            self._heard = True
            async with self._news:
                self._news.notify_all()

    def _picture(self) -> RenderableType:
        return scene.draw(self.game, self.latest, self._offset)

    async def _converse(self) -> Game | None:
        """Returns the game as it stood when the player chose to give up the seat, if they did."""
        await self._until(lambda: self._heard)
        while True:
            # If a failover undoes the player's move, the stream never delivers that move.
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE):
                    await self._until(lambda: self.game.version >= self._unheard_version)
            self._unheard_version = 0
            line = await read_words(self._prompt)
            if line in QUIT or (line in ("resign", "leave") and self.is_out):
                return None
            if line in ("resign", "leave"):
                seen = self.game
                if await self._means_to_go(line):
                    return seen
            elif line == "rematch" and self._prompt.takes_turns:
                self.again = True
                await self._until(self._must_move)  # Unless the game ends first.
                self.again = False
                await self._answer(line)
            elif line:
                await self._answer(line)

    def _must_move(self) -> bool:
        return bool(self.game.legal_moves) and not self.game.seats[self._number - 1].autoplay

    async def _means_to_go(self, line: str) -> bool:
        if not scene.started(self.game):
            return True
        if line == "leave" and self._came_early:
            self._advise_of_start()
            return False
        if self._prompt.takes_turns:
            return True
        self._prompt.say(scene.with_examples("Resign this game? Type `yes`, or Enter to play on."))
        if not (confirmed := await read_words(self._prompt) in ("yes", "y")):
            self._prompt.say(Text("Still playing."))
        return confirmed

    def _advise_of_start(self) -> None:
        advice = "The game has started, so your seat is still yours. To give up, type `resign`."
        self._prompt.say(scene.with_examples(advice))

    async def _answer(self, line: str) -> None:
        if self._prompt.takes_turns and typed.needs_turn(line):
            await self._until(lambda: bool(self.game.legal_moves))
        self._prompt.say(Text(PROMPT + printable(line), "dim"))
        game = self.game
        try:
            answer = await typed.carry_out(line, self._seat, game)
        except NotUnderstood as advice:
            self._prompt.say(scene.with_examples(str(advice)))
        except InvalidRequest as refusal:
            self._refuse(refusal.message.removeprefix(f"{refusal.field}: "))
        except (FailedPrecondition, PermissionDenied, ResourceExhausted, ServerError) as refusal:
            self._refuse(refusal.message)
        except VersionConflict:
            self._refuse("the table changed before your move arrived; look again")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._until(lambda: self.game is not game), 2)
        except OutcomeUnknown:
            self._prompt.say(Text("No answer. If nothing changes, type it again.", "yellow"))
        else:
            if isinstance(answer, Event):
                self._unheard_version = answer.version
            else:
                self._prompt.say(answer)

    def _refuse(self, reason: str) -> None:
        self._prompt.say(Text.assemble(("Refused: ", "bold red"), printable(reason), "."))

    async def _until(self, condition: Callable[[], bool]) -> None:
        async with self._news:
            await self._news.wait_for(condition)
