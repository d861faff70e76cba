"""What a player may see and do with their own token."""

from contextlib import closing
from functools import partial

import pytest

from cardhall.v1.game_pb2 import STATUS_PLAYING
from cardhall_server.store.keys import digest
from tests.harness.callers import Caller, Grpc, refused
from tests.harness.identity import new_player, sign
from tests.harness.tables import (
    ARRANGE,
    DRAW,
    OPEN,
    SWAP,
    Table,
    at_once,
    read_to,
    secret,
    without_presence,
)
from tests.harness.websocket import SOCKETS
from tests.harness.worker import API_KEY, Worker

BOT = {"bot": "BOT_RANDOM"}


class Player:
    def __init__(self, api):
        self.id = new_player()
        self.api = api.but(token=sign(self.id))
        self.seat = {"name": "Someone", "player_id": self.id}

    def at(self, table):
        return self.api.but(game_id=table.id)

    def games(self, **filters):
        return [game.game_id for game in self.api.ListGames(**filters).games]


@pytest.fixture
def ann(api):
    return Player(api)


@pytest.fixture
def bob(api):
    return Player(api)


def test_a_player_sees_and_plays_their_seat_as_its_token_does(api, ann, bob):
    table = Table(api, seats=[ann.seat, bob.seat], labels={"league": "gold"})
    view = table[1].game(include_legal_moves=True)
    view.seats[0].player_id = ann.id
    assert ann.at(table).game(include_legal_moves=True) == view
    request = {"move": SWAP, "request_id": secret()}
    first = ann.at(table).SubmitMove(**request)
    assert ann.at(table).SubmitMove(**request).event == first.event
    assert bob.at(table).SubmitMove(**request).event.seat == 2
    events = table[2].events()
    events[0].created.seats[1].player_id = bob.id
    assert bob.at(table).events() == events
    with refused("NOT_ALLOWED"):
        bob.at(table).but(seat=1).game()
    assert bob.at(table).Resign().game.outcome.winner == 1


def test_others_only_watch_and_never_a_private_game(api, ann, bob):
    seats = [ann.seat, bob.seat | BOT]
    public, private = (
        Table(api, seats=seats),
        Table(api, seats=seats, visibility="VISIBILITY_PRIVATE"),
    )
    assert bob.at(public).game() == public.watcher.game()
    with refused("NOT_ALLOWED"):
        bob.at(public).move(SWAP)
    with refused("GAME_NOT_FOUND"):
        bob.at(private).game()
    assert ann.at(private).game().viewer_seat == 1


def test_an_id_in_two_seats_is_refused(api, ann):
    player = ann.at(Table(api, seats=[ann.seat, ann.seat]))
    for call, fields in ("GetGame", {}), ("StreamState", {}), ("SubmitMove", {"move": SWAP}):
        assert player.attempt(call, **fields).reason == "NOT_ALLOWED"


def check_play_until_expiry(api):
    table = Table(api, seats=[(ann := Player(api)).seat, {"name": "South"}])
    with closing(api.wire.play({})) as stream:
        stream.send(attach={"game_id": table.id}, credential=sign(ann.id, lifetime=3))
        stream.send(submit={"move": DRAW})
        assert next(message for message in stream if message.request_id).move_version == 2
        with refused("TOKEN_EXPIRED"):
            list(stream)


def test_a_play_stream_takes_moves_until_the_token_expires(worker, connect):
    """A token must last until its move is made on a slow machine, so all wait together."""
    at_once([partial(check_play_until_expiry, connect(worker, wire)) for wire in (Grpc, *SOCKETS)])


def test_a_stream_follows_its_player_into_a_seat_and_ends_when_they_lose_it(api, ann, elsewhere):
    table = Table(api, seats=[OPEN, {"name": "South"}], visibility="VISIBILITY_LISTED")
    with ann.at(table).but(wire=elsewhere).StreamState() as stream:
        assert next(stream).game.viewer_seat == 0
        ann.at(table).JoinGame(name="Ann")
        streamed = read_to(stream, 2)[-1].game
        assert without_presence(streamed) == without_presence(ann.at(table).game())
        table.assign(1, {"name": "Cat"})
        with refused("NOT_ALLOWED"):
            read_to(stream, 3)
    with refused("NOT_ALLOWED"):
        ann.at(table).move(SWAP)


