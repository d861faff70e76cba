"""A child process that a test can kill, freeze and start again."""

import atexit
import contextlib
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.harness.ports import claim_port, release_port
from tests.harness.wait import until


class Process:
    """Owns a temporary folder and some ports, which outlast restarts and go at `close`.

    As a context manager it starts on entry and closes on exit.
    """

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cardhall-test-"))
        self.process = None
        self._log = self.folder / "output.log"
        self._ports = []
        atexit.register(self.close)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def start(self):
        raise NotImplementedError

    @property
    def pid(self):
        return self.process.pid

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def log(self):
        """All that it has printed, over every restart."""
        return self._log.read_text(errors="replace")

    @property
    def rss(self):
        """Resident memory, in bytes."""
        return psutil.Process(self.pid).memory_info().rss

    def kill(self):
        """SIGKILL, to this process alone. Returns once it is gone."""
        if self.running:
            self.process.kill()
            self.process.wait()

    def terminate(self, *, wait=True):
        """SIGTERM. Returns the exit status, or None if told not to wait."""
        self.process.terminate()
        self.resume()
        return self.wait() if wait else None

    def wait(self, timeout=30):
        return self.process.wait(timeout)

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def restart(self, **options):
        """SIGKILL if it still runs, then `start` on the same ports and folder."""
        self.kill()
        return self.start(**options)

    def close(self):
        """Kill it and its children, and give back its folder and ports."""
        atexit.unregister(self.close)
        children = psutil.Process(self.pid).children(recursive=True) if self.running else []
        self.kill()
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        while self._ports:
            release_port(self._ports.pop())
        shutil.rmtree(self.folder, ignore_errors=True)

    def _claim_port(self):
        self._ports.append(claim_port())
        return self._ports[-1]

    def _spawn(self, command, env=None):
        assert not self.running, "already running"
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=env,
            )

    def _await(self, condition, what, ignoring=()):
        """Wait for `condition`, and fail with the log if the process ends or time runs out."""
        try:
            until(lambda: not self.running or condition(), timeout=60, ignoring=ignoring, what=what)
            assert self.running, f"exited with {self.process.returncode} while we waited for {what}"
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.log[-4000:]}") from None
