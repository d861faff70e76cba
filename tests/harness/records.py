"""Whole games played on the pure table, and what a viewer would read of them."""

from random import Random

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import SeatSpec
from cardhall_engine.records.v1.table_pb2 import Charter
from cardhall_engine.table import Table, Viewer, show_event, show_game

NAMES = ("North", "East", "South")


class Record:
    def __init__(self, kind, *, names=NAMES, seed="a" * 64, preset=False, options=None, **created):
        """A name of None leaves the seat open."""
        seats = [SeatSpec(name=name, open=name is None) for name in names]
        created = Event.Created(seats=seats, **{"max_turns": 30, kind: options or {}, **created})
        self.chance = Random(seed)
        self.changes = [
            Table.create(Charter(game_id="g", created=created, seed=seed, preset=preset))
        ]

    @property
    def table(self):
        return self.changes[-1].table

    def add(self, change):
        self.changes.append(change)
        return self

    def step(self):
        table = self.table
        if table.owes_move:
            return self.add(table.make_owed_move(self.chance))
        seat = table.to_act[0]
        moves = table.seating.rules.legal_moves(table.state, seat)
        return self.add(table.move(seat, self.chance.choice(moves)))

    def until(self, condition):
        while not condition(self.table):
            self.step()
        return self

    def finish(self):
        return self.until(lambda table: table.outcome is not None)

    def game(self, seat=0):
        return show_game(self.table, Viewer(seat), legal_moves=True)

    def events(self, seat=0):
        return [show_event(self.table, change.event, Viewer(seat)) for change in self.changes]
