"""What a player token adds to a move."""

import asyncio
from statistics import median

from tests.bench import measure
from tests.bench.seats import ProtobufSeat, RestSeat, UnarySeat
from tests.bench.workload import tables
from tests.harness.identity import Provider, SigningKey

ROUNDS = 9
MOVES = 8


async def player_tokens():
    """Server CPU for a move with RS256 tokens of about 900 characters, over seat tokens."""
    figures = {}
    with (
        Provider(SigningKey("RS256")) as provider,
        measure.deployment(env=provider.settings) as (redis, workers),
    ):

        def sign(player_id):
            return provider.sign(player_id, profile="x" * 200)

        async def cost(room):
            async def play():
                await asyncio.gather(*(table.play(MOVES) for table in room))
                return len(room) * MOVES

            return (await measure.cost(redis, workers, play()))["server_us"]

        for name, way in ("WebSocket", ProtobufSeat), ("REST", RestSeat), ("unary gRPC", UnarySeat):
            async with tables(workers, way) as seats, tables(workers, way, sign=sign) as players:
                pairs = [(await cost(seats), await cost(players)) for _ in range(1 + ROUNDS)]
            ratio = median(player / seat for seat, player in pairs[1:])
            figures[f"A move with a player token over one with a seat token, {name}"] = ratio
    return figures


CHECKS = [player_tokens]
