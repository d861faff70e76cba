"""The whole command, briefly: every fault once."""

import re
import subprocess
import sys

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("topology", ["single", "sentinel", "cluster"])
def test_nothing_is_lost_under_faults(topology, pytestconfig):
    # The full run holds play to its 5 s. This one must pass on a busy machine.
    options = f"--topology {topology} --seed 1 --moves 1500 --games 16 --resume-within 40"
    command = [sys.executable, "-m", "tests.chaos", *options.split()]
    with subprocess.Popen(
        command, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE, text=True
    ) as chaos:
        try:
            output, _ = chaos.communicate()
        finally:
            chaos.terminate()  # Unlike a kill, this lets it stop its servers.
    assert chaos.returncode == 0, output
    assert re.search(r"violations\W+0\b", output)
