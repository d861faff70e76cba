"""Finished games as JSON Lines: one `{"game": …, "events": […]}` a line, as REST writes them."""

import gzip
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from google.protobuf.json_format import MessageToDict, ParseDict, ParseError
from google.protobuf.message import Message

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_engine.errors import GameNotInstalled
from cardhall_engine.games import GAMES
from cardhall_engine.state import History, State
from cardhall_engine.table.audit import Discrepancy, audit


class Record(NamedTuple):
    """A finished game, as it was read after its end."""

    game: Game
    events: Sequence[Event]
    """The game's events, one for each version."""

    def states(self) -> list[State]:
        """The state after each event, played again from the deal.

        Raises `ValueError` for a game that `cardhall verify` would not pass.
        """
        try:
            changes = audit(self.game, self.events)
        except Discrepancy as discrepancy:
            raise ValueError(f"the game cannot be played again: {discrepancy}") from None
        states: list[State] = []
        history: History = None
        for change in changes:
            history = change.event, history
            states.append(State(change.table, history))
        return states

    def moves(self) -> Iterator[tuple[State, int, Move]]:
        """Each move, with the state in which it was made and the seat that made it."""
        rules = GAMES.of(self.game).rules
        for state, event in zip(self.states(), self.events[1:], strict=False):
            if event.WhichOneof("change") == rules.field:
                yield state, event.seat, rules.move_of(event)

    def to_json(self) -> str:
        """Returns one line of ASCII, so that no name can break the line or control a terminal."""
        plain = {"game": _plain(self.game), "events": [_plain(event) for event in self.events]}
        return json.dumps(plain, separators=(",", ":"))


def read_games(path: str | os.PathLike[str]) -> Iterator[Record]:
    """The games in a file from `cardhall export` or `cardhall arena --output`, one at a time.

    The file may be a pipe, and is unpacked if its name ends in `.gz`. Raises `ValueError` at a line
    that holds no game, or a game whose package is not installed.
    """
    for number, line in enumerate(_lines(path), 1):
        try:
            record = _parse(line) if line.strip() else None
        except GameNotInstalled as missing:
            detail = GAMES.broken.get(missing.metadata["game_name"], "install its package")
            raise ValueError(f"{path}, line {number}: {missing}: {detail}") from None
        except (ValueError, TypeError, ParseError) as problem:
            raise ValueError(f"{path}, line {number}, holds no game: {problem}") from None
        if record:
            yield record


def is_gzip_name(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def _lines(path: str | os.PathLike[str]) -> Iterator[str]:
    opener = gzip.open if is_gzip_name(path) else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            yield from lines
    except UnicodeDecodeError:
        raise ValueError(
            f"{path} is not UTF-8 text. If it is packed, end its name in .gz. If PowerShell's > "
            "wrote it, it is UTF-16: export it again with --output"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as problem:
        raise ValueError(f"{path} cannot be unpacked: {problem}") from None


def _parse(line: str) -> Record:
    GAMES.load()  # JSON names a custom game's messages, so their types must be known.
    match json.loads(line):
        case {"game": dict(game), "events": list(events)}:
            try:
                return Record(
                    ParseDict(game, Game(), ignore_unknown_fields=True),
                    [ParseDict(event, Event(), ignore_unknown_fields=True) for event in events],
                )
            except ParseError:
                if isinstance(name := game.get("gameName"), str):
                    GAMES.named(name)  # A missing package is the likeliest cause.
                raise
    raise ValueError('it needs an object with "game" and "events"')


def _plain(message: Message) -> dict[str, Any]:
    return MessageToDict(message, always_print_fields_with_no_presence=True)
