"""A Lua script whose keys and arguments have names, in the script and in the call.

The script declares them in two comments, and gets each as a local variable:

    -- keys: state events *indexes
    -- args: game_id version

A starred name is a list. Lists come last, and their lengths travel as hidden arguments.
"""

import re
from collections.abc import Iterable, Mapping
from hashlib import sha1
from typing import Any, NamedTuple

from cardhall_server.redis.link import Word
from cardhall_server.telemetry import metrics


class Invocation(NamedTuple):
    script: "Script"
    words: tuple[Word, ...]
    """What follows the script in EVALSHA: the number of keys, the keys and the arguments."""


class _Names(NamedTuple):
    singles: list[str]
    lists: list[str]

    @classmethod
    def declared(cls, kind: str, body: str) -> "_Names":
        names = " ".join(re.findall(rf"^-- {kind}: (.*)", body, re.MULTILINE)).split()
        return cls([n for n in names if n[0] != "*"], [n[1:] for n in names if n[0] == "*"])

    def unpacking(self, array: str, skip: int, lengths: Iterable[int]) -> list[str]:
        """Lua that names the items of `array` after the first `skip`. The length of each list
        is at the place in ARGV that `lengths` gives."""
        end: int | str = skip + len(self.singles)
        lines = [f"local {name} = {array}[{at}]" for at, name in enumerate(self.singles, skip + 1)]
        for name, length in zip(self.lists, lengths, strict=False):
            first, end = f"{end} + 1", f"{end} + ARGV[{length}]"
            lines.append(f"local {name} = {{ unpack({array}, {first}, {end}) }}")
        return lines


class Script:
    """Must be safe to run twice, since a reply can be lost."""

    def __init__(self, name: str, body: str, library: str = "") -> None:
        self._keys = keys = _Names.declared("keys", body)
        self._args = args = _Names.declared("args", body)
        self._lists = keys.lists + args.lists
        places = range(1, len(self._lists) + 1)
        names = keys.unpacking("KEYS", 0, places)
        names += args.unpacking("ARGV", len(places), places[len(keys.lists) :])
        self.source = "\n".join([library, *names, body]).encode()
        self.sha = sha1(self.source, usedforsecurity=False).hexdigest()
        self.duration = metrics.redis_duration.labels(name)

    def __call__(self, keys: Mapping[str, str], /, **named: Any) -> Invocation:
        """Single keys are picked from `keys`, which may hold more. The rest go by keyword."""
        all_keys = [keys[name] for name in self._keys.singles]
        args = [len(named[name]) for name in self._lists]
        args += [named[name] for name in self._args.singles]
        for name in self._keys.lists:
            all_keys += named[name]
        for name in self._args.lists:
            args += named[name]
        return Invocation(self, (len(all_keys), *all_keys, *args))
