"""Building and installing as a user would, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

UV = Path(sys.executable).with_name("uv")


def run(*command, cwd, **env):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CARDHALL_", "PYTHON"))}
    done = subprocess.run(command, cwd=cwd, env=inherited | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def build(project, folder):
    """By way of the sdist, so that a file missing from either shows."""
    run(UV, "build", "--python", sys.executable, "--out-dir", folder, project, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    return wheel


def install(folder, *requirements):
    """The `bin` of a new environment."""
    run(UV, "venv", "--python", sys.executable, "env", cwd=folder)
    run(UV, "pip", "install", "--python", "env/bin/python", *requirements, cwd=folder)
    return folder / "env/bin"
