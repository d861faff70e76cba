"""A child process that cannot outlive this one, even after SIGKILL."""

import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from cardhall_server.launch import CannotStart

# The shell waits for its input to close, which the kernel does however this process ends.
_LEASH: Final = '"$@" & exec >&- 2>&-; read _; kill $!; wait $!; rm -rf "$0"'


@contextmanager
def leashed(
    command: Sequence[str],
    scratch: Path,
    *,
    is_ready: Callable[[str], bool],
    env: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
) -> Iterator[list[str]]:
    """Runs `command`, and gives its output up to the line that shows it to be ready.

    The folder `scratch` is removed once the child has gone.
    """
    with subprocess.Popen(
        ["/bin/sh", "-c", _LEASH, scratch, *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env=env,
        pass_fds=pass_fds,
        process_group=0,  # Ctrl-C is for us: the child must last until we have drained.
    ) as shell:
        assert shell.stdin
        assert shell.stdout
        try:
            said = []
            for line in shell.stdout:
                said.append(line.strip())
                if is_ready(line):
                    break
            else:
                name = Path(command[0]).name
                raise CannotStart(f"{name} did not start: {' '.join(said[-2:])}")
            threading.Thread(target=_discard, args=[shell.stdout], daemon=True).start()
            yield said
        finally:
            shell.stdin.close()
            shell.wait()


def _discard(lines: Iterator[str]) -> None:
    with suppress(ValueError):  # Closed under us.
        for _ in lines:
            pass
