"""The one way in which a game changes, whether a person, a clock or a bot changes it."""
