"""`make bench`. docs/performance.md has the method and the results."""

import gc
import os
from contextlib import closing
from itertools import chain
from pathlib import Path

import click
import uvloop
from rich.console import Console
from rich.progress import track

from tests.bench import backups, compare, engine, measure, overload, report, scale, webhooks
from tests.bench.compare import BASELINE
from tests.bench.whole_games import WAYS

_REPLICAS = [
    (f"websocket replicas={count}", f"websocket replicas={count} --wait-replicas=0")
    for count in (0, 1)
]
SECTIONS = {
    "headline": [
        ("websocket workers=2", "websocket"),
        *((way, other) for way in WAYS for other in (BASELINE, f"{way} floor")),
        ("colyseus", BASELINE),
    ],
    "replicas": _REPLICAS,
}
WITH_LATENCY = [("websocket", BASELINE), *_REPLICAS]

CHECKS = [*scale.CHECKS, *overload.CHECKS, *webhooks.CHECKS, *engine.CHECKS, *backups.CHECKS]
NAMES = [*SECTIONS, *(check.__name__ for check in CHECKS)]


@click.command()
@click.option("--only", multiple=True, type=click.Choice(NAMES), help="May be repeated.")
@click.option(
    "--pair",
    nargs=2,
    multiple=True,
    help="Compare only these two servers. May be repeated. Each is boardgame.io, colyseus, or "
    f"one of {', '.join(WAYS)} followed by any of floor, checkout=PATH, workers=N, replicas=N "
    "and flags for `cardhall serve`, all in one pair of quotes.",
)
@click.option("--latency", is_flag=True, help="Take the latency of a --pair too.")
@click.option("--passes", type=click.IntRange(1, 50), default=5, show_default=True)
@click.option("--seconds", type=click.FloatRange(0.5, 30), default=3, show_default=True)
@click.option("--chart", type=click.Path(path_type=Path), help="Draw the headline here, as SVG.")
def main(only, pair, latency, passes, seconds, chart):
    """Measure Cardhall's speed and size, on loopback. Run nothing else meanwhile."""
    try:
        for server in chain(*pair):
            compare.command(server)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--pair") from None
    cores = {measure.SERVER_CORE, measure.LOAD_CORE}
    if not hasattr(os, "sched_getaffinity") or not cores <= os.sched_getaffinity(0):
        raise click.ClickException("the benchmark needs Linux, and cores 0 and 1")
    os.sched_setaffinity(0, {measure.LOAD_CORE})
    chosen = only if only or pair else NAMES

    click.echo(report.machine() + "\n")
    if pair:
        _compare(pair, passes, seconds, with_latency=pair if latency else ())
    for name, pairs in SECTIONS.items():
        if name in chosen:
            results = _compare(pairs, passes, seconds, with_latency=WITH_LATENCY)
            if chart and name == "headline":
                chart.write_text(report.chart(results))
    if checks := [check for check in CHECKS if check.__name__ in chosen]:
        uvloop.run(_run(checks))


def _compare(pairs, passes, seconds, *, with_latency):
    results = []
    with closing(compare.Sides()) as sides:
        for pair in pairs:
            taken = sides.passes(pair, passes, seconds, latency=pair in with_latency)
            title, console = " against ".join(pair), Console(stderr=True)
            shown = track(taken, title, passes, auto_refresh=False, console=console)
            results.append((pair, list(shown)))
    click.echo(report.comparison(results) + "\n")
    return results


async def _run(checks):
    gc.disable()  # The load's own pauses would count as latency, so it collects between checks.
    for check in checks:
        click.echo(report.figures(check.__name__, await check()) + "\n")
        gc.collect()


main(prog_name="python -m tests.bench")
