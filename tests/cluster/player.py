"""Plays bots from inside the cluster, three ways at once, until SIGUSR1. Then it checks that
every acknowledged move is in its game's history, and that nobody was timed out. It prints each
failure that a caller sees.

It runs on the last release's image, so it uses only what that release's client has."""

import json
import logging
import os
import signal
import sys
import threading
import time
import uuid
from datetime import timedelta
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from google.protobuf.json_format import ParseDict

from cardhall import Client, Event, GridlockOptions, bot, errors
from cardhall.v1.event_pb2 import CAUSE_TIMEOUT

logging.basicConfig(level="INFO", format="%(asctime)s %(threadName)s %(message)s", datefmt="%X")
log = logging.getLogger("player").info
KEY = os.environ["KEY"].split(",")[0]
PAUSE = 1
MOVE_TIME = 120
"""In seconds. An emulated guest is slow, and the last release's clocks run through an outage."""
stop = threading.Event()
acknowledged, games = [], set()


def note(game_id, event):
    acknowledged.append((game_id, event.version, event.seat, event.time.ToNanoseconds()))
    log("moved %s %d", game_id, event.version)
    stop.wait(PAUSE)


def rest(path, body=None):
    data = None if body is None else json.dumps({**body, "requestId": str(uuid.uuid4())}).encode()
    headers = {"authorization": f"Bearer {KEY}"}
    if path:
        headers["cardhall-seat"] = "1"
    while True:
        try:
            with urlopen(
                Request(f"http://cardhall:8080/v1/games{path}", data, headers), timeout=20
            ) as reply:
                return json.load(reply)
        except HTTPError as error:
            log("FAILED %d %s", error.code, error.read().decode()[:120])
            if error.code not in (429, 503):
                raise
        except (OSError, HTTPException) as error:
            log("FAILED %r", error)
        time.sleep(PAUSE)


def over_rest():
    while not stop.is_set():
        seats = [{"name": "North"}, {"bot": "BOT_RANDOM"}]
        terms = {"gridlock": {}, "seats": seats, "clock": {"moveTime": f"{MOVE_TIME}s"}}
        game_id = rest("", terms)["game"]["gameId"]
        games.add(game_id)
        while not stop.is_set():
            game = rest(f"/{game_id}?includeLegalMoves=true")["game"]
            if game["status"] == "STATUS_FINISHED":
                break
            if not game["legalMoves"]:
                stop.wait(PAUSE)
                continue
            move = {"move": game["legalMoves"][0], "expectedVersion": game["version"]}
            event = rest(f"/{game_id}/moves", move)["event"]
            note(game_id, ParseDict(event, Event(), ignore_unknown_fields=True))


def over_grpc(address):
    with Client(address, credential=KEY, tls=False) as client:
        while not stop.is_set():
            try:
                created = client.create_game(
                    GridlockOptions(),
                    ["North", bot("random")],
                    move_time=timedelta(seconds=MOVE_TIME),
                )
            except errors.OutcomeUnknown as error:
                log("FAILED %r", error)
                continue
            game_id = created.game.game_id
            games.add(game_id)
            while not (stop.is_set() or play(client.acting_for(1), game_id)):
                pass


def play(seat, game_id):
    """Whether the game was played to its end."""
    try:
        with seat.play(game_id) as player:
            for game in player.turns():
                note(game_id, player.submit(game.legal_moves[0]).event)
                if stop.is_set():
                    return False
    except errors.OutcomeUnknown as error:
        log("FAILED %r", error)
        return False
    return True


def crash(failure):
    threading.__excepthook__(failure)
    os._exit(1)


threading.excepthook = crash
signal.signal(signal.SIGUSR1, lambda *_: stop.set())
lanes = [
    threading.Thread(name="rest", target=over_rest),
    threading.Thread(name="grpc", target=over_grpc, args=["cardhall:50051"]),
    threading.Thread(name="headless", target=over_grpc, args=["dns:///cardhall-headless:50051"]),
]
for lane in lanes:
    lane.start()
stop.wait()
stopped_at = time.time()
for lane in lanes:
    lane.join()

with Client("cardhall:50051", credential=KEY, tls=False, timeout=60) as client:
    stored = [(game_id, event) for game_id in games for event in client.list_events(game_id)]
kept = {(game_id, each.version, each.seat, each.time.ToNanoseconds()) for game_id, each in stored}
lost = sorted(set(acknowledged) - kept)
# The games that are still in play have had no player since the signal.
timed_out = [
    (game_id, event.version)
    for game_id, event in stored
    if event.cause == CAUSE_TIMEOUT and event.time.ToSeconds() < stopped_at
]
verdict = "%d moves acknowledged in %d games; lost: %s; timed out: %s"
log(verdict, len(acknowledged), len(games), lost, timed_out)
sys.exit(bool(lost or timed_out))
