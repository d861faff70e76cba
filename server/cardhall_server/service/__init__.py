"""What each call means, whichever transport brought it. `game_service` is the way in."""
