"""The last release, installed from git history with the dependencies that it had pinned."""

import atexit
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.harness.install import install, run
from tests.harness.project import ROOT
from tests.harness.worker import Worker

COMMIT = "2e16a84f9807b193718b6e43c7193420c4e6b2f4"


@dataclass(frozen=True)
class Release:
    source: Path
    python: Path


@cache
def release():
    """Installs it at the first call, which takes seconds: mark the test `slow`."""
    folder = Path(tempfile.mkdtemp(prefix="cardhall-release-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    source = export(ROOT, folder)
    # `cardhall.testing` imports pytest.
    programs = install(folder, "-c", source / "tests/requirements.lock", source, "pytest")
    return Release(source, programs / "python")


def export(repository, folder):
    """Copies the release's files out of `repository`, and returns where they are."""
    archive = ["git", "archive", "--prefix=source/", "-o", folder / "source.tar", COMMIT]
    done = subprocess.run(archive, cwd=repository, capture_output=True, text=True)
    if done.returncode:
        pytest.fail(
            f"This test needs the released commit {COMMIT[:7]}, and cannot find it in git history. "
            "Use a full clone, or run `git fetch --unshallow` in a shallow one. "
            f"Git said: {done.stderr.strip()}",
            pytrace=False,
        )
    run("tar", "-xf", "source.tar", cwd=folder)
    return folder / "source"


class ReleasedWorker(Worker):
    """A `Worker` that runs the release: `with ReleasedWorker(redis.url) as old: ...`"""

    @property
    def python(self):
        return release().python
