"""The results as Markdown tables and one chart."""

from statistics import median

from tests.bench.compare import REALLY_PLAYED, WITH_LEGAL_MOVES

_COLUMNS = {
    "server_us": ("Server µs", ",.0f"),
    "share": ("Share of boardgame.io", ".2f"),
    "legal": ("Over no legal moves", ".2f"),
    "redis_us": ("Redis µs", ",.0f"),
    "ops_s": ("Moves a second", ",.0f"),
}
_PACED = {
    "paced_p50_ms": ("p50 ms", ".2f"),
    "paced_p99_ms": ("p99 ms", ".2f"),
    "paced_server_us": ("Server µs", ",.0f"),
    "paced_ops_s": ("Rate reached", ",.0f"),
}


def tables(passes):
    """`passes` has each contender's results, pass by pass. A ratio compares within one pass."""
    for name, plain in passes.items():
        for without, result in zip(plain, passes.get(name + WITH_LEGAL_MOVES, ()), strict=False):
            result["legal"] = result["server_us"] / without["server_us"]
    paced = {name: results for name, results in passes.items() if "paced_p99_ms" in results[0]}
    return (
        f"{_table('Flat out', _COLUMNS, passes)}\n\n{_table('500 moves a second', _PACED, paced)}"
    )


def figures(measured):
    rows = (f"| {name} | {value:,.2f} |" for name, value in measured.items())
    return "\n".join(["| Measure | Result |", "|---|---|", *rows])


def _table(title, columns, passes):
    rows = [[title, *(heading for heading, _ in columns.values())], ["---"] * (len(columns) + 1)]
    for name, results in passes.items():
        rows.append([name, *(_spread(results, key, form) for key, (_, form) in columns.items())])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _spread(results, key, form):
    values = [result[key] for result in results if key in result]
    return f"{median(values):{form}} ({min(values):{form}}–{max(values):{form}})" if values else ""


def chart(passes):
    """Median server CPU per move, for each way to play and for the headline."""
    bars = sorted(
        (median(result["server_us"] for result in results), name)
        for name, results in passes.items()
        if "paced_p99_ms" in results[0] or name == REALLY_PLAYED
    )
    height = 48 + 34 * len(bars)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" '
        'font-family="system-ui, sans-serif" font-size="14" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="24" font-weight="600">Server CPU per move, in µs (less is better)</text>',
    ]
    for row, (cost, name) in enumerate(bars):
        y, width = 40 + 34 * row, round(400 * cost / bars[-1][0])
        is_peer = name.startswith(("boardgame.io", "Colyseus"))
        label, colour = (name, "#8c959f") if is_peer else (f"Cardhall: {name}", "#1a7f5a")
        lines += [
            f'<text x="282" y="{y + 17}" text-anchor="end">{label}</text>',
            f'<rect x="292" y="{y}" width="{width}" height="24" rx="2" fill="{colour}"/>',
            f'<text x="{300 + width}" y="{y + 17}">{cost:,.0f}</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])
