"""The README's examples run as printed, and no page of the manual has a dead link."""

import json
import re
import subprocess
import sys

import pytest

from tests.harness.project import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_example(language, command, worker):
    [code] = re.findall(rf"^```{language}\n(.*?)^```", PAGES[0].read_text(), re.M | re.S)
    code = code.replace("localhost:8080", worker.http).replace("localhost:50051", worker.grpc)
    return subprocess.run([*command, code], check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_first_move_with_curl(worker):
    event = json.loads(run_example("bash", ["bash", "-ec"], worker))["event"]
    assert event["gridlock"]["move"] == {"swap": {"first": "a1", "second": "b1"}}


def test_the_first_game_with_python(worker):
    assert "reason: REASON_" in run_example("python", [sys.executable, "-c"], worker)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
    for path, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
