"""Rematch and GetRematch."""

from contextlib import ExitStack, suppress
from functools import partial
from itertools import count

import pytest

from cardhall.v1.game_pb2 import BOT_RANDOM, REASON_CALLED_OFF, STATUS_PLAYING, STATUS_WAITING
from cardhall.v1.service_pb2 import ErasePlayerRequest, RematchRequest
from cardhall_engine.table.audit import audit
from cardhall_server.errors import GameOver, NotAllowed
from cardhall_server.redis.topology import partition_of
from tests.harness.callers import Refused, refused
from tests.harness.identity import sign
from tests.harness.stepped import SteppedService
from tests.harness.tables import OPEN, Table, at_once, players, secret
from tests.harness.wait import until


def finished(api, **request):
    table = Table(api, **{"allow_rematch": True} | request)
    table.operator.EndGame()
    return table


def place(taken):
    return taken.game.game_id, taken.seat, taken.seat_token


def at_next(caller, taken):
    return caller.but(game_id=taken.game.game_id)


def seat_of(table, taken):
    return at_next(table.watcher, taken).but(token=taken.seat_token)


def test_the_next_game_keeps_the_options_and_starts_when_every_person_has_called(api, elsewhere):
    table = Table(
        api,
        seats=[*players(2), {"bot": BOT_RANDOM}],
        gridlock={"diagonals": True},
        seed="fixed",
        first_seat=3,
        max_turns=77,
        clock={"bank": {"seconds": 60}},
        visibility="VISIBILITY_PRIVATE",
        labels={"league": "winter"},
        allow_rematch=True,
    )
    table.assign(2, {"name": "Substitute", "player_id": "sub"})
    last = table.operator.EndGame().game
    with refused("GAME_NOT_FOUND"):
        table.guest.GetRematch()

    first = table[1].Rematch()
    offer = table.guest.but(wire=elsewhere).GetRematch().game
    assert (offer.game_id, offer.status) == (first.game.game_id, STATUS_WAITING)
    assert [seat.reserved for seat in offer.seats] == [False, True, False]
    assert offer.deadline.seconds - offer.create_time.seconds == 3600
    assert not any((offer.viewer_seat, offer.labels, offer.seats[1].player_id))
    with refused("GAME_FULL"):
        at_next(table.operator, first).JoinGame(name="Stranger")

    second = table[2].but(wire=elsewhere).Rematch()
    assert (second.seat, second.game.status, second.game.to_act) == (2, STATUS_PLAYING, [1])
    assert seat_of(table, second).game().gridlock.hands[1].cards
    assert not any(hand.cards for hand in table[1].GetRematch().game.gridlock.hands)
    game = at_next(table.operator, first).game()
    for part in "clock", "max_turns", "visibility", "labels", "allow_rematch":
        assert getattr(game, part) == getattr(last, part)
    assert [(s.name, s.player_id, s.bot) for s in game.seats] == [
        (s.name, s.player_id, s.bot) for s in last.seats
    ]
    assert game.gridlock.options.diagonals
    assert not game.preset
    assert table.operator.game() == last
    with refused("GAME_NOT_FOUND"):
        at_next(table[1], first).game()  # The old token does not open the new, private game.


@pytest.mark.parametrize("request_", [{}, {"gridlock": {}}], ids=["position", "dealt"])
def test_each_rematch_deals_afresh_and_passes_the_first_move_on(rpc, request_):
    table = Table(rpc, allow_rematch=True, **request_)
    seats, games = [table[1], table[2]], [table.created.game]
    for _ in range(2):
        seats[0].Resign()
        taken = [seat.Rematch() for seat in seats]
        seats = [seat_of(table, each) for each in taken]
        games.append(taken[-1].game)
    assert [game.to_act[0] for game in games] in ([1, 2, 1], [2, 1, 2])
    assert len({tuple(game.gridlock.board) for game in games}) == 3


def test_however_many_call_at_once_there_is_one_game_and_one_token_for_each(rpc, wires):
    table = finished(rpc, shift={}, seats=players(4))
    calls = [
        partial(table[seat].but(wire=wire).Rematch, request_id=request_id)
        for seat in table.tokens
        for wire, request_id in zip(wires, ("", "", "one", "two"), strict=True)
    ]
    places = set(map(place, at_once(calls)))
    assert sorted(seat for _, seat, _ in places) == [1, 2, 3, 4]
    [game_id] = {game_id for game_id, _, _ in places}
    assert table.watcher.but(game_id=game_id).game().version == 5
    assert place(table.operator.but(seat=3).Rematch()) in places


