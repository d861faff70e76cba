"""Shift's moves as people type them."""

import re
import unicodedata
from itertools import permutations

from cardhall.v1 import shift_pb2 as pb
from cardhall.v1.game_pb2 import Game, Move
from cardhall.v1.shift_pb2 import End, ShiftMove, Suit

from ..pieces import SIGNS
from ..renderer import NotUnderstood
from ..text import folded

SUIT_NAMES = {
    pb.SUIT_HEARTS: "hearts",
    pb.SUIT_SPADES: "spades",
    pb.SUIT_CLUBS: "clubs",
    pb.SUIT_DIAMONDS: "diamonds",
}
END_NAMES = {pb.END_LEFT: "left", pb.END_RIGHT: "right"}

_SUITS = {
    word: suit
    for suit, name in SUIT_NAMES.items()
    for word in (name, name[:-1], name[0], SIGNS[name[0].upper()])
}
_ENDS = {word: end for end, name in END_NAMES.items() for word in (name, name[0])}
_NUMBERS = {"one": "1", "two": "2"}
_FILLER = {"a", "at", "card", "cards", "end", "for", "from", "it", "my", "on", "seat", "the"}
_VERBS = {
    **dict.fromkeys(("arrange", "order", "keep", "ok", "ready"), "arrange"),
    **dict.fromkeys(("shift", "rotate", "move"), "rotate"),
    **dict.fromkeys(("ask", "swipe"), "swipe"),
    **dict.fromkeys(("place", "put"), "place"),
    "give": "give",
}


def read(line: str, game: Game) -> Move:
    words = _words(line)
    verb = _VERBS[words.pop(0)] if words and words[0] in _VERBS else _implied_verb(words, game)
    if verb == "swipe":
        return Move(shift=ShiftMove(swipe=_swipe(words, line, game)))
    words = [_NUMBERS.get(word, word) for word in words if word not in _FILLER]
    match verb:
        case "arrange":
            move = ShiftMove(arrange=_arrange(words))
        case "rotate":
            move = ShiftMove(rotate=_rotate(words))
        case "give":
            move = ShiftMove(give=ShiftMove.Give(end=_end_to_give(words, game)))
        case _:
            move = ShiftMove(place=ShiftMove.Place(end=_end(words, "place")))
    return Move(shift=move)


def spell(move: Move) -> str:
    shift = move.shift
    match shift.WhichOneof("action"):
        case "arrange":
            order = " ".join(SUIT_NAMES[suit][0] for suit in shift.arrange.suits)
            return f"arrange {order}" if order else "keep"
        case "rotate":
            return f"shift {END_NAMES[shift.rotate.from_end]} {shift.rotate.count}"
        case "swipe":
            return f"ask {shift.swipe.target} {SUIT_NAMES[shift.swipe.suit]}"
        case "give":
            return f"give {END_NAMES[shift.give.end]}"
        case _:
            return f"place {END_NAMES[shift.place.end]}"


def _words(line: str) -> list[str]:
    return re.findall(r"[0-9]{1,6}|[^\W\d]+|[♥♠♣♦]", folded(line))


def _implied_verb(words: list[str], game: Game) -> str:
    """A bare `left` or `2 hearts` answers whatever is being asked."""
    if any(word in _ENDS for word in words):
        return {
            pb.SHIFT_PHASE_GIVE: "give",
            pb.SHIFT_PHASE_ASKER_PLACE: "place",
            pb.SHIFT_PHASE_TARGET_PLACE: "place",
        }.get(game.shift.phase, "rotate")
    if len(_suits(words)) > 2:
        return "arrange"
    if len(words) > 1 and words[-1] in _SUITS:
        return "swipe"
    raise NotUnderstood("That is not a move. Type `help` to see some.")


def _suits(words: list[str]) -> list[Suit.ValueType]:
    """The suits of `hearts spades`, `h s` or `hs`. Empty if anything else is among them."""
    parts = [part for word in words for part in ([word] if word in _SUITS else word)]
    return [_SUITS[part] for part in parts] if set(parts) <= _SUITS.keys() else []


def _arrange(words: list[str]) -> ShiftMove.Arrange:
    if words and not _suits(words):
        raise NotUnderstood("List your suits from left to right, such as `h s c d h s c d`.")
    return ShiftMove.Arrange(suits=_suits(words))


def _rotate(words: list[str]) -> ShiftMove.Rotate:
    """Reads `left`, `left to right` and `to right` alike."""
    counts = [int(word) for word in words if word.isdecimal()] or [1]
    way = [END_NAMES[_ENDS[w]] if w in _ENDS else w for w in words if not w.isdecimal()]
    for end, other in permutations(END_NAMES):
        leaves, arrives = END_NAMES[end], END_NAMES[other]
        if len(counts) == 1 and way in ([leaves], [leaves, "to", arrives], ["to", arrives]):
            return ShiftMove.Rotate(from_end=end, count=counts[0])
    raise NotUnderstood("Name the end and how many cards, such as `shift left 2`.")


def _swipe(words: list[str], line: str, game: Game) -> ShiftMove.Swipe:
    if words and words[-1] in _SUITS:
        *who, suit = words
    elif words and words[0] in _SUITS:
        suit, *who = words
    else:
        who = []
    if not who:
        raise NotUnderstood("Name a seat and a suit, such as `ask 2 hearts`.")
    return ShiftMove.Swipe(target=_seat(who, line, game), suit=_SUITS[suit])


def _seat(words: list[str], line: str, game: Game) -> int:
    """The seat that a number, a name or the start of a name stands for."""
    words = [word for word in words if word not in _FILLER] or words
    if len(words) == 1 and words[0].isdecimal():
        return int(words[0])
    typed = " ".join(words)
    names = {seat.seat: " ".join(_words(seat.name)) for seat in game.seats}
    seats = [seat for seat, name in names.items() if name == typed] or [
        seat for seat, name in names.items() if name.startswith(typed)
    ]
    if len(seats) > 1:  # Accents may tell Zoë from Zoe.
        seats = [seat for seat in seats if _spells(line, game.seats[seat - 1].name, typed)] or seats
    if len(seats) != 1:
        problem = "More than one seat has" if seats else "No seat has"
        raise NotUnderstood(f"{problem} that name. Use its number, such as `ask 2 hearts`.")
    return seats[0]


def _spells(line: str, name: str, typed: str) -> bool:
    """Whether the line has the part of the name that was typed, accent for accent."""
    line, name = (unicodedata.normalize("NFC", text).casefold() for text in (line, name))
    return name[: len(typed)] in line


def _end_to_give(words: list[str], game: Game) -> End.ValueType:
    ends = [move.shift.give.end for move in game.legal_moves if move.shift.HasField("give")]
    return ends[0] if len(ends) == 1 and not words else _end(words, "give")


def _end(words: list[str], verb: str) -> End.ValueType:
    ends = {_ENDS[word] for word in words if word in _ENDS}
    if len(ends) != 1:
        raise NotUnderstood(f"Name one end: `{verb} left` or `{verb} right`.")
    return ends.pop()
