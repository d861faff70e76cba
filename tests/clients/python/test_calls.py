"""Every call and every kind of error, against a real worker."""

import inspect
import pickle
import uuid
from datetime import timedelta

import grpc
import pytest

import cardhall
from cardhall import gridlock, shift, v1
from cardhall.v1.service_pb2 import GetGameRequest
from tests.clients.python.tables import advance, duel


def test_the_two_clients_have_one_shape():
    def shape(kind):
        public = inspect.getmembers(kind, inspect.isfunction)
        return {n: inspect.signature(f).parameters for n, f in public if not n.startswith("_")}

    assert shape(cardhall.Client) == shape(cardhall.AsyncClient)
    assert shape(cardhall.Player) == shape(cardhall.AsyncPlayer)


def test_every_option_of_a_new_game_reaches_the_server(client):
    created = client.create_game(
        cardhall.ShiftOptions(short_shift=True),
        [
            cardhall.SeatSpec(name="North", player_id="n"),
            cardhall.bot("greedy"),
            cardhall.open_seat(),
        ],
        first_seat=2,
        max_turns=7,
        seed="a seed",
        visibility=cardhall.Visibility.VISIBILITY_PRIVATE,
        move_time=timedelta(minutes=5),
        on_timeout=cardhall.OnTimeout.ON_TIMEOUT_RESIGN,
        labels={"league": "winter"},
    )
    game = client.get_game(created.game.game_id)
    assert [(s.player_id, s.bot, s.open) for s in game.seats] == [
        ("n", 0, False),
        ("", cardhall.Bot.BOT_GREEDY, False),
        ("", 0, True),
    ]
    assert (game.shift.options.short_shift, game.max_turns, game.preset) == (True, 7, True)
    assert game.visibility == cardhall.Visibility.VISIBILITY_PRIVATE
    assert game.clock.move_time.seconds == 300
    assert game.clock.on_timeout == cardhall.OnTimeout.ON_TIMEOUT_RESIGN
    assert game.labels == {"league": "winter"}
    assert next(client.list_events(game.game_id)).created.first_seat == 2


def test_a_game_from_invitation_to_deletion(client):
    created = client.create_game(cardhall.GridlockOptions(), ["North", cardhall.open_seat()])
    game_id, invited = created.game.game_id, client.using(created.invite_token)
    with pytest.raises(cardhall.GameNotStarted):
        client.acting_for(1).submit_move(created.game, gridlock.draw())

    joined = invited.join_game(game_id, "South")
    with pytest.raises(cardhall.GameFull):
        invited.join_game(game_id, "East")

    south = client.using(joined.seat_token)
    assert south.get_game(game_id).viewer_seat == joined.seat == 2
    assert south.get_game(game_id, at_version=1).status == cardhall.Status.STATUS_WAITING
    final = south.resign(game_id).game
    assert final.outcome.winner == 1
    with pytest.raises(cardhall.GameOver):
        client.acting_for(1).submit_move(final, gridlock.draw())

    client.delete_game(game_id)
    with pytest.raises(cardhall.NotFound):
        client.delete_game(game_id)


def test_lists_run_over_their_pages(client):
    player = cardhall.SeatSpec(name="North", player_id=str(uuid.uuid4()))
    options = cardhall.GridlockOptions()
    ids = [client.create_game(options, [player, "South"]).game.game_id for _ in range(5)]
    listed = list(client.list_games(player_id=player.player_id, page_size=2))
    assert sorted(game.game_id for game in listed) == sorted(ids)
    for narrower in {"kind": cardhall.GameKind.GAME_KIND_SHIFT}, {"status": "STATUS_FINISHED"}:
        assert not list(client.list_games(player_id=player.player_id, **narrower))

    advance(client, ids[0], 5)
    events = client.list_events(ids[0], after_version=1, page_size=2)
    assert [event.version for event in events] == [2, 3, 4, 5, 6]


def test_a_refusal_carries_its_reason_and_details(client):
    game = client.get_game(duel(client))
    north, south = client.acting_for(1), client.acting_for(1).acting_for(2)
    with pytest.raises(cardhall.NotYourTurn):
        south.submit_move(game, gridlock.draw())
    with pytest.raises(cardhall.InvalidRequest, match="f6") as invalid:
        north.submit_move(game, gridlock.swap("f6", "a1"))
    assert invalid.value.field == "move.gridlock.swap.first"
    with pytest.raises(cardhall.IllegalMove) as illegal:
        north.submit_move(game, gridlock.replace("a1", game.gridlock.board[1]))

    error = pickle.loads(pickle.dumps(illegal.value))
    assert (error.code, error.reason) == (grpc.StatusCode.FAILED_PRECONDITION, "ILLEGAL_MOVE")
    assert error.rule == "CARD_NOT_HELD"


