"""What the commands that call a server share: its options, and errors in one plain line."""

import asyncio
import functools
import shlex
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from cardhall import AsyncClient, CardhallError, NotFound, OutcomeUnknown, Unauthenticated
from cardhall._address import read_address
from cardhall_cli.arguments import stacked, text
from cardhall_cli.links import Link
from cardhall_cli.table.text import printable
from cardhall_server.config import values
from cardhall_server.config.flags import Option

_T = TypeVar("_T")

_USUAL_PORT = 50051
_TIMEOUT = 8.0
_SILENT_OUTAGE = 2.0
_HEADER_ADVICE = ": send it as `authorization: Bearer ...`"

_OPTIONS = (
    click.option("--server", metavar="HOST:PORT", help="The server's gRPC address."),
    click.option(
        "--tls/--no-tls",
        default=None,
        help="Connect with TLS, or in clear text. By default, only loopback goes without TLS.",
    ),
    click.option(
        "--tls-ca",
        cls=Option,
        read=values.path,
        type=click.Path(exists=True, dir_okay=False, resolve_path=True),
        help="Connect with TLS, and trust the authority in this PEM file.",
    ),
    click.option(
        "--api-key",
        cls=Option,
        metavar="KEY",
        envvar="CARDHALL_API_KEY",
        show_envvar=True,
        help="One of the operator's keys.",
    ),
)

token_option = click.option(
    "--token",
    cls=Option,
    metavar="TOKEN",
    envvar="CARDHALL_TOKEN",
    show_envvar=True,
    help="An invite, seat, host or player token. It outranks --api-key.",
)


@dataclass(frozen=True)
class Access:
    """A server's address, with the TLS settings and the credentials for calling it."""

    server: str | None
    tls: bool | None = None
    """None leaves the choice to the client, which uses TLS for any address but loopback."""
    tls_ca: str | None = None
    api_key: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    withheld: bool = False
    """The environment holds a credential that this server is not given."""

    @property
    def address(self) -> str:
        return f"localhost:{_USUAL_PORT}" if self.server is None else self.server

    def require_key(self, why: str) -> None:
        if not self.api_key:
            raise click.UsageError(f"{why}: give it with --api-key or CARDHALL_API_KEY")

    def run(self, work: Callable[[AsyncClient], Awaitable[_T]]) -> _T:
        """Runs `work` with a client. If a call fails, the command ends with the reason."""

        async def connected() -> _T:
            async with self._client() as client:
                return await work(client)

        try:
            return asyncio.run(connected())
        except CardhallError as error:
            told = "; ".join([self._explain(error), *getattr(error, "__notes__", ())])
            raise click.ClickException(printable(told.replace("\n", " "))) from None

    def following(self, link: Link) -> "Access":
        """Adds a link's invite token and, unless --server is given, the link's host."""
        access = self
        if link.site and self.server is None:
            tls = link.site.tls if self.tls is None else self.tls
            access = replace(self, server=f"{link.site.host}:{_USUAL_PORT}", tls=tls)
            # A link may be a stranger's, and the variables were set with another server in mind.
            source = click.get_current_context().get_parameter_source
            if source("api_key") is ParameterSource.ENVIRONMENT:
                access = replace(access, api_key=None, withheld=True)
            if source("token") is ParameterSource.ENVIRONMENT:
                access = replace(access, token=None, withheld=True)
        return replace(access, token=link.invite or access.token)

    def command_line(self, *words: str) -> str:
        """A command to copy that reaches the same server."""
        flags = {None: [], True: ["--tls"], False: ["--no-tls"]}
        tls = ["--tls-ca", self.tls_ca] if self.tls_ca else flags[self.tls]
        return printable(shlex.join(["cardhall", *words, "--server", self.address, *tls]))

    def _client(self) -> AsyncClient:
        try:
            return AsyncClient(
                self.address,
                credential=self.token or self.api_key,
                tls=self.tls_ca or self.tls,
                timeout=_TIMEOUT,
                max_outage=_SILENT_OUTAGE,
            )
        except (ValueError, OSError) as error:
            raise click.UsageError(printable(str(error))) from None

    def _explain(self, error: CardhallError) -> str:
        """The error's message, with advice that fits a command instead of a program."""
        if error.reason == "NO_TLS":
            return (
                f"{self.address} does not speak TLS: give it a certificate or, to send keys and "
                "cards in clear text, add --no-tls or start --server with http://"
            )
        if isinstance(error, OutcomeUnknown) and not error.reason:
            cause = error.message.rpartition("last error: ")[2].partition("; ")[0]
            return (
                f"no answer from {self.address}: check --server and its gRPC port, and --tls or "
                f"--no-tls ({cause})"
            )
        need = error.message.removesuffix(_HEADER_ADVICE)
        if self.token or self.api_key:
            return need
        if self.withheld and isinstance(error, Unauthenticated | NotFound):
            return (
                f"{need}; CARDHALL_API_KEY and CARDHALL_TOKEN are not sent to a host that only a "
                f"link names: if you trust it, add --server {self.address}"
            )
        if error.reason == "CREDENTIAL_REQUIRED" and "token" in click.get_current_context().params:
            return f"{need}: give it with --token or CARDHALL_TOKEN"
        is_for_operators = error.reason == "NOT_ALLOWED" and "field" in error.metadata
        if error.reason == "CREDENTIAL_REQUIRED" or is_for_operators:
            return f"{need}: give it with --api-key or CARDHALL_API_KEY"
        return need


def with_access(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that reach a server, and passes them on as `access`."""

    @functools.wraps(command)
    def wrapper(
        server: str | None,
        tls: bool | None,
        tls_ca: str | None,
        api_key: str | None,
        token: str | None = None,
        **others: Any,
    ) -> None:
        if tls_ca and tls is False:
            raise click.UsageError("--tls-ca turns TLS on, so it cannot go with --no-tls")
        if server is not None:
            server, tls = _read_server(server, True if tls_ca else tls)
        command(access=Access(server, tls, tls_ca, api_key, token), **others)

    return stacked(*_OPTIONS)(wrapper)


def _read_server(typed: str, tls: bool | None) -> tuple[str, bool | None]:
    """Returns the address without its scheme, and whether the scheme or the flags ask for TLS."""
    try:
        address = read_address(text(typed))
    except ValueError as problem:
        raise click.BadParameter(str(problem), param_hint="--server") from None
    if address.tls or tls is None:
        tls = address.tls
    # With no port gRPC dials 443, where a proxy with a certificate would be.
    if not (address.port or address.is_grpc_target or tls):
        address = address._replace(port=_USUAL_PORT)
    return str(address), tls
