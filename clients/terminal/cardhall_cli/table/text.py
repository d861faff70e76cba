"""The way to the terminal. Whatever a server sent goes through `printable` first."""

import codecs
import io
import re
import sys
import unicodedata

from rich.console import Console

_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji are spelled with these.
_PLAINER = str.maketrans(
    dict(zip("♡❤♤♧♢øłđðħı", "♥♥♠♣♦olddhi", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
)
_ORNAMENT = re.compile(r"[\u0300-\u036f\ufe0e\ufe0f\u200b\ufeff]")
_ASCII = dict(zip("♥♠♣♦▶░·…─│╭╮╰╯┬┴├┤┼", "HSCD>#-.-|+++++++++", strict=True))


def printable(text: str) -> str:
    """The text with each escape code, line break and change of direction turned into `�`."""
    return "".join(
        "�" if unicodedata.category(char) in _UNPRINTABLE and char not in _JOINERS else char
        for char in text
    )


def folded(text: str) -> str:
    """For matching what is typed: no case or accents, and suits in their solid signs."""
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAINER)
    return "".join(char for char in letters if not _ORNAMENT.match(char))


def open_console() -> Console:
    """Standard output, with no markup. Pipes get no styles, and `NO_COLOR` no colour."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        codecs.register_error("cardhall-ascii", _spell_in_ascii)
        sys.stdout.reconfigure(errors="cardhall-ascii")
    redraws = None if sys.stdout.isatty() else False  # FORCE_COLOR asks for colour alone.
    return Console(markup=False, emoji=False, highlight=False, force_interactive=redraws)


def _spell_in_ascii(error: UnicodeError) -> tuple[str, int]:
    """Keeps the suits apart where the output's encoding has no signs for them."""
    assert isinstance(error, UnicodeEncodeError)
    unknown = error.object[error.start : error.end]
    return "".join(_ASCII.get(char, "?") for char in unknown), error.end


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """A length of time in its two largest units, such as `2m 05s`."""
    minutes, secs = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {secs:02}s" if minutes else f"{secs}s"
