"""Shift's hands in pictures, and its moves in words."""

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cardhall.v1 import shift_pb2 as pb
from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game
from cardhall.v1.shift_pb2 import ShiftView, Suit

from ..pieces import BACK, card, face, ink, nameplate, player
from ..text import count
from .moves import END_NAMES, SUIT_NAMES, spell

_LETTERS = {suit: name[0].upper() for suit, name in SUIT_NAMES.items()}


def facts(game: Game) -> list[str]:
    options = game.shift.options
    variants = {
        "Short-Shift": options.short_shift,
        "Perfect Knowledge": options.perfect_knowledge,
        "distinct pairs": options.distinct_pairs,
    }
    return [name for name, chosen in variants.items() if chosen]


def draw(game: Game, latest: Event | None) -> RenderableType:
    hands = Table.grid(padding=(1 if len(game.seats) <= 5 else 0, 2))
    for hand in game.shift.hands:
        hands.add_row(nameplate(game, hand.seat), _small_hand(hand), _role(game, hand.seat))
    if not game.viewer_seat:
        return hands
    mine = _large_hand(game.shift.hands[game.viewer_seat - 1])
    return Group(hands, Padding(mine, (1, 0, 0, 2), expand=False))


def narrate(game: Game, event: Event) -> Text:
    shift, move = event.shift, event.shift.move
    match move.WhichOneof("action"):
        case "arrange":
            return Text("got ready")
        case "rotate":
            cards = count(move.rotate.count, "card")
            return Text(f"shifted {cards} from the {END_NAMES[move.rotate.from_end]}")
        case "swipe":
            asked = player(game, move.swipe.target, "you")
            answer = "a hit" if shift.hit else "a miss"
            return Text.assemble("asked ", asked, " for ", _suit(move.swipe.suit), f": {answer}")
        case "give":
            return Text.assemble(
                "gave ", _suit(shift.suit), f" from the {END_NAMES[move.give.end]}"
            )
    placed = Text.assemble("placed ", _suit(shift.suit), f" on the {END_NAMES[move.place.end]}")
    if event.seat == shift.asker:
        return Text.assemble(placed, ", pushing out ", _suit(shift.pushed_out))
    return placed


def question(game: Game) -> Text:
    swipe = game.shift.swipe
    choices = " or ".join(f"`{spell(move)}`" for move in game.legal_moves)
    match game.shift.phase:
        case pb.SHIFT_PHASE_ARRANGE:
            order = game.shift.hands[game.viewer_seat - 1].suits
            example = "".join(_LETTERS[suit] for suit in reversed(order)).lower()
            return Text(f"Order your hand: `keep` it, or list it anew, such as `{example}`.")
        case pb.SHIFT_PHASE_TURN:
            return Text(f"Your turn. Try `shift left 2` or `{spell(game.legal_moves[-1])}`.")
        case pb.SHIFT_PHASE_GIVE:
            asker = player(game, swipe.asker)
            return Text.assemble(asker, " asks for ", _suit(swipe.suit), f": {choices}.")
    return Text.assemble("You were handed ", _suit(swipe.in_transit), f": {choices}.")


def _suit(suit: Suit.ValueType) -> Text:
    return card(_LETTERS[suit]) if suit else Text("a card")


def _role(game: Game, seat: int) -> Text:
    """The seat's part in a swipe that is under way."""
    swipe = game.shift.swipe
    if game.shift.phase == pb.SHIFT_PHASE_GIVE:
        return Text.assemble("owes ", _suit(swipe.suit)) if seat == swipe.target else Text()
    if swipe.asker and seat in game.to_act:
        return Text.assemble("holds ", _suit(swipe.in_transit))
    return Text()


def _small_hand(hand: ShiftView.Hand) -> Text:
    letters = [_LETTERS[suit] for suit in hand.suits]
    cards = [Text(f" {face(letter)} ", ink(letter)) for letter in letters]
    return _in_pairs(cards or [Text("░░░", BACK)] * hand.size, " ")


def _large_hand(hand: ShiftView.Hand) -> Text:
    letters = [_LETTERS[suit] for suit in hand.suits]
    rows = [
        _in_pairs([Text(row.format(face(letter)), ink(letter)) for letter in letters], " ")
        for row in ("╭───╮", "│ {} │", "╰───╯")
    ]
    ends = Text("left" + "right".rjust(len(rows[0]) - len("left")), "dim")
    return Text("\n").join([*rows, ends])


def _in_pairs(cards: list[Text], gap: str) -> Text:
    pairs = (Text(gap).join(cards[first : first + 2]) for first in range(0, len(cards), 2))
    return Text(gap + "  ").join(pairs)
