"""A command at a pseudo-terminal."""

import os
import subprocess
import termios
from contextlib import contextmanager

from pexpect.fdpexpect import fdspawn


@contextmanager
def at_terminal(command, *, env=None, size=(24, 80), **options):
    """Gives the process and its terminal; `options` are pexpect's.

    pexpect.spawn forks, which can hang a process that has used gRPC; Popen does not. The shell
    opens the terminal in its new session, so that Ctrl-C reaches the command.
    """
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, size)
    attached = ["/bin/sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(theirs), *command]
    with subprocess.Popen(attached, env=env, stdin=theirs, start_new_session=True) as process:
        os.close(theirs)
        try:
            yield process, fdspawn(ours, **options)
        finally:
            os.close(ours)
            process.kill()
