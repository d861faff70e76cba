"""Where a player reads and types: a live screen on a terminal, and plain lines otherwise."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from typing import Any, Protocol, TypeVar

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.data_structures import Point
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.widgets import TextArea
from rich.console import Console, RenderableType
from rich.text import Text

PROMPT = "> "
QUIT = ("quit", "q", "exit")

_T = TypeVar("_T")

Picture = Callable[[], RenderableType]
"""Draws the table as it stands when called."""


class Prompt(Protocol):
    takes_turns: bool
    """Lines come from a script, so a move must wait until one is due."""
    interrupted: asyncio.Event
    """Set when Ctrl-C comes as a key and not as a signal, so that it overtakes typed lines."""

    def say(self, *lines: RenderableType) -> None:
        """Adds to the record of the game."""

    def show(self, picture: Picture, choices: Sequence[str]) -> None:
        """Shows the table, and sets the lines that Tab completes."""

    async def read(self) -> str | None:
        """The next line, or None if there will be no more."""


async def race(prompt: Prompt, *jobs: Coroutine[Any, Any, _T]) -> _T | None:
    """Returns the result of the first job to end, or None after Ctrl-C. Cancels the other jobs."""
    tasks = [asyncio.create_task(job) for job in jobs]
    everything = [*tasks, asyncio.create_task(prompt.interrupted.wait())]
    try:
        done, _ = await asyncio.wait(everything, return_when=asyncio.FIRST_COMPLETED)
    except asyncio.CancelledError:
        prompt.interrupted.set()
        return None
    finally:
        for task in everything:
            task.cancel()
        await asyncio.gather(*everything, return_exceptions=True)
    return next((task.result() for task in tasks if task in done), None)


async def read_words(prompt: Prompt) -> str:
    """The next line, trimmed and in lower case. The end of the input reads as `quit`."""
    line = await prompt.read()
    return "quit" if line is None else line.strip().lower()


def open_screen(console: Console) -> AbstractAsyncContextManager[Prompt]:
    if sys.stdin.isatty() and sys.stdout.isatty() and not console.is_dumb_terminal:
        return _LiveScreen(console).running()
    return nullcontext(_PlainScreen(console))


class _LiveScreen:
    """The record scrolls away above the table, which changes in place above the prompt."""

    takes_turns = False

    def __init__(self, console: Console) -> None:
        self._console = console
        self.interrupted = asyncio.Event()
        self._picture: Picture = Text
        self._choices: Sequence[str] = ()
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self._height = 1
        entry = TextArea(
            prompt=PROMPT,
            multiline=False,
            completer=WordCompleter(lambda: list(self._choices), ignore_case=True, sentence=True),
            complete_while_typing=False,
            accept_handler=self._accept,
        )
        # With its cursor on the last line, a table too tall for the window loses its top.
        table = FormattedTextControl(
            self._render, get_cursor_position=lambda: Point(0, self._height - 1)
        )
        keys = KeyBindings()
        keys.add("c-c")(lambda _: self.interrupted.set())
        keys.add("c-d", filter=Condition(lambda: not entry.text))(
            lambda _: self._lines.put_nowait(None)
        )
        keys.add("c-z")(lambda event: event.app.suspend_to_background())
        self._app: Application[None] = Application(
            Layout(HSplit([Window(table, dont_extend_height=True, wrap_lines=True), entry])),
            key_bindings=keys,
            erase_when_done=True,
            refresh_interval=1,
        )
        if isinstance(self._app.output, Vt100_Output):
            self._app.output.enable_cpr = False  # Nothing here needs the cursor's position.

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Prompt]:
        started = asyncio.Event()
        run = asyncio.create_task(
            self._app.run_async(started.set, set_exception_handler=False, handle_sigint=False)
        )
        run.add_done_callback(lambda _: started.set())
        run.add_done_callback(lambda _: self._lines.put_nowait(None))
        await started.wait()
        try:
            yield self
        finally:
            if self._app.is_running and not self._app.is_done:
                self._app.exit()
            with suppress(EOFError):
                await run

    def say(self, *lines: RenderableType) -> None:
        if lines:
            self._app.renderer.erase()
            for line in lines:
                self._console.print(line)
            self._app.invalidate()

    def show(self, picture: Picture, choices: Sequence[str]) -> None:
        self._picture, self._choices = picture, choices
        self._app.invalidate()

    async def read(self) -> str | None:
        return await self._lines.get()

    def _accept(self, buffer: Buffer) -> bool:
        self._lines.put_nowait(buffer.text)
        return False

    def _render(self) -> ANSI:
        with self._console.capture() as capture:
            self._console.print(self._picture())
        drawn = capture.get().removesuffix("\n")
        self._height = drawn.count("\n") + 1
        return ANSI(drawn)


class _PlainScreen:
    """Prints the table at the start, and then whenever a move is due."""

    takes_turns = True

    def __init__(self, console: Console) -> None:
        self._console = console
        self.interrupted = asyncio.Event()
        self._shown = False
        self._line: Future[bytes] | None = None

    def say(self, *lines: RenderableType) -> None:
        for line in lines:
            self._console.print(line, soft_wrap=isinstance(line, Text))

    def show(self, picture: Picture, choices: Sequence[str]) -> None:
        if choices or not self._shown:
            self._console.print(picture())
        self._shown = True

    async def read(self) -> str | None:
        """A read that is cancelled leaves its line for the next read."""
        self._line = self._line or _read_line()
        line = await asyncio.wrap_future(self._line)
        self._line = None
        return line.decode(errors="replace") if line else None


def _read_line() -> Future[bytes]:
    """Reads unbuffered on a daemon thread, so a line that never comes cannot stall the exit."""
    read: Future[bytes] = Future()
    read.set_running_or_notify_cancel()

    def wait() -> None:
        line = b""
        with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as stdin:
            line = stdin.readline()
        read.set_result(line)

    threading.Thread(target=wait, daemon=True).start()
    return read
