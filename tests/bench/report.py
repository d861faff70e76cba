"""The results as Markdown tables and one chart."""

import platform
import re
import sys
from pathlib import Path
from statistics import median

from tests.bench.compare import BASELINE, PEER_SCRIPTS, RATE

_COLUMNS = {
    "ratio": ("CPU, as a share of the next row's", ".3f"),
    "server_us": ("Server µs a move", ",.0f"),
    "redis_us": ("Redis µs a move", ",.0f"),
    "ops_s": ("Moves a second", ",.0f"),
    "p99_ratio": (f"p99 at {RATE} a second, as a share of the next row's", ".2f"),
    "paced_p50_ms": ("p50 ms", ".2f"),
    "paced_p99_ms": ("p99 ms", ".2f"),
    "paced_server_us": ("Server µs at that rate", ",.0f"),
    "paced_redis_us": ("Redis µs at that rate", ",.0f"),
    "paced_ops_s": ("Rate reached", ",.0f"),
}


def machine():
    """The Python is named by its path too, because its build matters as much as its version."""
    python = f"Python {platform.python_version()} ({Path(sys.executable).resolve()})"
    model = re.search("model name.*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{python} on {model[1] if model else platform.machine()}"


def comparison(results):
    """Two rows for each pair. `results` has each pair's names, and its results pass by pass."""
    taken = {key for _, passes in results for side in passes[0] for key in side}
    columns = {key: column for key, column in _COLUMNS.items() if key in taken}
    rows = [["Whole games", *(title for title, _ in columns.values())]]
    rows.append(["---"] * len(rows[0]))
    for pair, passes in results:
        for name, side in zip(pair, zip(*passes, strict=True), strict=True):
            rows.append([name, *(_spread(side, key, form) for key, (_, form) in columns.items())])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def figures(measured):
    rows = (f"| {name} | {value:,.2f} |" for name, value in measured.items())
    return "\n".join(["| Measure | Result |", "|---|---|", *rows])


def _spread(results, key, form):
    values = [result[key] for result in results if key in result]
    return f"{median(values):{form}} ({min(values):{form}}–{max(values):{form}})" if values else ""


def chart(results):
    """Each server's median CPU for a move, as a share of the baseline's."""
    shares = [
        (median(first["ratio"] for first, _ in passes), name)
        for (name, other), passes in results
        if other == BASELINE
    ]
    bars = sorted([*shares, (1, BASELINE)])
    height = 48 + 34 * len(bars)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" '
        'font-family="system-ui, sans-serif" font-size="14" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="24" font-weight="600">Server CPU for each move of a whole game, as a '
        "share of boardgame.io's (less is better)</text>",
    ]
    for row, (cost, name) in enumerate(bars):
        y, width = 40 + 34 * row, round(400 * cost / bars[-1][0])
        is_peer = name in PEER_SCRIPTS
        label, colour = (name, "#8c959f") if is_peer else (f"Cardhall: {name}", "#1a7f5a")
        lines += [
            f'<text x="282" y="{y + 17}" text-anchor="end">{label}</text>',
            f'<rect x="292" y="{y}" width="{width}" height="24" rx="2" fill="{colour}"/>',
            f'<text x="{300 + width}" y="{y + 17}">{cost:.2f}</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])