def test_a_player_gets_the_seat_and_no_token(rpc):
    player_id = secret()
    table = finished(rpc, seats=[{"bot": BOT_RANDOM}, {"name": "Ann", "player_id": player_id}])
    player = table.watcher.but(token=sign(player_id))
    taken = player.Rematch()
    assert (taken.seat, taken.seat_token, taken.game.status) == (2, "", STATUS_PLAYING)
    assert at_next(player, taken).game().viewer_seat == 2


def test_an_anonymous_game_always_allows_it(rpc):
    found = [rpc.FindMatch(name="Guest", gridlock={}, pool=pool) for pool in [secret()] * 2]
    seats = [rpc.but(game_id=each.game.game_id, token=each.seat_token) for each in found]
    seats[0].Resign()
    taken = seats[0].Rematch()
    left = at_next(rpc, taken).but(token=taken.seat_token).Resign().game
    assert (left.status, left.allow_rematch) == (STATUS_WAITING, True)
    assert [seat.reserved for seat in left.seats] == [True, True]
    assert place(seats[0].Rematch()) == place(taken)


def test_an_offer_counts_as_a_create_unless_a_key_gave_out_the_token(start_worker, connect):
    api = connect(start_worker("--anonymous-creates=2", "--player-creates=1"))
    seats = [{"name": "Ann"}, {"bot": BOT_RANDOM}]

    def play_again(seat):
        seat.Resign()
        taken = seat.Rematch()
        assert place(seat.Rematch()) == place(taken)
        return at_next(seat, taken).but(token=taken.seat_token or seat.token)

    made = api.CreateGame(gridlock={}, seats=seats)
    stranger = at_next(api, made).but(token=made.seat_tokens[0].token)
    table = Table(api, seats=[seats[0] | {"player_id": "ann"}, seats[1]], allow_rematch=True)
    for seat in stranger, table.watcher.but(token=sign("ann")):
        again = play_again(seat)
        with refused("RATE_LIMITED"):
            play_again(again)
        with refused("GAME_NOT_FOUND"):
            again.GetRematch()
    play_again(Table(api, seats=seats, allow_rematch=True)[1])


def test_a_refused_call_makes_no_offer(rpc):
    bots = finished(rpc, seats=[*players(1), {"bot": BOT_RANDOM}])
    for reason, caller, fields in [
        ("NOT_ALLOWED", finished(rpc, allow_rematch=False)[1], {}),
        ("NOT_ALLOWED", Table(rpc, allow_rematch=True)[1], {}),
        ("NOT_ALLOWED", bots.operator.but(seat=2), {}),
        ("GAME_NOT_STARTED", finished(rpc, seats=[*players(1), OPEN])[1], {}),
        ("VERSION_CONFLICT", finished(rpc)[1], {"expected_version": 1}),
    ]:
        with refused(reason):
            caller.Rematch(**fields)
        with refused("GAME_NOT_FOUND"):
            caller.GetRematch()


@pytest.mark.parametrize("occupant", [{"name": "Heir"}, {"bot": BOT_RANDOM}, OPEN])
def test_a_seat_that_was_assigned_anew_is_not_handed_out(rpc, occupant):
    table = finished(rpc)
    at_next(table.operator, table[1].Rematch()).AssignSeat(seat=2, occupant=occupant)
    with refused("NOT_ALLOWED"):
        table[2].Rematch()


def test_an_offer_that_was_called_off_stays_so_after_its_game_is_gone(rpc, wires):
    table = finished(rpc)
    taken = table[1].Rematch()
    at_next(table.operator, taken).EndGame()
    assert table.watcher.GetRematch().game.outcome.reason == REASON_CALLED_OFF
    assert place(table[1].Rematch()) == place(taken)
    with refused("GAME_OVER"):
        table[2].Rematch()
    with refused("GAME_NOT_STARTED"):
        seat_of(table, taken).Rematch()

    at_next(table.operator, taken).DeleteGame()
    for seat in 1, 2:
        with refused("GAME_OVER"):
            table[seat].but(wire=wires[seat]).Rematch()
    with refused("GAME_NOT_FOUND"):
        table.watcher.GetRematch()


