"""What went wrong with Redis, in words that are fit for a log."""


def cause_of(error: BaseException | str) -> str:
    """Redis quotes a command that it does not know, and that command may be a login."""
    return str(error).partition(", with args beginning with")[0] or "no answer"