def test_joining_takes_a_listed_game_or_its_invite_token(api, ann, bob):
    listed, unlisted, private = (
        Table(api, seats=[OPEN, OPEN], visibility=f"VISIBILITY_{visibility}")
        for visibility in ("LISTED", "UNLISTED", "PRIVATE")
    )
    joined = ann.at(listed).JoinGame(name="Ann")
    assert (joined.seat, joined.game.viewer_seat, joined.seat_token) == (1, 1, "")
    assert listed.operator.game().seats[0].player_id == joined.game.seats[0].player_id == ann.id
    with refused("NOT_ALLOWED", field="player_id"):
        bob.at(listed).JoinGame(name="Bob", player_id=ann.id)
    for table, reason in (unlisted, "NOT_ALLOWED"), (private, "GAME_NOT_FOUND"):
        for wrong in "", "é", listed.created.invite_token, table.created.host_token:
            with refused(reason):
                ann.at(table).JoinGame(name="Ann", invite_token=wrong)
        ann.at(table).JoinGame(name="Ann", invite_token=table.created.invite_token)
        assert ann.at(table).game().viewer_seat == 1
    with refused("INVALID_REQUEST", field="invite_token"):
        unlisted.watcher.JoinGame(name="Cat", invite_token=unlisted.created.invite_token)


def test_a_player_holds_one_seat_however_often_they_join(rpc, wires):
    table = Table(rpc, seats=[OPEN] * 3, shift={}, visibility="VISIBILITY_LISTED")
    ann, bob = Player(rpc).at(table), Player(rpc).at(table)
    joins = at_once([lambda wire=wire: ann.but(wire=wire).JoinGame(name="Ann") for wire in wires])
    assert {(joined.seat, joined.game.version) for joined in joins} == {(1, 2)}

    ann.Resign(request_id=(leave := secret()))
    assert ann.JoinGame(name="Ann", request_id=(join := secret())).seat == 1
    assert bob.JoinGame(name="Ann", request_id=join).seat == 2
    ann.Resign(request_id=leave)
    assert ann.game().viewer_seat == 1


def test_a_player_lists_their_own_games_and_sees_only_their_own_id(api, ann, bob):
    shared = Table(api, seats=[bob.seat, ann.seat], labels={"league": "gold"})
    lobby = Table(api, seats=[bob.seat, OPEN], visibility="VISIBILITY_LISTED")
    [game] = ann.api.ListGames().games
    assert [seat.player_id for seat in game.seats] == ["", ann.id]
    game.seats[1].ClearField("player_id")
    assert game == shared.watcher.game()

    assert ann.games(player_id=ann.id) == [shared.id]
    with refused("NOT_ALLOWED", field="player_id"):
        ann.games(player_id=bob.id)
    for caller in ann.api, api, api.but(token=API_KEY):
        ids = [game.game_id for game in caller.ListGames(listed=True).games]
        assert (lobby.id in ids, shared.id in ids) == (True, False)
    Table(api, seats=[bob.seat, OPEN])
    assert bob.games(listed=True, player_id=bob.id, page_size=1) == [lobby.id]


def test_to_act_lists_the_games_that_wait_for_the_player(api, ann, bob, redis_server):
    duel = Table(api, seats=[ann.seat, bob.seat], allow_hints=True)
    shift = Table(api, seats=[ann.seat, bob.seat, {"name": "Cat"}], shift={})
    Table(api, seats=[ann.seat, OPEN])

    def waiting():
        return [player.games(to_act=True) for player in (ann, bob)]

    assert waiting() == [[shift.id, duel.id], [shift.id]]
    assert ann.games(to_act=True, kind="GAME_KIND_GRIDLOCK") == [duel.id]
    page = api.but(token=API_KEY).ListGames(player_id=ann.id, to_act=True, page_size=1)
    assert ann.games(player_id=ann.id, to_act=True, page_token=page.next_page_token) == [duel.id]
    with refused("INVALID_REQUEST", field="page_token"):
        ann.games(player_id=ann.id, page_token=page.next_page_token)
    for caller in api, api.but(token=API_KEY):
        with refused("INVALID_REQUEST", field="to_act"):
            caller.ListGames(to_act=True)

    ann.at(shift).move(ARRANGE)
    duel.swap()
    assert waiting() == [[], [shift.id, duel.id]]
    bob.at(shift).Resign()
    duel.assign(2, ann.seat)
    assert waiting() == [[duel.id], []]
    duel.operator.DeleteGame()
    assert not redis_server.client.keys(f"*to-act-{digest(ann.id)}*")
    assert not redis_server.client.keys(f"*to-act-{digest(bob.id)}*")


