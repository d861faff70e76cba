"""Someone who runs `cardhall`, through pipes or at a terminal."""

import os
import re
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack, contextmanager, suppress

import pexpect
import psutil
import pyte
from click.testing import CliRunner

from cardhall_cli import main
from tests.harness.pty import at_terminal
from tests.harness.wait import until

COMMAND = [sys.executable, "-m", "cardhall_cli"]
REMATCH = "Type `rematch`"
ANSWERED = re.compile(r"^(You (?!were|are)|Refused|No answer)", re.MULTILINE)


class User:
    def __init__(self, home, cleanup):
        self.home = home
        self._cleanup = cleanup
        self._mark = uuid.uuid4().hex
        unset = ("CARDHALL_", "XDG_", "NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES", "TTY_")
        self.env = {name: v for name, v in os.environ.items() if not name.startswith(unset)}
        self.env |= {"HOME": str(home), "TERM": "xterm-256color", "PYTHONUTF8": "1"}
        self.env["STARTED_BY_TEST"] = self._mark

    def run(self, *words, typed="", **env):
        return subprocess.run(
            [*COMMAND, *words],
            input=typed,
            env=self.env | env,
            capture_output=True,
            text=True,
            timeout=90,
        )

    def call(self, *words, typed="", **env):
        """Like `run`, but within this process, which spares starting Python and its imports."""
        env = dict.fromkeys(os.environ) | self.env | env
        with _as_standard_input(typed):
            done = CliRunner().invoke(main, words, env=env, catch_exceptions=False)
        return subprocess.CompletedProcess(words, done.exit_code, done.stdout, done.stderr)

    def open(self, *words, **env):
        terminal = Terminal([*COMMAND, *words], self.env | env)
        self._cleanup.callback(terminal.close)
        return terminal

    @property
    def seat_files(self):
        return list(self.home.rglob("seats/*"))

    @property
    def processes(self):
        """Whatever still runs of all that this user started."""
        found = psutil.process_iter(["environ"])
        return [p for p in found if (p.info["environ"] or {}).get("STARTED_BY_TEST") == self._mark]


@contextmanager
def _as_standard_input(typed):
    """The table reads file descriptor 0 itself, so replacing `sys.stdin` would not do."""
    earlier = os.dup(0)
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(typed.encode())
        file.seek(0)
        os.dup2(file.fileno(), 0)
    try:
        yield
    finally:
        os.dup2(earlier, 0)
        os.close(earlier)


class _Screen(pyte.Screen):
    """Keeps the lines that scroll away."""

    def __init__(self):
        super().__init__(80, 24)
        self.scrolled = []

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrolled.append(self.row(0))
        super().index()

    def row(self, number):
        return "".join(self.buffer[number][x].data for x in range(self.columns)).rstrip()


class Terminal:
    def __init__(self, command, env):
        self.raw = ""
        self.screen = _Screen()
        self._stream = pyte.Stream(self.screen)
        self._open = ExitStack()
        self._process, self._child = self._open.enter_context(
            at_terminal(command, env=env, encoding="utf-8")
        )

    def close(self):
        self._open.close()

    @property
    def text(self):
        """All that has been shown and not erased."""
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            while chunk := self._child.read_nonblocking(65536, timeout=0):
                self.raw += chunk
                self._stream.feed(chunk)
        rows = map(self.screen.row, range(self.screen.lines))
        return "\n".join([*self.screen.scrolled, *rows]).rstrip()

    def press(self, keys):
        self._child.send(keys)

    def type(self, line):
        self.press(line + "\r")

    def shows(self, pattern):
        return self._until(lambda: re.search(pattern, self.text), pattern)

    def command(self, start):
        """The arguments of a command that was offered for copying."""
        self.shows(r"--server")
        unstyled = lambda: re.sub(r"\x1b\[[0-9;]*m", "", self.text and self.raw)  # noqa: E731
        return self._until(lambda: re.search(f"cardhall ({start}.*)\r", unstyled()), start)[
            1
        ].split()

    def exits(self):
        self._until(lambda: self._ended, "the exit")
        assert "Traceback" not in self.text, self.text
        return self._process.returncode

    def move(self):
        """Types an example from the next question. False if the game ends instead."""
        question = r"(`keep`|`[^`\n]+`(?=\.))[^\n]*\n>$"
        asked = self._until(
            lambda: REMATCH in self.text or re.search(question, self.text), "a question"
        )
        if asked is True:
            return False
        answers = len(ANSWERED.findall(self.text))
        self.type(asked[1].strip("`"))
        self._until(lambda: len(ANSWERED.findall(self.text)) > answers, "an answer")
        return True

    def play_out(self):
        while self.move():
            pass
        self.decline_rematch()

    def decline_rematch(self):
        self.shows(REMATCH)
        self.type("")
        assert self.exits() == 0, self.text

    @property
    def _ended(self):
        return self.text is not None and self._process.poll() is not None

    def _until(self, condition, what):
        try:
            return until(condition, what=what, timeout=60)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.text[-3000:]}") from None
