"""The commands of the operations guide, so that tests run what an operator would paste."""

import re

from tests.deploy.programs import ROOT


def commands(containing):
    """The one block of shell commands that holds this text."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL)
    (block,) = [block for block in blocks if containing in block]
    return block
