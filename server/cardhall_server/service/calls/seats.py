"""What JoinGame, FindMatch and Rematch all return."""

from typing import Any

from cardhall_server.service.access.permissions import Caller
from cardhall_server.service.access.tokens import seat_token
from cardhall_server.service.messages.responses import game_for
from cardhall_server.store.codec import Snapshot


def seat_taken(snapshot: Snapshot, seat: int, caller: Caller) -> dict[str, Any]:
    """The response's fields. In `snapshot`, the seat's occupant must be the caller's own."""
    seating = snapshot.table.seating
    return {
        "game": game_for(snapshot, caller.seeing(seat)),
        "seat": seat,
        "seat_token": "" if caller.player_id else seat_token(seating, seat, seating[seat].occupant),
    }
