"""A back end that tells players when it is their turn, and how their games ended.

It follows every game over one stream, and after a restart goes on from the cursor that it saved.

Usage: CARDHALL_API_KEY=... python backend.py [HOST:PORT] [--state FILE]
"""

import argparse
import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress

import cardhall

SCHEMA = """
    CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, cursor TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS told (
        game_id TEXT, seat INTEGER, notice TEXT, PRIMARY KEY (game_id, seat)
    );
"""


def notices(game: cardhall.Game) -> Iterator[tuple[int, str]]:
    """What each seat should hear about the game as it stands."""
    for seat in game.to_act:
        # Seats act together only before the first turn, where the version moves under them all.
        yield seat, f"your turn (version {game.version})" if game.turn_number else "your turn"
    for result in game.outcome.results:
        yield result.seat, f"{cardhall.Result.Name(result.result)}, score {result.score}"


def notify(db: sqlite3.Connection, game: cardhall.Game) -> None:
    for number, notice in notices(game):
        seat, row = game.seats[number - 1], (game.game_id, number, notice)
        # The stream may repeat a game, so remember what each seat heard last.
        told = db.execute("SELECT 1 FROM told WHERE (game_id, seat, notice) = (?, ?, ?)", row)
        if not seat.bot and not told.fetchone():
            print(f"{game.game_id} {seat.player_id or seat.name!r}: {notice}", flush=True)
            db.execute("REPLACE INTO told VALUES (?, ?, ?)", row)


def follow(client: cardhall.Client, db: sqlite3.Connection) -> None:
    (cursor,) = db.execute("SELECT cursor FROM progress").fetchone() or ("",)
    for changes in client.stream_changes(cursor=cursor):
        # The cursor is saved after the work: a crash may repeat a notice, but never loses one.
        with db:
            for game in changes.games:
                notify(db, game)
            db.execute("REPLACE INTO progress VALUES (1, ?)", (changes.cursor,))


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints turn notices and results.")
    parser.add_argument("address", nargs="?", default="localhost:50051", help="HOST:GRPC_PORT")
    parser.add_argument("--state", default="backend.db", help="the file that keeps the cursor")
    arguments = parser.parse_args()
    if not (api_key := os.environ.get("CARDHALL_API_KEY")):
        parser.error("set CARDHALL_API_KEY to one of the server's API keys")

    db = sqlite3.connect(arguments.state)
    db.executescript(SCHEMA)
    client = cardhall.Client(arguments.address, credential=api_key)
    with client, suppress(KeyboardInterrupt):
        follow(client, db)


if __name__ == "__main__":
    main()
