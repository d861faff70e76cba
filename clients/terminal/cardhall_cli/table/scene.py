"""A whole table in a picture, and any event in a sentence."""

import time

from rich.console import Group, RenderableType
from rich.text import Text

from cardhall import AsyncClient, CardhallError
from cardhall.v1 import event_pb2, game_pb2
from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game

from .gridlock import GRIDLOCK
from .pieces import LEVELS, badge, listed, missed, named, nameplate, player
from .plain import plain_renderer
from .renderer import Renderer
from .shift import SHIFT
from .text import count, span

RENDERERS = {"shift": SHIFT, "gridlock": GRIDLOCK}
"""By the game's name. `learn` adds games from other packages."""

_CAUSES = {
    event_pb2.CAUSE_TIMEOUT: " (out of time)",
    event_pb2.CAUSE_RESIGNED: " (owed after resigning)",
}
_NO_RESULT = {
    game_pb2.REASON_CANCELLED: "The game was cancelled.",
    game_pb2.REASON_ABANDONED: "The game was abandoned: every player ran out of time.",
    game_pb2.REASON_CALLED_OFF: "The game was called off.",
}
_ENDINGS = {
    game_pb2.REASON_TURN_LIMIT: " at the turn limit",
    game_pb2.REASON_LAST_SEAT_LEFT: " as the last seat left",
    game_pb2.REASON_AWARDED: " by the operator's decision",
}
_BY_SCORE = (game_pb2.REASON_COMPLETED, game_pb2.REASON_TURN_LIMIT)


async def learn(client: AsyncClient, game: Game) -> None:
    """Asks the server to describe a game from another package, so that the game can be drawn."""
    if game.HasField("custom") and game.game_name not in RENDERERS:
        kinds = await client.list_game_kinds()
        if game.game_name in kinds:
            RENDERERS[game.game_name] = plain_renderer(kinds[game.game_name])


def name_of(game: Game) -> str:
    return game.game_name or game.WhichOneof("view") or ""


def renderer(game: Game) -> Renderer:
    if known := RENDERERS.get(name_of(game)):
        return known
    raise CardhallError("the server has a card game that is new to this version of cardhall")


def draw(game: Game, latest: Event | None = None, offset: float = 0.0) -> RenderableType:
    """The table, and under it what is awaited or how the game ended.

    `offset` is how many seconds the server's clock is ahead of this machine's.
    """
    if started(game):
        cards = renderer(game).draw(game, latest)
    else:
        cards = Group(*(nameplate(game, seat.seat) for seat in game.seats))
    now = time.time() + offset
    return Group(
        "",
        _heading(game),
        "",
        cards,
        "",
        *_banks(game, now),
        _status(game, now),
        *_claim(game, now),
    )


def started(game: Game) -> bool:
    return not any(seat.open or seat.reserved for seat in game.seats)


def narrate(game: Game, event: Event) -> Text:
    """One line for an event. `game` may be any later state."""
    match event.WhichOneof("change"):
        case "created":
            return Text(f"A table was set for {len(event.created.seats)}.")
        case "cancelled":
            return Text("The table was taken away.")
        case "started":
            return _started(game, event.started)
        case "ended":
            timed_out = event.cause == event_pb2.CAUSE_TIMEOUT
            return Text("Time ran out." if timed_out else "The table was closed.")
        case "paused" | "resumed" as change:
            return Text(f"The game was {change}.")
        case "erased":
            return Text("A player's name was erased.")
        case "assigned":
            told = _assigned(event.seat, event.assigned.occupant)
        case "autoplay" if event.autoplay.bot:
            stand_in = f"A {_level(event.autoplay.bot)} bot began to play for "
            told = Text.assemble(stand_in, player(game, event.seat, "you"))
        case "autoplay":
            told = Text.assemble(player(game, event.seat), " took the seat back")
        case "joined":
            told = Text.assemble(named(event.seat, event.joined.name), " sat down")
        case "left":
            told = Text.assemble("The player in seat ", badge(event.seat), " left")
        case "resigned":
            told = Text.assemble(player(game, event.seat), " resigned")
        case _:
            told = Text.assemble(player(game, event.seat), " ", renderer(game).narrate(game, event))
            if event.cause == event_pb2.CAUSE_BOT and not game.seats[event.seat - 1].bot:
                told.append(" (by a bot)")
    for_being_away = event.cause == event_pb2.CAUSE_TIMEOUT and (
        event.claimed_by or event.HasField("left")
    )
    cause = " (away too long)" if for_being_away else _CAUSES.get(event.cause, "")
    return Text.assemble(told, cause, ".")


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
    losers = [each for each in outcome.results if each.seat != outcome.winner]
    on_time = outcome.reason == game_pb2.REASON_LAST_SEAT_LEFT and all(r.timed_out for r in losers)
    told.append(" on time" if on_time else _ENDINGS.get(outcome.reason, ""))
    if outcome.reason in _BY_SCORE and any(each.score for each in outcome.results):
        # In some games the lowest score wins, so the scores go by their distance from the best.
        best = min(outcome.results, key=lambda each: each.result).score
        ranked = sorted(outcome.results, key=lambda each: (each.result, abs(each.score - best)))
        told.append(", " + " to ".join(str(each.score) for each in ranked))
    return told.append(f", after {count(game.turn_number, 'turn')}.")


