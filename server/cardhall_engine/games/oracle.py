"""What the tests that every game must pass need to know of one game."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping, MutableSequence, Sequence
from copy import deepcopy
from random import Random
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from cardhall.v1.card_pb2 import card as card_option

State = TypeVar("State")


class Oracle(Generic[State]):
    """A test oracle: a second statement of a game's cards and secrets, to test its rules against.

    An oracle must not call the rules' code, or the tests would compare that code with itself. The
    defaults suit a state that keeps its secrets in fields named `hands` and `deck`. Most other
    games need to write only `hidden`.
    """

    has_secrets = True
    """False for a game in which everyone sees every card."""
    moves_per_turn = 32
    """The greatest number of moves that one turn can take."""

    def hidden(self, state: State, viewer: int) -> Iterable[MutableSequence[Any]]:
        """Returns the state's own lists of the cards that the viewer may not know."""
        for seat, hand in enumerate(getattr(state, "hands", ()), 1):
            if seat != viewer:
                yield getattr(hand, "cards", hand)
        yield getattr(state, "deck", [])

    def cards(self, state: State, view: Any) -> Sequence[Any]:
        """Returns every card of the game, sorted. `view` is the view that hides nothing.

        The default is the cards in the fields that the proto marks: the state's fields, or else the
        view's.
        """
        found = list(marked_cards(state)) if isinstance(state, Message) else []
        return sorted(found or marked_cards(view))

    def disguised(self, state: State, viewer: int, chance: Random) -> State:
        """Returns the state with everything that the viewer may not know changed at random."""
        twin = deepcopy(state)
        places = list(self.hidden(twin, viewer))
        pool = [card for place in places for card in place]
        chance.shuffle(pool)
        for place in places:
            place[:] = [pool.pop() for _ in place]
        return twin

    def disguised_play(
        self, state: State, after: State, seat: int, move: Any, viewer: int, chance: Random
    ) -> tuple[State, Any]:
        """Returns a state and a move that the viewer must not be able to tell from these two.

        `after` is the state that the move led to. The default exchanges the cards that are hidden
        both before and after the move, in the state and in the move alike.
        """
        twin, twin_move = deepcopy(state), deepcopy(move)
        places = list(self.hidden(twin, viewer))
        before = [card for place in places for card in place]
        later = [card for place in self.hidden(after, viewer) for card in place]
        secret = [card for card in dict.fromkeys(before) if before.count(card) == later.count(card)]
        exchanged = dict(zip(secret, chance.sample(secret, len(secret)), strict=True))
        for place in places:
            place[:] = [exchanged.get(card, card) for card in place]
        for message, name in _marked_fields(twin_move):
            if isinstance(held := getattr(message, name), str):
                setattr(message, name, exchanged.get(held, held))
            elif isinstance(held, MutableMapping):
                held.update({key: exchanged.get(card, card) for key, card in held.items()})
            else:
                held[:] = [exchanged.get(card, card) for card in held]
        return twin, twin_move

    def revealed(self, state: State, seat: int, move: Any, viewer: int) -> object:
        """Returns what the move may tell the viewer about cards that stay hidden, such as whether
        a hand holds the suit that was asked for."""
        return None

    def candidates(self) -> Sequence[Any]:
        """Returns clean moves to try, legal or not, among which is every move that can be legal.
        With no candidates, the tests try moves that were legal at other times."""
        return ()

    def is_unlisted(self, state: State, seat: int, move: Any) -> bool:
        """Whether the move is legal although `legal_moves` leaves it out."""
        return False

    def position(
        self, variants: Mapping[str, bool], seats: int, chance: Random
    ) -> dict[str, Any] | None:
        """Returns the fields of a random `position` option, or None if the game has no
        positions."""
        return None


def marked_cards(message: Message) -> Iterator[str]:
    """Every card in the fields of a message that have the option `cardhall.v1.card`."""
    for part, name in _marked_fields(message):
        held = getattr(part, name)
        held = held.values() if isinstance(held, Mapping) else held
        yield from filter(None, [held] if isinstance(held, str) else held)


def _marked_fields(message: Message) -> Iterator[tuple[Message, str]]:
    for field, value in message.ListFields():
        if field.GetOptions().Extensions[card_option]:
            yield message, field.name
        elif field.message_type:
            parts = value.values() if isinstance(value, Mapping) else value
            for part in parts if field.is_repeated else [value]:
                if isinstance(part, Message):
                    yield from _marked_fields(part)
