"""Records one game on a real worker, and starts a floor that replays it: see floor_server.py."""

import pickle
from pathlib import Path
from random import Random
from uuid import uuid4

from cardhall.v1.service_pb2 import PlayResponse
from cardhall_server.json.encode import encode
from tests.bench.seats import UnarySeat
from tests.bench.whole_games import NAMES, GrpcLobby
from tests.bench.workload import gridlock_move
from tests.harness.worker import Worker


class Floor(Worker):
    """Takes the place of a worker in the benchmark."""

    def __init__(self, redis, recording):
        super().__init__(redis.url)
        self._arguments = self.folder / "recording", redis.port, self.grpc_port, self.http_port
        self._arguments[0].write_bytes(pickle.dumps(recording))

    def start(self):
        program = Path(__file__).with_name("floor_server.py")
        self._spawn(
            [self.python, "-P", program, *self._arguments]
        )  # -P, or http.py would hide http.
        self._await(lambda: "ready" in self.log, "the floor")
        return self


async def record(worker):
    """Each message of a whole game, in both encodings. Lists of messages are by seat."""
    lobby, chance = GrpcLobby(worker), Random(0)
    created = await lobby.create(str(uuid4()))
    joined = [await lobby.join(created, name, str(uuid4())) for name in NAMES]
    seats = [UnarySeat(worker, legal_moves=True) for _ in joined]
    for seat, place in zip(seats, joined, strict=True):
        await seat.sit(created.game.game_id, place.seat_token)
    recording = {
        "game_id": created.game.game_id.encode(),
        "tokens": [place.seat_token for place in joined],
        "created": _encoded(created),
        "joined": [_encoded(place) for place in joined],
        "opening": [_news(seat) for seat in seats],
        "turns": [],
    }
    while to_act := seats[0].game.to_act:
        mover, request_id = seats[to_act[0] - 1], uuid4().hex
        reply = await mover.submit(gridlock_move(mover.game, chance))
        for seat in seats:
            await seat.reach(reply.game.version)
        turn = {
            "request_id": request_id.encode(),
            "reply": _encoded(reply),
            "answer": _news(mover, request_id=request_id, move_version=mover.version),
            "news": [_news(seat) for seat in seats],
        }
        recording["turns"].append(turn)
    for seat in seats:
        await seat.stream_ended()
        await seat.close()
    return recording


def _news(seat, **answer):
    news = PlayResponse(**answer)
    news.MergeFromString(seat.message.SerializeToString())
    return _encoded(news)


def _encoded(message):
    return {"proto": message.SerializeToString(), "json": encode(message)}