def with_examples(text: Text | str) -> Text:
    """Our own advice, with whatever stands `in backticks` picked out as a thing to type."""
    marked = Text.assemble(text)
    marked.highlight_regex(r"`[^`]+`", "cyan")
    return marked


def _level(bot: game_pb2.Bot.ValueType) -> str:
    return LEVELS.get(bot, "new")


def _started(game: Game, started: Event.Started) -> Text:
    told = []
    if started.bot:
        told.append(Text(f"{_level(started.bot).title()} bots took the open seats."))
    if started.no_shows:
        absent = listed(player(game, seat) for seat in started.no_shows)
        told.append(Text.assemble(absent, " did not come, and lost on time."))
    if started.kept_seats:
        told.append(Text("The open seats were dropped."))
    for seat, before in enumerate(started.kept_seats, start=1):
        if seat != before:
            told.append(Text.assemble("Seat ", badge(before), " is now seat ", badge(seat), "."))
    return Text(" ").join(told)


def _assigned(seat: int, occupant: game_pb2.SeatSpec) -> Text:
    if occupant.open:
        return Text.assemble("Seat ", badge(seat), " was opened")
    if occupant.bot:
        return Text.assemble(f"A {_level(occupant.bot)} bot took seat ", badge(seat))
    return Text.assemble(named(seat, occupant.name), " was given the seat")


def _heading(game: Game) -> Text:
    facts = [f"turn {game.turn_number}"] if game.turn_number else []
    if game.to_act and game.max_turns - game.turn_number < 20:
        facts = [f"turn {game.turn_number} of {game.max_turns}"]
    facts += renderer(game).facts(game)
    return Text.assemble((renderer(game).title, "bold"), *((f" · {fact}", "dim") for fact in facts))


def _banks(game: Game, now: float) -> list[Text]:
    """A line of time banks, if there are any. No bank runs before turn one, or in a replay."""
    runs = game.turn_number and game.HasField("deadline")
    spent = max(0, now - game.update_time.ToMilliseconds() / 1000) if runs else 0
    banks = []
    for seat in game.seats:
        if seat.HasField("time_left") and not seat.resigned:
            is_running = seat.seat in game.to_act and not seat.autoplay
            left = seat.time_left.ToMilliseconds() / 1000 - (spent if is_running else 0)
            banks.append(Text.assemble(badge(seat.seat), " ", span(left)))
    return [Text("  ").join([Text("Time", "dim"), *banks])] if banks else []


def _after_the_wait(game: Game) -> str:
    if game.wait.bot and not any(seat.reserved for seat in game.seats):
        return "Bots sit down"
    return "Whoever has not come loses" if game.wait.forfeit else "The table is called off"


def _claim(game: Game, now: float) -> list[Text]:
    """A line that tells a player what they can do about someone who has gone."""
    seats = missed(game)
    if not (seats and game.viewer_seat) or game.seats[game.viewer_seat - 1].resigned:
        return []
    left = game.seats[seats[0] - 1].claimable_time.ToMilliseconds() / 1000 - now
    when = f"In {span(left)}, type" if left > 0 else "Type"
    advice = f" is away. {when} `claim` to make them resign, or `claim bot` for a stand-in."
    return [Text.assemble(player(game, seats[0]), with_examples(advice))]


def _status(game: Game, now: float) -> Text:
    if game.status == game_pb2.STATUS_FINISHED:
        return Text.assemble(result(game), style="bold")
    if game.paused:
        return Text("The game is paused. No clock is running.", "bold")
    left = game.deadline.ToMilliseconds() / 1000 - now
    if not started(game):
        missing = sum(seat.open or seat.reserved for seat in game.seats)
        status = Text(f"Waiting for {count(missing, 'more player')}.")
        if game.HasField("deadline"):
            status.append(f" {_after_the_wait(game)} in {span(left)}.", "dim")
        return status
    if game.viewer_seat and game.seats[game.viewer_seat - 1].autoplay:
        return with_examples("A bot is playing for you. Type `back` to take over.")
    if game.legal_moves:
        status = with_examples(renderer(game).question(game))
    else:
        awaited = listed(player(game, seat, "you") for seat in game.to_act)
        status = Text.assemble("Waiting for ", awaited, ".")
    if game.HasField("deadline"):
        status.append(f" {span(left)} left.", "bold red" if left < 10 else "dim")
    return status