def test_by_default_a_player_creates_nothing(ann):
    with refused("NOT_ALLOWED") as caught:
        ann.api.CreateGame(gridlock={}, seats=[{"name": "Ann"}, BOT])
    assert "--players-may-create" in caught.value.message


@pytest.fixture(scope="module")
def creating(redis_server):
    flags = "--players-may-create", "--player-creates=3"
    with Worker(redis_server.url, *flags) as worker, closing(Grpc(worker)) as wire:
        yield Caller(wire)


def create(player, *others, **fields):
    return player.api.CreateGame(gridlock={}, seats=[{"name": "Ann"}, *others], **fields)


def test_a_creator_takes_the_first_seat_and_is_given_no_token(creating):
    ann, bob, request_id = Player(creating), Player(creating), secret()
    created = create(ann, OPEN, BOT, request_id=request_id)
    assert (list(created.seat_tokens), created.host_token) == ([], "")
    assert (created.game.allow_hints, created.game.allow_rematch) == (False, False)
    assert ann.games() == [created.game.game_id]
    assert create(ann, OPEN, BOT, request_id=request_id) == created
    assert create(bob, OPEN, BOT, request_id=request_id).game.game_id != created.game.game_id

    for seats in [OPEN, OPEN], [BOT, OPEN], [ann.seat, {"name": "Bob"}], [bob.seat, OPEN]:
        with refused("NOT_ALLOWED"):
            ann.api.CreateGame(gridlock={}, seats=seats)
    for other, fields in (ann.seat | BOT, {}), (OPEN, {"labels": {"a": "b"}}):
        with refused("NOT_ALLOWED"):
            create(ann, other, **fields)


def test_a_creator_hosts_with_their_own_token_and_seats_no_person(creating):
    ann, bob = Player(creating), Player(creating)
    game_id = create(ann, OPEN, OPEN, visibility="VISIBILITY_PRIVATE").game.game_id
    host, guest = (player.api.but(game_id=game_id) for player in (ann, bob))
    guest.JoinGame(name="Bob", invite_token=host.GetInvite().invite_token)
    for call in "GetInvite", "StartGame", "EndGame":
        assert guest.attempt(call).reason == "NOT_ALLOWED"
    for person in {"name": "Cat"}, ann.seat, ann.seat | BOT:
        with refused("NOT_ALLOWED"):
            host.AssignSeat(seat=3, occupant=person)
    assert host.AssignSeat(seat=2, occupant=OPEN).seat_token == ""
    with refused("GAME_NOT_FOUND"):
        guest.game()
    assert host.StartGame(request_id=(start := secret())).game.status == STATUS_PLAYING
    assert host.StartGame(request_id=start).event.HasField("started")
    with refused("NOT_ALLOWED"):
        host.EndGame()


def test_only_a_creator_who_is_still_seated_is_host(creating):
    ann, bob = Player(creating), Player(creating)
    game_id = create(ann, OPEN).game.game_id
    creating.but(token=API_KEY).AssignSeat(game_id=game_id, seat=1, occupant=bob.seat)
    by_key = Table(creating, seats=[ann.seat, OPEN])
    for player, game in (ann, game_id), (bob, game_id), (ann, by_key.id):
        with refused("NOT_ALLOWED"):
            player.api.StartGame(game_id=game)
    game_id = create(ann, OPEN).game.game_id
    assert ann.api.AssignSeat(game_id=game_id, seat=1, occupant=BOT).game.viewer_seat == 0


def test_each_player_has_an_allowance_of_their_own(creating):
    ann, bob = Player(creating), Player(creating)
    for _ in range(2):
        create(ann, OPEN)
    matched = ann.api.FindMatch(name="Ann", gridlock={}, pool=secret())
    assert (matched.seat, matched.seat_token) == (1, "")
    with refused("RATE_LIMITED"):
        create(ann, OPEN)
    with refused("RATE_LIMITED"):
        ann.api.FindMatch(name="Ann", gridlock={})
    create(bob, OPEN)
