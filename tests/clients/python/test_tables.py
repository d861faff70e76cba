"""Running a table, from finding one to its rematch."""

from datetime import timedelta

import pytest

import cardhall
from cardhall import Bot, GridlockOptions, Reason, Status, bot, open_seat
from tests.clients.python.tables import advance, duel
from tests.harness.identity import new_player, sign

MINUTE = timedelta(minutes=1)


def test_a_host_runs_the_table_until_it_starts(client):
    seats = ["North", open_seat(), open_seat()]
    made = client.create_game(GridlockOptions(), seats, wait=MINUTE, wait_bot="strong")
    game_id, host = made.game.game_id, client.using(made.host_token)
    assert (made.game.wait.time.seconds, made.game.wait.bot) == (60, Bot.BOT_STRONG)
    assert host.get_invite(game_id) == made.invite_token

    east = client.using(host.assign_seat(game_id, 2, "East", expected_version=1).seat_token)
    assert east.get_game(game_id).viewer_seat == 2
    for stale in (
        lambda: host.assign_seat(game_id, 3, bot(), expected_version=1),
        lambda: host.start_game(game_id, expected_version=1),
        lambda: host.end_game(game_id, expected_version=1),
        lambda: east.resign(game_id, expected_version=1),
    ):
        with pytest.raises(cardhall.VersionConflict):
            stale()
    assert host.start_game(game_id, "random").game.seats[2].bot == Bot.BOT_RANDOM
    assert client.pause_game(game_id).game.paused
    with pytest.raises(cardhall.GamePaused):
        east.submit_move(east.get_game(game_id), cardhall.gridlock.draw())
    assert not client.resume_game(game_id).game.paused
    outcome = client.end_game(game_id, winner=2).game.outcome
    assert (outcome.winner, outcome.reason) == (2, Reason.REASON_AWARDED)


def test_a_clock_has_a_bank_and_the_server_tells_its_time(client):
    game_id = duel(client, bank=MINUTE, increment=timedelta(seconds=3))
    with client.acting_for(1).play(game_id) as player:
        update = next(player.updates())
    assert (update.game.seats[1].time_left.seconds, update.game.clock.increment.seconds) == (60, 3)
    assert update.server_time.ToDatetime() >= update.game.create_time.ToDatetime()
    with pytest.raises(TypeError, match="timedelta"):
        duel(client, bank=60)


def test_a_seat_on_autoplay_has_no_turns(client):
    seats, options = ["North", bot("random")], {"max_turns": 2, "first_seat": 2}
    made = client.create_game(GridlockOptions(), seats, allow_hints=True, **options)
    game_id, north = made.game.game_id, client.acting_for(1)
    assert north.set_autoplay(game_id, "random").game.seats[0].autoplay == Bot.BOT_RANDOM
    with north.play(game_id) as player:
        assert list(player.turns()) == []
    assert player.game.status == Status.STATUS_FINISHED


def test_a_seat_is_taken_back(client):
    game_id, south = duel(client, allow_hints=True), client.acting_for(2)
    south.set_autoplay(game_id, "strong")
    assert not south.set_autoplay(game_id, None).game.seats[1].autoplay


def test_matched_players_meet_again(client):
    terms = {"pool": new_player(), "bank": MINUTE, "allow_rematch": True}
    found = [client.find_match(GridlockOptions(), name, **terms) for name in ("North", "South")]
    game_id = found[0].game.game_id
    assert [(each.game.game_id, each.seat) for each in found] == [(game_id, 1), (game_id, 2)]
    north, south = (client.using(each.seat_token) for each in found)
    north.resign(game_id)
    assert south.get_rematch(game_id) is None
    offered = north.rematch(game_id).game
    assert south.get_rematch(game_id).game_id == offered.game_id
    assert south.rematch(game_id).game.status == Status.STATUS_PLAYING


def test_a_hint_can_be_played_and_seen_again(client):
    game_id, north = duel(client, allow_hints=True), client.acting_for(1)
    game = north.get_game(game_id)
    north.submit_move(game, north.get_hint(game_id).move)
    north.resign(game_id)
    seen = client.get_game(game_id, at_version=1, as_seen=True, viewer_seat=1)
    assert seen.gridlock == game.gridlock


def test_a_player_joins_lists_their_games_and_is_erased(client):
    player_id = new_player()
    player = client.using(sign(player_id))
    made = client.create_game(GridlockOptions(), ["North", open_seat()], first_seat=1)
    game_id = made.game.game_id
    player.join_game(game_id, "South", invite_token=made.invite_token)
    assert list(player.list_games(to_act=True)) == []
    advance(client, game_id, 2)
    assert [game.game_id for game in player.list_games(to_act=True)] == [game_id]
    assert game_id not in [game.game_id for game in player.list_games(listed=True)]
    assert client.erase_player(player_id) >= 1
    assert client.erase_player(player_id) == 0
    assert client.get_game(game_id).seats[1].name == "Former player"


def test_changes_are_paged_from_now_with_deletions(connect, start_worker):
    worker = start_worker()
    client = connect(worker.grpc, credential=worker.api_key)
    gone = duel(client)
    start, changes = client.list_changes(from_now=True), client.stream_changes(from_now=True)
    assert list(start.games) == list(next(changes).games) == []
    quiet = client.list_changes(cursor=start.cursor, wait=timedelta(seconds=1), timeout=0.95)
    client.delete_game(gone)
    assert client.list_changes(cursor=quiet.cursor, wait=MINUTE / 2).deleted_game_ids == [gone]
    assert next(changes).deleted_game_ids == [gone]
