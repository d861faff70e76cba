"""Running the programs that a deployment is made of, on loopback."""

import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

from tests.harness.process import Process
from tests.harness.project import ROOT

CHART = ROOT / "deploy/helm/cardhall"
COMPOSE = ROOT / "deploy/compose"

_FIRST = [Path(sys.executable).parent, ROOT / ".tools/bin"]
PATH = os.pathsep.join(map(str, [*_FIRST, os.environ["PATH"], "/usr/sbin"]))

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class CommandError(AssertionError):
    """A command's exit status was not 0. The message is all that it printed."""


def run(*command, env=None, **options):
    """Runs a command to its end, and returns its standard output."""
    done = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, "PATH": PATH, **(env or {})},
        capture_output=True,
        text=True,
        **options,
    )
    if done.returncode:
        raise CommandError(f"{command[0]} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def fetch(url):
    with _direct.open(url, timeout=10) as response:
        return response.read().decode()


def relocate(text, places):
    """`text` with each host, port or path in `places` changed for one that a test may use."""
    words = "|".join(re.escape(word) for word in sorted(places, key=len, reverse=True))
    return re.sub(rf"(?<![\w.-])(?:{words})(?![\w.-])", lambda found: str(places[found[0]]), text)


class Daemon(Process):
    """Any server. Set `command` and `ready` once its ports and folder are known, then `start`."""

    def __init__(self):
        super().__init__()
        self.command = self.ready = None
        self.env = {}

    def claim_port(self):
        return self._claim_port()

    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def start(self):
        self._spawn(self.command, {"PATH": PATH, **self.env})
        self._await(self.ready, str(self.command[0]), ignoring=(OSError, CommandError))
        return self
