"""The manual's code blocks, so that tests run what a reader would paste."""

import re

from tests.harness.project import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def commands(page, containing):
    """The one block of shell commands that holds this text."""
    (block,) = [block for block in blocks(page, "sh") if containing in block]
    return block
