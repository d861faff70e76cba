"""A child process that cannot outlive this one, even after SIGKILL."""

import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final, NamedTuple

from cardhall_server.launch import CannotStart

# A shell starts the child, and waits for the shell's own input to close, which the kernel does
# however this process ends. The shell then stops the child. It also removes the scratch folder,
# unless it was sent a line, which means that another child will need the folder.
_WATCHDOG: Final = (
    '"$@" & exec >&- 2>&-; read keep; kill $!; kill -CONT $!; wait $!; status=$?; '
    '[ "$keep" ] || rm -rf "$0"; exit $status'
)


class Ending(NamedTuple):
    how: str
    was_ready: bool


@contextmanager
def child_process(
    command: Sequence[str],
    scratch: Path,
    *,
    is_ready: Callable[[str], bool],
    on_end: Callable[[Ending], bool],
    pass_fds: Sequence[int] = (),
) -> Iterator[str]:
    """Runs `command`, and gives the line of its output that shows it to be ready.

    If the child then ends unasked, another thread calls `on_end`, which says whether to start it
    again. The folder `scratch` is removed once the last child has gone.
    """
    child = _Child(command, scratch, pass_fds)
    stopping, changing = threading.Event(), threading.Lock()

    def watch() -> None:
        nonlocal child
        was_ready = True
        while True:
            ending = Ending(child.wait(), was_ready)
            while True:
                if stopping.is_set() or not on_end(ending):
                    return
                try:
                    with changing:
                        if stopping.is_set():
                            return
                        child = _Child(command, scratch, pass_fds)
                    break
                except OSError as error:
                    ending = Ending(f"could not be run: {error.strerror}", was_ready=False)
            was_ready = child.read_until(is_ready) is not None

    try:
        line = child.read_until(is_ready)
        if line is None:
            raise CannotStart(f"{Path(command[0]).name} did not start: it {child.wait()}")
        threading.Thread(target=watch, daemon=True).start()
        yield line
    finally:
        with changing:
            stopping.set()
        child.stop()
        shutil.rmtree(scratch, ignore_errors=True)


class _Child:
    def __init__(self, command: Sequence[str], scratch: Path, pass_fds: Sequence[int]) -> None:
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, scratch, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            pass_fds=pass_fds,
            umask=0o077,  # What the child writes may hold hidden cards.
            process_group=0,  # The child must not get Ctrl-C before this process has drained.
        )
        assert self._shell.stdin
        assert self._shell.stdout
        self._input, self._output = self._shell.stdin, self._shell.stdout
        self._last_lines: deque[str] = deque(maxlen=2)

    def read_until(self, wanted: Callable[[str], bool]) -> str | None:
        """Returns the next line of output that is wanted, or None if the child ends first."""
        for line in map(str.strip, self._output):
            if wanted(line):
                self._last_lines.clear()
                return line
            if line:
                self._last_lines.append(line)
        return None

    def wait(self) -> str:
        """Waits for the child to end, keeps its folder, and says how it ended."""
        with self._output:
            self.read_until(lambda _: False)
        with suppress(ValueError):  # `stop` has already closed the input.
            self._input.write("keep\n")
        status = self.stop()
        if not 0 <= status <= 128:
            return f"was killed by signal {abs(status) % 128}"
        return f"exited with status {status}: {' '.join(self._last_lines) or 'it said nothing'}"

    def stop(self) -> int:
        with suppress(BrokenPipeError):  # The shell was killed too.
            self._input.close()
        return self._shell.wait()
