"""A whole table in a picture, and any event in a sentence."""

import time

from rich.console import Group, RenderableType
from rich.text import Text

from cardhall import CardhallError
from cardhall.v1 import event_pb2, game_pb2
from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game

from .gridlock import GRIDLOCK
from .pieces import badge, listed, named, nameplate, player
from .plain import plain_renderer
from .renderer import Renderer
from .shift import SHIFT
from .text import count, span

RENDERERS = {game_pb2.GAME_KIND_SHIFT: SHIFT, game_pb2.GAME_KIND_GRIDLOCK: GRIDLOCK}

_CAUSES = {
    event_pb2.CAUSE_TIMEOUT: " (out of time)",
    event_pb2.CAUSE_RESIGNED: " (owed after resigning)",
}
_NO_RESULT = {
    game_pb2.REASON_CANCELLED: "The game was cancelled.",
    game_pb2.REASON_ABANDONED: "The game was abandoned: every player kept running out of time.",
}
_ENDINGS = {
    game_pb2.REASON_TURN_LIMIT: " at the turn limit",
    game_pb2.REASON_LAST_SEAT_LEFT: " as the last seat left",
}


def renderer(game: Game) -> Renderer:
    if game.kind in RENDERERS:
        return RENDERERS[game.kind]
    if name := game.WhichOneof("view"):
        return plain_renderer(name)
    raise CardhallError("the server has a card game that is new to this version of cardhall")


def draw(game: Game, latest: Event | None = None) -> RenderableType:
    """The table, and under it what is awaited or how the game ended."""
    if started(game):
        cards = renderer(game).draw(game, latest)
    else:
        cards = Group(*(nameplate(game, seat.seat) for seat in game.seats))
    return Group("", _heading(game), "", cards, "", _status(game))


def started(game: Game) -> bool:
    return not any(seat.open for seat in game.seats)


def narrate(game: Game, event: Event) -> Text:
    """One line for an event. `game` may be any later state."""
    match event.WhichOneof("change"):
        case "created":
            return Text(f"A table was set for {len(game.seats)}.")
        case "cancelled":
            return Text("The table was taken away.")
        case "joined":
            told = Text.assemble(named(event.seat, event.joined.name), " sat down")
        case "left":
            told = Text.assemble("The player in seat ", badge(event.seat), " left")
        case "resigned":
            told = Text.assemble(player(game, event.seat), " resigned")
        case _:
            told = Text.assemble(player(game, event.seat), " ", renderer(game).narrate(game, event))
    return Text.assemble(told, _CAUSES.get(event.cause, ""), ".")


def result(game: Game) -> Text:
    outcome = game.outcome
    if outcome.reason in _NO_RESULT:
        return Text(_NO_RESULT[outcome.reason])
    if outcome.winner:
        verb = " win" if outcome.winner == game.viewer_seat else " wins"
        told = Text.assemble(player(game, outcome.winner), verb)
    else:
        level = (each.seat for each in outcome.results if each.result == game_pb2.RESULT_DRAW)
        told = Text.assemble("A draw between ", listed(player(game, s, "you") for s in level))
    told.append(_ENDINGS.get(outcome.reason, ""))
    if outcome.reason != game_pb2.REASON_LAST_SEAT_LEFT and any(r.score for r in outcome.results):
        ranked = sorted(outcome.results, key=lambda each: (each.result, -each.score))
        told.append(", " + " to ".join(str(each.score) for each in ranked))
    return told.append(f", after {count(game.turn_number, 'turn')}.")


def with_examples(text: Text | str) -> Text:
    """Our own advice, with whatever stands `in backticks` picked out as a thing to type."""
    marked = Text.assemble(text)
    marked.highlight_regex(r"`[^`]+`", "cyan")
    return marked


def _heading(game: Game) -> Text:
    facts = [f"turn {game.turn_number}"] if game.turn_number else []
    if game.to_act and game.max_turns - game.turn_number < 20:
        facts = [f"turn {game.turn_number} of {game.max_turns}"]
    facts += renderer(game).facts(game)
    return Text.assemble((renderer(game).title, "bold"), *((f" · {fact}", "dim") for fact in facts))


def _status(game: Game) -> Text:
    if game.status == game_pb2.STATUS_FINISHED:
        return Text.assemble(result(game), style="bold")
    if not started(game):
        missing = sum(seat.open for seat in game.seats)
        return Text(f"Waiting for {count(missing, 'more player')}.")
    if game.legal_moves:
        status = with_examples(renderer(game).question(game))
    else:
        awaited = listed(player(game, seat, "you") for seat in game.to_act)
        status = Text.assemble("Waiting for ", awaited, ".")
    if game.HasField("deadline"):
        left = game.deadline.ToMilliseconds() / 1000 - time.time()
        status.append(f" {span(left)} left.", "bold red" if left < 10 else "dim")
    return status
