"""A person in a seat: the game comes in over a stream while they type."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from rich.columns import Columns
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from cardhall import (
    AsyncClient,
    Event,
    FailedPrecondition,
    Game,
    GameOver,
    InvalidRequest,
    OutcomeUnknown,
    ResourceExhausted,
    Status,
    VersionConflict,
)

from . import scene
from .prompt import PROMPT, Prompt, open_desk
from .renderer import NotUnderstood
from .text import printable
from .watching import follow

_COMMANDS = (
    ("moves", "list every move that you may make now"),
    ("rules", "read the rules"),
    ("resign", "give up the game, or your seat if it has not begun"),
    ("quit", "close this terminal's table; Ctrl-C and Ctrl-D do the same"),
)
_HELP = ("help", "h", "?")
_QUIT = ("quit", "q", "exit")
_RESIGN = ("resign", "leave")
_RECAP = 5
"""How many past events a player is told on sitting down."""
_PATIENCE = 30.0
"""Seconds that a move may take: enough for a worker to restart."""


async def play(client: AsyncClient, game: Game, console: Console) -> tuple[Game, bool]:
    """Plays the client's seat. Returns the game as it was left, and whether the seat is done."""
    advice = f"You are in seat {game.viewer_seat}. Type `help` for the moves, or `rules`."
    console.print(scene.with_examples(advice))
    async with open_desk(console) as prompt:
        sitting = _Sitting(client, game, prompt)
        await sitting.run()
    game, resigned = sitting.game, sitting.resigns and not sitting.is_out
    if resigned:
        try:
            answer = await client.resign(game.game_id, timeout=_PATIENCE)
        except GameOver:
            game = await client.get_game(game.game_id)
        else:
            game = answer.game
            console.print("You resigned." if answer.event.HasField("resigned") else "You left.")
    finished = game.status == Status.STATUS_FINISHED
    if finished:
        console.print(scene.draw(game, sitting.latest))
    return game, finished or resigned or sitting.is_out


class _Sitting:
    def __init__(self, client: AsyncClient, game: Game, prompt: Prompt) -> None:
        self.game = game
        self.latest: Event | None = None
        self.resigns = False
        self._client = client
        self._prompt = prompt
        self._seat = game.viewer_seat
        self._dialect = scene.renderer(game)
        self._news = asyncio.Condition()
        self._heard = False
        self._unheard_version = 0
        """The version of our own move, until the stream has told it."""

    @property
    def is_out(self) -> bool:
        return self.game.seats[self._seat - 1].resigned

    async def run(self) -> None:
        """Until the game ends or the player has had enough."""
        jobs = self._listen(), self._converse(), self._prompt.interrupted.wait()
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            return  # Ctrl-C, which means `quit`.
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        done.pop().result()

    async def _listen(self) -> None:
        since = max(1, self.game.version - _RECAP)
        async for update in follow(self._client, self.game.game_id, self._prompt.say, since):
            self.game = update.game
            if update.events or not self._heard:
                self.latest = update.events[-1] if update.events else None
                self._prompt.say(*(scene.narrate(self.game, event) for event in update.events))
                self._prompt.show(lambda: scene.draw(self.game, self.latest), self._choices())
            if update.history_lost:
                self._unheard_version = 0
            self._heard = True
            async with self._news:
                self._news.notify_all()

    async def _converse(self) -> None:
        await self._until(lambda: self._heard)
        while True:
            # A failover may undo our move before the stream tells of it, and then it never will.
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE):
                    await self._until(lambda: self.game.version >= self._unheard_version)
            self._unheard_version = 0
            read = await self._prompt.read()
            line = "quit" if read is None else read.strip().lower()
            if line in _QUIT or line in _RESIGN:
                self.resigns = line in _RESIGN
                return
            if line:
                await self._answer(line)

    async def _answer(self, line: str) -> None:
        if self._prompt.takes_turns and line not in (*_HELP, "rules"):
            await self._until(lambda: bool(self.game.legal_moves))
        self._prompt.say(Text(PROMPT + printable(line), "dim"))
        if line in _HELP:
            self._prompt.say(self._help())
        elif line == "rules":
            self._prompt.say(self._dialect.rules)
        elif line == "moves":
            self._prompt.say(Columns(self._choices() or ["It is not your move."], padding=(0, 2)))
        else:
            await self._move(line)

    async def _move(self, line: str) -> None:
        game = self.game
        try:
            move = self._dialect.read(line, game)
            made = await self._client.submit_move(game, move, timeout=_PATIENCE)
        except NotUnderstood as advice:
            self._prompt.say(scene.with_examples(str(advice)))
        except InvalidRequest as refusal:
            self._refuse(refusal.message.removeprefix(f"{refusal.field}: "))
        except (FailedPrecondition, ResourceExhausted) as refusal:
            self._refuse(refusal.message)
        except VersionConflict:
            self._refuse("the table changed before your move arrived; look again")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._until(lambda: self.game is not game), 2)
        except OutcomeUnknown:
            self._prompt.say(
                Text("No answer. If your move does not show, type it again.", "yellow")
            )
        else:
            self._unheard_version = made.event.version

    def _refuse(self, reason: str) -> None:
        self._prompt.say(Text.assemble(("Refused: ", "bold red"), printable(reason), "."))

    def _choices(self) -> list[str]:
        return [self._dialect.spell(move) for move in self.game.legal_moves]

    def _help(self) -> RenderableType:
        table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
        for line, meaning in (*self._dialect.examples, *_COMMANDS):
            table.add_row(Text(line, "cyan"), meaning)
        return table

    async def _until(self, condition: Callable[[], bool]) -> None:
        async with self._news:
            await self._news.wait_for(condition)
