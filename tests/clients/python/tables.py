"""Games for the client's tests to act on."""

import cardhall
from cardhall import gridlock


def duel(client, **options):
    """The id of a new game of Gridlock, in which seat 1 is to move."""
    created = client.create_game(
        cardhall.GridlockOptions(), ["North", "South"], first_seat=1, **options
    )
    return created.game.game_id


def advance(client, game_id, moves=1):
    """Draw and discard for whoever is to move. `client` holds the API key."""
    for _ in range(moves):
        seat = client.acting_for(client.get_game(game_id).to_act[0])
        game = seat.get_game(game_id)
        cards = game.gridlock.hands[game.viewer_seat - 1].cards
        seat.submit_move(game, gridlock.discard(cards[-1]) if len(cards) > 4 else gridlock.draw())


def versions(updates):
    return [event.version for update in updates for event in update.events]