@pytest.mark.parametrize("interrupted", ["Rematch", "ErasePlayer"])
async def test_no_race_brings_an_erased_name_back(rpc, redis_server, interrupted):
    """One of the two calls is made whole between each two scripts of the other."""
    for step in count():
        player_id, overtaken = secret(), []
        table = finished(rpc, seats=[*players(1), {"name": "Annabel", "player_id": player_id}])
        calls = {
            "Rematch": (RematchRequest(game_id=table.id), table.tokens[1]),
            "ErasePlayer": (ErasePlayerRequest(player_id=player_id),),
        }

        async def overtake(table=table, player_id=player_id, overtaken=overtaken):
            if interrupted == "Rematch":
                overtaken.append(table.operator.ErasePlayer(player_id=player_id))
            else:
                overtaken.append(table[1].attempt("Rematch"))

        # Erasing calls an offer off, and no offer can be made afterwards.
        with ExitStack() as cleanup, suppress(GameOver, NotAllowed):
            service = SteppedService(redis_server.url, "cardhall", cleanup)
            service.before_script(step, overtake, partition=partition_of(table.id))
            await service.call(interrupted, *calls[interrupted])
        if not overtaken:
            break
        offered = table.operator.attempt("GetRematch")
        if isinstance(offered, Refused):
            assert offered.reason == "GAME_NOT_FOUND"
            continue
        told = str([offered, table.operator.but(game_id=offered.game.game_id).events()])
        assert "Annabel" not in told
        assert player_id not in told
    assert step >= 3


def test_nobody_is_offered_a_rematch_with_an_erased_player(rpc):
    player_id = secret()
    table = finished(rpc, seats=[*players(1), {"name": "Ann", "player_id": player_id}])
    table.operator.ErasePlayer(player_id=player_id)
    with refused("NOT_ALLOWED"):
        table[1].Rematch()


def test_those_who_accepted_may_start_without_the_rest_after_away_time(rpc, wires):
    terms = {"gridlock": {}, "seats": players(3), "away_time": {"seconds": 5}}
    short, filled, never = finished(rpc, **terms), finished(rpc, **terms), finished(rpc)
    first, third = (seat_of(short, short[seat].Rematch()) for seat in (1, 3))
    alone = seat_of(filled, filled[1].Rematch())
    for seat in seat_of(never, never[1].Rematch()), first, alone:
        with refused("NOT_ALLOWED"):
            seat.StartGame()

    until(lambda: not isinstance(alone.attempt("StartGame", bot=BOT_RANDOM), Refused), every=0.1)
    assert [seat.bot for seat in alone.game().seats] == [0, BOT_RANDOM, BOT_RANDOM]
    started = third.but(wire=wires[3]).StartGame(drop_open_seats=True).game
    assert (started.viewer_seat, started.status) == (2, STATUS_PLAYING)
    assert short[3].Rematch().seat == 2
    for table, seat in (short, first), (filled, alone):
        with refused("NOT_ALLOWED"):
            table[2].Rematch()
        seat.Resign()
        seat.but(token=table.operator.token).attempt("EndGame")
        audit(seat.game(), seat.events())


def test_an_offer_lasts_as_long_as_a_slow_games_move(rpc):
    offer = finished(rpc, clock={"move_time": {"seconds": 86_400}})[1].Rematch().game
    assert offer.deadline.seconds - offer.create_time.seconds == 86_400


async def test_an_offer_can_be_made_again_once_it_has_lapsed(rpc, wires, redis_server, monkeypatch):
    monkeypatch.setattr("cardhall_engine.table.rematch._SHORTEST_OFFER", 200_000)
    table, lapsed = finished(rpc), set()
    with ExitStack() as cleanup:
        service = SteppedService(redis_server.url, "cardhall", cleanup)
        for _ in range(2):
            taken = await service.call("Rematch", RematchRequest(game_id=table.id), table.tokens[1])
            lapsed.add(taken.game.game_id)
            until(lambda: table.watcher.GetRematch().game.HasField("outcome"))
    taken = at_once([table[seat].but(wire=wires[seat]).Rematch for seat in (1, 2)])
    game = table.watcher.GetRematch().game
    assert {each.game.game_id for each in taken} == {game.game_id}
    assert (len(lapsed | {game.game_id}), game.status) == (3, STATUS_PLAYING)
