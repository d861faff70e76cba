"""Games to test with, and ways to play them."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

from cardhall.v1.game_pb2 import STATUS_FINISHED
from tests.harness.worker import API_KEY

OPEN = {"open": True}

DRAW = {"gridlock": {"draw": {}}}
SKIP = {"gridlock": {"skip": {}}}
SWAP = {"gridlock": {"swap": {"first": "a1", "second": "b1"}}}
ARRANGE = {"shift": {"arrange": {}}}
ROTATE = {"shift": {"rotate": {"from_end": "END_LEFT", "count": 1}}}

BOARD = """
    2S  9S  4S  JS  6S
    9H  2H  JH  4H  KH
    4C  JC  6C  KC  2C
    JD  4D  KD  6D  9D
    6H  KS  2D  9C  QS
""".split()  # noqa: SIM905
"""No set is on it, and SWAP makes none, so SWAP is always legal."""


def gridlock_position(first="10H AS 3S 5S", second="7S 8S 7H 8H", deck="AH 3H 5H QH"):
    hands = [{"cards": cards.split()} for cards in (first, second)]
    return {"position": {"board": BOARD, "hands": hands, "deck": deck.split()}}


def shift_position(*hands):
    suits = {"H": "SUIT_HEARTS", "S": "SUIT_SPADES", "C": "SUIT_CLUBS", "D": "SUIT_DIAMONDS"}
    return {"position": {"hands": [{"suits": [suits[card] for card in hand]} for hand in hands]}}


def players(count):
    return [{"name": f"Player {seat}"} for seat in range(1, count + 1)]


def secret():
    return str(uuid.uuid4())


class Table:
    """A new game, by default two seats of Gridlock on BOARD, with a caller for each role."""

    def __init__(self, api, **request):
        if "shift" not in request:
            request.setdefault("gridlock", gridlock_position())
        request.setdefault("seats", players(3 if "shift" in request else 2))
        self.created = api.but(token=API_KEY).CreateGame(**request)
        self.id = self.created.game.game_id
        self.watcher = api.but(token=None, game_id=self.id)
        self.operator = self.watcher.but(token=API_KEY)
        self.guest = self.watcher.but(token=self.created.invite_token)
        self.host = self.watcher.but(token=self.created.host_token)
        self.tokens = {entry.seat: entry.token for entry in self.created.seat_tokens}

    def __getitem__(self, seat):
        return self.watcher.but(token=self.tokens[seat])

    def join(self, name="Guest", **fields):
        joined = self.guest.JoinGame(name=name, **fields)
        self.tokens[joined.seat] = joined.seat_token
        return joined

    def assign(self, seat, occupant, **fields):
        assigned = self.operator.AssignSeat(seat=seat, occupant=occupant, **fields)
        self.tokens[seat] = assigned.seat_token
        return assigned

    def swap(self, times=1):
        """Make that many moves in the default game. Returns the last response."""
        game = self.operator.game()
        for _ in range(times):
            response = self[game.to_act[0]].move(SWAP)
            game = response.game
        return response

    def play(self, chance, wires=None):
        """Play at random to the end, each call on any of `wires`. Yields each response."""

        def anywhere(caller):
            return caller.but(wire=chance.choice(wires or [caller.wire]))

        game = anywhere(self.operator).game()
        while game.status != STATUS_FINISHED:
            seat = self[chance.choice(game.to_act)]
            moves = anywhere(seat).game(include_legal_moves=True).legal_moves
            response = anywhere(seat).move(
                chance.choice(moves), expected_version=game.version, request_id=secret()
            )
            game = response.game
            yield response


def without_presence(game):
    """The game as its history shows it."""
    for seat in game.seats:
        seat.connected = False
        seat.ClearField("away_since")
        seat.ClearField("claimable_time")
    return game


def versions(events):
    return [event.version for event in events]


def events_of(messages):
    return [event for message in messages for event in message.events]


def read_until(stream, done):
    """The stream's messages, up to the first of which `done` holds."""
    messages = []
    for message in stream:
        messages.append(message)
        if done(message):
            return messages
        assert len(messages) < 300, "the stream goes on, but the message never comes"
    raise AssertionError(f"the stream ended after {messages[-1:]}")


def read_to(stream, version):
    return read_until(stream, lambda message: version in versions(message.events))


def at_once(calls):
    """Start all `calls` at the same instant. Returns their results, in order."""
    barrier = threading.Barrier(len(calls))

    def run(call):
        barrier.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
