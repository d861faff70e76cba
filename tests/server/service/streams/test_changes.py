"""StreamChanges may repeat a game, but skips none."""

from functools import partial

import pytest

from tests.harness.callers import Grpc, Rest
from tests.harness.tables import Table, at_once, read_until, secret
from tests.harness.worker import API_KEY, Worker


@pytest.fixture(scope="module")
def quiet_worker(redis_server):
    """One whose feed holds only this file's games."""
    with Worker(redis_server.url, "--heartbeat", "200ms", prefix=f"test-{secret()[:8]}") as worker:
        yield worker


@pytest.fixture(params=[Grpc, Rest])
def operator(request, quiet_worker, connect):
    return connect(quiet_worker, request.param).but(token=API_KEY)


def follow(stream, wanted):
    """Reads until each game in `wanted` has shown that version. Returns all games seen."""
    games = {}

    def caught_up(message):
        games.update((game.game_id, game) for game in message.games)
        return all(id in games and games[id].version == wanted[id] for id in wanted)

    read_until(stream, caught_up)
    return games


def cursor_now(operator):
    marker = Table(operator)
    with operator.StreamChanges() as stream:
        follow(stream, {marker.id: 1})
        return read_until(stream, lambda message: not message.games)[-1].cursor


def test_without_a_cursor_every_kept_game_comes_as_a_key_sees_it(operator):
    seats = [{"name": "North", "player_id": "north"}, {"name": "South"}]
    table = Table(operator, seats=seats, labels={"a": "b"}, visibility="VISIBILITY_PRIVATE")
    deleted = Table(operator)
    deleted.operator.DeleteGame()
    with operator.StreamChanges() as stream:
        games = follow(stream, {table.id: 1})
    game = games[table.id]
    assert game == table.operator.game()
    assert (game.labels, game.seats[0].player_id) == ({"a": "b"}, "north")
    assert not game.gridlock.hands[0].cards
    assert deleted.id not in games


def test_a_cursor_brings_what_changed_while_its_holder_was_away(operator):
    moved, finished, idle = (Table(operator) for _ in range(3))
    cursor = cursor_now(operator)
    moved.swap(3)
    finished[1].Resign()
    wanted = {moved.id: 4, finished.id: 2} | {Table(operator).id: 1 for _ in range(150)}
    with operator.StreamChanges(cursor=cursor) as stream:
        games = follow(stream, wanted)
    assert idle.id not in games


def test_a_quiet_feed_answers_at_once_and_keeps_sending(operator):
    with operator.StreamChanges(cursor=cursor_now(operator)) as stream:
        assert [len(next(stream).games) for _ in range(3)] == [0, 0, 0]


def test_a_reader_that_reconnects_after_every_message_misses_nothing(operator):
    cursor, newest = cursor_now(operator), {}
    tables = [Table(operator) for _ in range(6)]

    def read(cursor):
        while any(newest.get(table.id) != 11 for table in tables):
            with operator.StreamChanges(cursor=cursor) as stream:
                message = read_until(stream, lambda message: message.games)[-1]
            newest.update((game.game_id, game.version) for game in message.games)
            cursor = message.cursor

    at_once([partial(read, cursor), *(partial(table.swap, 10) for table in tables)])
    assert [newest[table.id] for table in tables] == [11] * 6


def test_an_open_feed_hears_of_changes_made_through_another_worker(api, elsewhere):
    table = Table(api.but(wire=elsewhere))
    with api.but(token=API_KEY).StreamChanges() as stream:
        follow(stream, {table.id: 1})
        table.swap()
        games = follow(stream, {table.id: 2})
    assert games[table.id].to_act == [2]
