"""`python -m tests.chaos`. docs/chaos.md has the method."""

import gc
import os
import signal
import sys
from pathlib import Path

import click
from rich.console import Console

from tests.chaos.report import tabulate
from tests.chaos.run import run
from tests.chaos.stage import TOPOLOGIES

_FAILURES_SHOWN = 20


@click.command(context_settings={"show_default": True})
@click.option("--topology", type=click.Choice([*TOPOLOGIES, "all"]), default="all")
@click.option("--seed", default=1, help="Picks the faults, the games and the clients' habits.")
@click.option("--moves", type=click.IntRange(1), default=100_000, help="For each topology.")
@click.option("--games", type=click.IntRange(1), default=200, help="How many are played at once.")
@click.option("--resume-within", default=5.0, help="Seconds allowed once Redis is healthy again.")
@click.option("--wait-replicas", help="Passed on to the workers. With 0, expect lost moves.")
@click.option(
    "--logs", type=click.Path(file_okay=False, path_type=Path), help="Keep the servers' logs here."
)
def main(topology, moves, resume_within, **options):
    """Play games while workers, Redis and connections fail, then check that nothing was lost."""
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    # The history only grows, so frequent collections would find nothing and cost much.
    gc.set_threshold(50_000, 20, 100)
    if sys.platform == "linux":
        # Some fifteen processes share the cores. With this policy, which they all inherit, one that
        # wakes does not interrupt another, and two cores play half as many moves again.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    console = Console(markup=False, highlight=False, soft_wrap=True)
    reports, passed = [], True
    for name in TOPOLOGIES if topology == "all" else [topology]:
        reports.append(run(name, moves=moves, console=console, **options))
        failures = reports[-1].failures(moves=moves, resume_within=resume_within)
        for failure in failures[:_FAILURES_SHOWN]:
            console.print(f"{name}: {failure}", style="red")
        console.print(f"{name}: {'FAILED' if failures else 'passed'}")
        passed &= not failures
    console.print(tabulate(reports))
    sys.exit(0 if passed else 1)


main(prog_name="python -m tests.chaos")
