"""Checks a finished game against its deal and the rules, from what any watcher can read."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from google.protobuf.message import Message

from cardhall.v1.event_pb2 import CAUSE_BOT, CAUSE_PLAYER, CAUSE_RESIGNED, CAUSE_TIMEOUT, Event
from cardhall.v1.game_pb2 import Game
from cardhall_engine.errors import Refusal
from cardhall_engine.games import GAMES
from cardhall_engine.games.deal import commitment
from cardhall_engine.records.v1.table_pb2 import Charter
from cardhall_engine.table import Change, Table, Viewer, replay, show_event, show_game

_M = TypeVar("_M", bound=Message)

# The store's clock supplies these, so no replay can.
_TIMES = {"time", "create_time", "update_time", "expire_time"}
# The server picks among at most two forced moves, and this many tries meet both.
_FORCED_MOVE_TRIES = 16


class Discrepancy(Exception):
    """The record does not add up. The message says where."""


def audit(game: Game, events: Sequence[Event], noted_commitment: str | None = None) -> None:
    """Raises `Discrepancy` unless `events`, played from the seed, lead to exactly `game`.

    Both must have been read after the end, with one credential. `noted_commitment` is the one
    that the game showed earlier: without it, a seed and commitment replaced together would pass.
    """
    _check_commitment(game, noted_commitment)
    if [event.version for event in events] != list(range(1, len(events) + 1)):
        raise Discrepancy("the events do not run 1, 2, 3 and so on without a gap")
    if len(events) != game.version or not events:
        raise Discrepancy(f"there are {len(events)} events for {game.version} versions")

    changes = [_deal(game, events[0].created)]
    for event in events[1:]:
        changes.append(_replay(changes[-1].table, event))
    end = changes[-1].table
    if end.outcome is None:
        raise Discrepancy("by the rules the game is not over after its last event")

    viewer = Viewer(game.viewer_seat, operator=True)
    for told, change in zip(events, changes, strict=True):
        _compare(f"event {told.version}", told, show_event(end, change.event, viewer))
    _compare("the finished game", game, show_game(end, viewer))


def _check_commitment(game: Game, noted: str | None) -> None:
    if noted is not None and noted != game.deal_commitment:
        raise Discrepancy("the game's commitment is not the one that you noted")
    if not game.preset and commitment(game.deal_seed) != game.deal_commitment:
        raise Discrepancy("the seed does not match the commitment")


def _deal(game: Game, created: Event.Created) -> Change:
    name, seats = created.WhichOneof("options") or "", len(created.seats)
    rules = GAMES[name].rules if name in GAMES else None
    if not rules or seats not in rules.seat_counts or not 0 <= created.first_seat <= seats:
        raise Discrepancy("event 1 does not create a game that can be played")
    if rules.has_position(created) and not game.preset:
        raise Discrepancy("the game began from a position, yet claims to have been dealt")
    charter = Charter(
        game_id=game.game_id,
        created=created,
        seed=game.deal_seed,
        preset=game.preset,
        labels=game.labels,
    )
    try:
        return Table.create(charter)
    except Refusal as refusal:
        raise Discrepancy(f"event 1 breaks the rules: {refusal}") from None


def _replay(table: Table, event: Event) -> Change:
    if not 1 <= event.seat <= len(table.seating.seats):
        raise Discrepancy(f"event {event.version} is by seat {event.seat}, and there is none")
    try:
        change = replay(table, event)
    except (Refusal, ValueError) as refusal:
        raise Discrepancy(f"event {event.version} breaks the rules: {refusal}") from None
    if not _had_cause(table, change.event):
        raise Discrepancy(f"event {event.version} cannot have had the cause that it names")
    return change


def _had_cause(table: Table, event: Event) -> bool:
    """Whether whoever is said to have acted could have, and would have acted so."""
    seating = table.seating
    if event.cause in (CAUSE_PLAYER, CAUSE_BOT):
        return event.cause == CAUSE_PLAYER or event.seat in seating.bots
    if event.cause == CAUSE_TIMEOUT and table.on_the_clock:
        force = table.time_out
    elif event.cause == CAUSE_RESIGNED and table.owes_move:
        force = table.make_owed_move
    else:
        return False
    return any(force(Random(seed)).event == event for seed in range(_FORCED_MOVE_TRIES))


def _compare(what: str, told: _M, replayed: _M) -> None:
    if field := _first_difference(told, replayed):
        raise Discrepancy(f"{what} differs from the replay in {field}")


def _first_difference(told: Message, replayed: Message) -> str | None:
    """The path of a field in which two messages differ, times apart."""
    theirs, ours = ({f.name: value for f, value in m.ListFields()} for m in (told, replayed))
    for name in {**ours, **theirs}:
        one, other = theirs.get(name), ours.get(name)
        if name in _TIMES or one == other:
            continue
        if not (isinstance(one, Message) and isinstance(other, Message)):
            return name
        if inner := _first_difference(one, other):
            return f"{name}.{inner}"
    return None
