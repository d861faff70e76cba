"""A throwaway server, for a command that is given none."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from cardhall._local_server import DidNotStart, local_server
from cardhall_cli.connection import Access
from cardhall_server.launch.redis_program import redis_program


@contextmanager
def own_server() -> Iterator[Access]:
    """Runs a throwaway server for as long as the block lasts."""
    redis_program(for_a_person=True)  # If Valkey must be fetched, the progress shows here.
    program = [sys.executable, "-P", "-m", "cardhall_cli"]
    try:
        with local_server(program, traces=False, on_exit=_report_exit) as server:
            yield Access(server.grpc)
    except DidNotStart as problem:
        raise click.ClickException(str(problem)) from None


def _report_exit(status: int) -> None:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    click.echo(f"The local server {how}", err=True)
