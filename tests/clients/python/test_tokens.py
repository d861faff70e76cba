"""Player tokens that come from a function."""

import asyncio

import pytest

import cardhall
from cardhall import GridlockOptions, SeatSpec, gridlock
from tests.clients.python.tables import advance, versions
from tests.harness.identity import new_player, sign


class Tokens:
    """Signs a player's tokens with these lifetimes, one for each time that it is asked."""

    def __init__(self, *lifetimes):
        self.player_id = new_player()
        self.lifetimes = list(lifetimes)

    def __call__(self):
        return sign(self.player_id, lifetime=self.lifetimes.pop(0))


def seated(client, tokens):
    seats = [SeatSpec(name="North", player_id=tokens.player_id), "South"]
    return client.create_game(GridlockOptions(), seats, first_seat=1).game.game_id


def test_a_token_is_kept_until_it_is_refused(client):
    game_id = seated(client, tokens := Tokens(-3600, 3600))
    north = client.using(tokens)
    assert [north.get_game(game_id).viewer_seat for _ in range(3)] == [1, 1, 1]
    assert tokens.lifetimes == []


def test_a_fresh_token_that_is_refused_too_ends_the_call(client):
    game_id = seated(client, tokens := Tokens(-3600, -3600, 3600))
    with pytest.raises(cardhall.TokenExpired):
        client.using(tokens).get_game(game_id)
    assert tokens.lifetimes == [3600]


def test_a_stream_outlives_its_token_with_no_gap(client, worker):
    game_id = seated(client, tokens := Tokens(1.5, 3600))

    def fetch():
        if len(tokens.lifetimes) == 1:  # The stream has ended, so these moves fall in the gap.
            with cardhall.Client(worker.grpc, credential=worker.api_key) as operator:
                advance(operator, game_id, 2)
        return tokens()

    with client.using(fetch).play(game_id) as player:
        assert versions([next(update for update in player.updates() if update.events)]) == [2, 3]


def test_only_the_asyncio_client_awaits_a_token(worker):
    async def fetch():
        return worker.api_key

    async def create():
        async with cardhall.AsyncClient(worker.grpc, credential=fetch) as client:
            game = (await client.create_game(GridlockOptions(), ["N", "S"], first_seat=1)).game
            return await client.acting_for(1).submit_move(game, gridlock.draw())

    assert asyncio.run(create()).event.seat == 1
    with (
        cardhall.Client(worker.grpc, credential=fetch) as client,
        pytest.raises(TypeError, match="use AsyncClient"),
    ):
        client.get_game("any")
