"""`make bench`. docs/performance.md has the method and the results."""

import gc
import os
from pathlib import Path

import click
import uvloop
from rich.console import Console
from rich.progress import Progress

from tests.bench import (
    compare,
    engine,
    matching,
    measure,
    overload,
    players,
    report,
    scale,
    timing,
    webhooks,
)

CHECKS = [
    *scale.CHECKS,
    *timing.CHECKS,
    *overload.CHECKS,
    *webhooks.CHECKS,
    *players.CHECKS,
    *matching.CHECKS,
    *engine.CHECKS,
]


@click.command()
@click.option("--passes", type=click.IntRange(1, 50), default=11, show_default=True)
@click.option("--seconds", type=click.FloatRange(0.1, 30), default=0.5, show_default=True)
@click.option("--only", multiple=True, help="Run only this contender or check. May be repeated.")
@click.option("--chart", type=click.Path(path_type=Path), help="Write an SVG chart here.")
def main(passes, seconds, only, chart):
    """Measure Cardhall's speed and size, on loopback. Run nothing else meanwhile."""
    names = [*compare.CONTENDERS, *(check.__name__ for check in CHECKS)]
    if unknown := set(only) - set(names):
        raise click.BadParameter(f"{unknown.pop()!r} is none of {names}", param_hint="--only")
    cores = {measure.SERVER_CORE, measure.LOAD_CORE}
    if not hasattr(os, "sched_getaffinity") or not cores <= os.sched_getaffinity(0):
        raise click.ClickException("the benchmark needs Linux, and cores 0 and 1")
    os.sched_setaffinity(0, {measure.LOAD_CORE})
    contenders = [name for name in compare.CONTENDERS if name in (only or names)]
    checks = [check for check in CHECKS if check.__name__ in (only or names)]
    if contenders:
        compare.install_peers()

    contest = compare.Contest(contenders, seconds)
    figures = uvloop.run(_run(contest, passes if contenders else 0, checks))
    results = contest.results
    if results:
        click.echo(report.tables(results) + "\n")
    if figures:
        click.echo(report.figures(figures))
    if chart:
        chart.write_text(report.chart(results))


async def _run(contest, passes, checks):
    figures = {}
    gc.disable()  # The load's own pauses would count as latency, so it collects between steps.
    with Progress(console=Console(stderr=True), auto_refresh=False) as progress:
        bar = progress.add_task("", total=passes + len(checks))

        async def step(work):
            progress.update(bar, description=work.__name__, refresh=True)
            result = await work()
            gc.collect()
            progress.advance(bar)
            return result

        async with contest:
            for _ in range(passes):
                await step(contest.one_pass)
        for check in checks:
            figures |= await step(check)
    return figures


main(prog_name="python -m tests.bench")
