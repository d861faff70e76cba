"""A game's past, worked out again from its events."""

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Move
from cardhall_engine.table.table import Change, Table


def replay(table: Table, event: Event) -> Change:
    """Makes again the change that `event` records. Raises a `Refusal` if the rules forbid it.

    Begin with `Table.create(Charter(created=first_event.created, seed=seed))`. The event must
    hide nothing. Only its move is used: what came of it is worked out anew, for comparison.
    """
    rules = table.seating.rules
    match event.WhichOneof("change"):
        case "joined":
            return table.join(event.joined.name, event.joined.player_id, occupant=b"")
        case "left" | "resigned":
            return table.resign(event.seat, event.cause)
        case rules.name:
            move = Move(**{rules.name: getattr(event, rules.name).move})
            return table.move(event.seat, rules.parse(move), event.cause)
        case other:
            raise ValueError(f"a {other} event cannot follow version {table.version}")
