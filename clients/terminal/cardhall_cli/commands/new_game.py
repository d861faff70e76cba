"""`cardhall new-game`."""

from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from string import Template
from typing import Final

import click

from cardhall_engine.errors import quote
from cardhall_engine.games import GAMES
from cardhall_engine.games.definition import NAME

_TAKEN: Final = ("cardhall", "cli", "client", "engine", "server", "custom", "join", "resume")
"""A game's package is cardhall_NAME, its proto package is NAME.v1, and NAME follows `cardhall play`
and `--kind`."""


@click.command("new-game")
@click.argument("name")
def command(name: str) -> None:
    """Write a small card game into a new folder NAME, as a package to make your own."""
    if not NAME.fullmatch(name):
        raise click.UsageError(
            f"{quote(name)} cannot name a game: use up to 32 of a-z, 0-9 and _, a letter first"
        )
    if name in GAMES or name in _TAKEN:
        raise click.UsageError(f"the name {name} is taken: choose another")
    folder = Path(name)
    try:
        folder.mkdir()
        _write(files("cardhall_cli") / "game_template", folder, name)
    except OSError as error:
        raise click.ClickException(f"cannot write {error.filename}: {error.strerror}") from None
    click.echo(
        f"Wrote {folder}/. Its rules are in cardhall_{name}/rules.py. Next:\n\n"
        f"  cd {folder}\n"
        "  pip install -e '.[dev]'\n"
        "  python generate.py\n"
        "  pytest\n"
    )


def _write(templates: Traversable, folder: Path, name: str) -> None:
    words = {"name": name, "Name": name.title().replace("_", "")}
    for template in templates.iterdir():
        if template.is_dir():
            (package := folder / f"cardhall_{name}").mkdir()
            _write(template, package, name)
        else:
            text = Template(template.read_text("utf-8")).substitute(words)
            (folder / template.name.removesuffix(".in")).write_text(text, "utf-8")
