"""The engine runs without the server, and only a game's own folder names that game."""

import ast
import subprocess
import sys

from cardhall_engine.games import GAMES
from tests.harness.project import ROOT

IMPORT_ALL = """
import importlib, pkgutil, sys, cardhall_engine
for module in pkgutil.walk_packages(cardhall_engine.__path__, "cardhall_engine."):
    importlib.import_module(module.name)
print(*sys.modules)
"""


def test_the_whole_engine_loads_no_store_network_or_metrics():
    loaded = subprocess.check_output([sys.executable, "-c", IMPORT_ALL], text=True).split()
    assert "cardhall_engine.table.audit" in loaded
    assert not {"aiohttp", "cardhall_server", "grpc", "prometheus_client", "redis"} & set(loaded)


def identifiers_and_strings(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        for _, value in ast.iter_fields(node):
            if isinstance(value, str) and " " not in value:
                yield from value.lower().split(".")


def test_no_shared_code_names_a_game():
    engine = ROOT / "server/cardhall_engine"
    allowed = [engine / "games" / name for name in (*GAMES, "__init__.py")] + [
        engine / "records/v1"
    ]
    names = {form.format(name) for name in GAMES for form in ("{}", "{}_pb2", "game_kind_{}")}
    naming = [
        path
        for path in (ROOT / "server").rglob("*.py")
        if not any(map(path.is_relative_to, allowed))
        and names.intersection(identifiers_and_strings(path))
    ]
    assert naming == []
