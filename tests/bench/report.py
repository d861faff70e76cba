"""The results as Markdown tables and one chart."""

import platform
import re
import sys
from pathlib import Path
from statistics import median

from tests.bench.compare import BASELINE, RATE

_LABELS = {
    "websocket": "WebSocket, protobuf",
    "websocket-json": "WebSocket, JSON",
    "grpc-play": "gRPC Play",
    "grpc-unary": "Unary gRPC",
    "rest": "REST",
    BASELINE: "boardgame.io, with Redis",
    "colyseus": "Colyseus, in memory",
}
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


def figures(title, measured):
    rows = (f"| {name} | {value:,.2f} |" for name, value in measured.items())
    return "\n".join([f"| {title} | Result |", "|---|---|", *rows])


def _spread(results, key, form):
    values = [result[key] for result in results if key in result]
    return f"{median(values):{form}} ({min(values):{form}}–{max(values):{form}})" if values else ""


def chart(results):
    """Each server's median CPU for a move as a share of the baseline's, with its floor's part."""
    ratios = {pair: median(first["ratio"] for first, _ in passes) for pair, passes in results}
    bars = sorted((ratios.get((name, BASELINE), 1), name) for name in _LABELS)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{68 + 34 * len(bars)}" '
        'font-family="system-ui, sans-serif" font-size="14" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="24" font-weight="600">Server CPU for each move of a whole game, as a '
        "share of boardgame.io's (less is better)</text>",
        '<text x="12" y="44">Cardhall is green, and the dark part of each bar is its floor.</text>',
    ]
    for row, (cost, name) in enumerate(bars):
        y, width = 60 + 34 * row, 500 * cost / bars[-1][0]
        over_floor = ratios.get((name, f"{name} floor"))
        parts = [(width, "#6fcf9f"), (width / over_floor, "#14654a")] if over_floor else []
        lines.append(f'<text x="192" y="{y + 17}" text-anchor="end">{_LABELS[name]}</text>')
        for length, colour in parts or [(width, "#8c959f")]:
            lines.append(
                f'<rect x="202" y="{y}" width="{length:.0f}" height="24" fill="{colour}"/>'
            )
        lines.append(f'<text x="{210 + width:.0f}" y="{y + 17}">{cost:.2f}</text>')
    return "\n".join([*lines, "</svg>\n"])
