"""Cards and seats as both games draw them. A sign or number always goes with a colour."""

from collections.abc import Iterable

from rich.text import Text

from cardhall.v1.game_pb2 import BOT_GREEDY, BOT_RANDOM, BOT_STRONG, Game

from .text import printable

SIGNS = {"H": "♥", "S": "♠", "C": "♣", "D": "♦"}
LEVELS = {BOT_RANDOM: "random", BOT_GREEDY: "greedy", BOT_STRONG: "strong"}
PAPER = "color(255)"
BACK = "color(68)"

_INKS = {"H": "color(160)", "S": "color(16)", "C": "color(28)", "D": "color(26)"}
_SEAT_COLOURS = (153, 222, 157, 218, 183, 216, 123, 229, 250, 187)
_LONGEST_NAME = 20


def seat_colour(seat: int) -> str:
    return f"color({_SEAT_COLOURS[(seat - 1) % len(_SEAT_COLOURS)]})"


def face(card: str) -> str:
    """`10H` as `10♥`, and Shift's `H` as `♥`."""
    return printable(card[:-1]) + SIGNS.get(card[-1:], "?")


def ink(card: str, paper: str = PAPER) -> str:
    return f"{_INKS.get(card[-1:], 'black')} on {paper}"


def card(name: str) -> Text:
    """A card within a sentence."""
    return Text.assemble((face(name), ink(name)))


def badge(seat: int) -> Text:
    return Text.assemble((f"[{seat}]", f"color(16) on {seat_colour(seat)}"))


def player(game: Game, seat: int, you: str = "You") -> Text:
    """A seat within a sentence. The number keeps one player from posing as another."""
    return Text(you) if seat == game.viewer_seat else named(seat, game.seats[seat - 1].name)


def named(seat: int, name: str, width: int = _LONGEST_NAME) -> Text:
    shown = Text(printable(name) or "open seat", "bold" if name else "dim")
    shown.truncate(width, overflow="ellipsis")
    return Text.assemble(badge(seat), " ", shown)


def is_away(game: Game, seat: int) -> bool:
    """Only a game with an `away_time` expects its people to hold a stream."""
    return game.HasField("away_time") and game.seats[seat - 1].HasField("away_since")


def missed(game: Game) -> list[int]:
    """The seats that the game waits for in vain, in the order in which they can be claimed."""
    gone = [s for s in game.seats if s.HasField("claimable_time") and s.seat != game.viewer_seat]
    return [seat.seat for seat in sorted(gone, key=lambda seat: seat.claimable_time.ToDatetime())]


def nameplate(game: Game, seat: int) -> Text:
    """A seat at the table, with an arrow if it is to move."""
    sitter = game.seats[seat - 1]
    notes = (
        (sitter.resigned, "resigned"),
        (sitter.reserved, "awaited"),
        (sitter.autoplay, "auto"),
        (seat == game.viewer_seat, "you"),
        (is_away(game, seat), "away"),
    )
    note = next((f" ({word})" for applies, word in notes if applies), "")
    arrow = "▶ " if seat in game.to_act else "  "
    name = named(seat, sitter.name, _LONGEST_NAME - len(note))
    return Text.assemble((arrow, "bold"), name, (note, "dim"))


def listed(items: Iterable[Text], link: str = "and") -> Text:
    """`a, b and c`."""
    *most, last = items
    return Text.assemble(Text(", ").join(most), f" {link} ", last) if most else last
