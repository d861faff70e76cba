"""What each call means, whichever transport brought it.

`games.GameService` is the way in. Every change goes through `writer.Writer`, whether a person,
a clock (`keeper`) or a bot (`bot_turns`) makes it, and reaches streams through `hub.Hub`.
"""