def test_a_move_counts_once_and_only_in_the_game_that_it_was_chosen_in(client):
    game, north, once = client.get_game(duel(client)), client.acting_for(1), str(uuid.uuid4())
    first = north.submit_move(game, gridlock.draw(), request_id=once, include_legal_moves=True)
    assert len(first.game.legal_moves) == 5
    assert north.submit_move(game, gridlock.draw(), request_id=once).event == first.event
    with pytest.raises(cardhall.RequestIdReused):
        north.submit_move(game, gridlock.skip(), request_id=once)
    with pytest.raises(cardhall.VersionConflict):
        north.submit_move(game, first.game.legal_moves[0])


def test_seats_arrange_from_the_same_version(client):
    game = client.create_game(cardhall.ShiftOptions(), ["North", "East", "South"]).game
    order = ["hearts", " Spades", cardhall.Suit.SUIT_CLUBS, "DIAMONDS"] * 2
    for seat in 1, 2, 3:
        arranged = client.acting_for(seat).submit_move(game, shift.arrange(*order)).game
    assert arranged.shift.hands[2].suits == [1, 2, 3, 4] * 2


def test_the_builders_play_a_swipe_and_a_rotation(client):
    options = cardhall.ShiftOptions(position={"hands": [{"suits": [1, 2, 3, 4] * 2}] * 3})
    game = client.create_game(options, ["North", "East", "South"]).game
    for seat, move in [
        (1, shift.swipe(2, "hearts")),
        (2, shift.give("left")),
        (1, shift.place("left")),
        (2, shift.place("right")),
        (2, shift.rotate("right", 2)),
    ]:
        game = client.acting_for(seat).submit_move(game, move).game
    assert game.shift.hands[1].suits == [4, 4, 2, 3, 4, 1, 2, 3]


def test_credentials(client):
    game_id = duel(client, visibility=cardhall.Visibility.VISIBILITY_PRIVATE)
    other = client.create_game(cardhall.GridlockOptions(), ["North", "South"])
    with pytest.raises(cardhall.NotFound):
        client.using(None).get_game(game_id)
    with pytest.raises(cardhall.Unauthenticated):
        client.using("wrong").get_game(game_id)
    with pytest.raises(cardhall.Unauthenticated), client.using("wrong").play(game_id):
        pass
    with pytest.raises(cardhall.PermissionDenied):
        client.using(other.seat_tokens[0].token + "\n").delete_game(other.game.game_id)


def test_only_the_first_client_closes_the_connection(client):
    game_id, north = duel(client), client.acting_for(1)
    north.close()
    assert north.get_game(game_id).viewer_seat == 1
    client.close()
    with pytest.raises(cardhall.ClientClosed):
        north.get_game(game_id)


async def test_the_raw_stubs(worker):
    with cardhall.Client(worker.grpc, credential=worker.api_key) as client:
        request, metadata = GetGameRequest(game_id=duel(client)), client.acting_for(2).metadata
        assert client.stub.GetGame(request, metadata=metadata).game.viewer_seat == 2
    async with cardhall.AsyncClient(worker.grpc) as client:
        assert (await client.stub.GetGame(request, metadata=metadata)).game.viewer_seat == 2


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda c: cardhall.Client(timeout=0), "above 0"),
        (lambda c: c.using(""), "not empty"),
        (lambda c: c.using("two\nlines"), "one line"),
        (lambda c: c.create_game("shift", ["North"]), "ShiftOptions"),
        (lambda c: c.create_game(cardhall.ShiftOptions(), "North"), "each seat"),
        (lambda c: c.submit_move("an id", gridlock.draw()), "the Game"),
        (lambda c: shift.rotate("up"), "'up': choose from left, right"),
        (lambda c: cardhall.bot("clever"), "random, greedy, strong"),
    ],
)
def test_a_slip_is_named_before_anything_is_sent(scripted, mistake, message):
    slip = pytest.raises((TypeError, ValueError), match=message)
    with cardhall.Client(scripted.address) as client, slip:
        mistake(client)
    assert not scripted.heard


def test_every_message_is_in_the_package_of_its_version():
    for module in v1.event_pb2, v1.game_pb2, v1.gridlock_pb2, v1.service_pb2, v1.shift_pb2:
        for name in *module.DESCRIPTOR.message_types_by_name, *module.DESCRIPTOR.enum_types_by_name:
            assert getattr(v1, name) is getattr(module, name)


def test_a_name_must_show(client):
    options = cardhall.GridlockOptions()
    game_id = client.create_game(options, ["❤\ufe0f", cardhall.open_seat()]).game.game_id
    for name in *"\u200b\u2800\u3164\0\ufe0f\u115f\uffa0\xad\U000e0020", " \u200d\u0301":
        for seat in name, cardhall.SeatSpec(name=name, bot=cardhall.Bot.BOT_RANDOM):
            with pytest.raises(cardhall.InvalidRequest, match="shows"):
                client.create_game(options, ["North", seat])
        with pytest.raises(cardhall.InvalidRequest, match="shows"):
            client.join_game(game_id, name)
    assert client.join_game(game_id, "Zoe\u0308").seat == 2
