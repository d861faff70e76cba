"""Which player tokens are believed, and for how long."""

import asyncio
import hmac
import json
import time
from base64 import urlsafe_b64encode
from contextlib import asynccontextmanager
from functools import partial

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from cardhall_server import errors
from cardhall_server.access import player_tokens, provider_keys
from cardhall_server.config import checks
from cardhall_server.config.settings import Risk, Settings
from tests.harness.callers import Grpc, Rest, refused
from tests.harness.certificates import Certificates
from tests.harness.identity import AUDIENCE, ISSUER, SECRET, Provider, SigningKey, new_player, sign
from tests.harness.manual import blocks
from tests.harness.tables import SWAP, Table, at_once, events_of, read_to, versions
from tests.harness.wait import eventually, until


def table_of(api, player_id):
    return Table(api, seats=[{"name": "North", "player_id": player_id}, {"name": "South"}])


def encoded(part):
    raw = part if isinstance(part, bytes) else json.dumps(part).encode()
    return urlsafe_b64encode(raw).decode().rstrip("=")


def with_header(token, **header):
    """The token's claims under another header, with no signature yet."""
    return f"{encoded(header)}.{token.split('.')[1]}"


def bad_tokens(sign):
    """Each with the words that its refusal must have."""
    head, _, signature = sign("ann").split(".")
    return [
        (sign("ann", nbf=time.time() + 60), "not valid yet"),
        (sign("ann", iss="https://other.example.com/"), "another issuer"),
        (sign("ann", iss=ISSUER[:-4]), "another issuer"),
        (sign("ann", aud="shop"), "another audience"),
        *((sign("ann", **{claim: None}), f"no `{claim}`") for claim in ("exp", "iss", "aud")),
        (sign(None), "no `sub`"),
        *((sign(sub), "1 to 255 characters") for sub in ("", 7, "a" * 256, "\ud800")),
        *((sign("ann", exp=exp), "seconds") for exp in ("soon", time.time() * 1000, float("nan"))),
        (sign("ann", nbf=[]), "well-formed"),
        (sign("ann", padding="x" * 4500), "the limit is 6000"),
        (with_header(sign("ann"), alg="none") + ".", "must be signed with"),
        (with_header(sign("ann"), alg=[]) + ".", "must be signed with"),
        (f"{head}.{sign('bob').split('.')[1]}.{signature}", "not signed by a key"),
        (sign("ann").rpartition(".")[0] + ".", "not signed by a key"),
        (f"{encoded(b'[' * 3000)}..", "well-formed"),
        ("a.b.c", "well-formed"),
    ]


def check_refusals(caller, sign, more):
    for token, fault in [*bad_tokens(sign), *more]:
        with refused("BAD_CREDENTIAL") as caught:
            caller.but(token=token).game()
        assert fault in caught.value.message
    with refused("TOKEN_EXPIRED"):
        caller.but(token=sign("ann", lifetime=-1)).game()
    early = sign("ann", nbf=time.time() + 2, iat=time.time() + 2, aud=["shop", AUDIENCE])
    assert caller.but(token=early).game().viewer_seat == 1


def test_with_a_secret_each_bad_token_is_refused_with_its_reason(api):
    wrong_keys = [
        (SigningKey().sign("ann"), "must be signed with HS256"),
        (sign("ann", key=SECRET[::-1]), "not signed by a key"),
    ]
    check_refusals(table_of(api, "ann").watcher, sign, wrong_keys)


@pytest.mark.parametrize(
    ("padding", "reason"), [(7000, "BAD_CREDENTIAL"), (30_000, "INVALID_REQUEST")]
)
def test_an_overlong_token_is_refused_with_a_reason_and_not_quoted(rest, padding, reason):
    token = sign("ann", padding="x" * padding)
    with refused(reason) as caught:
        rest.but(token=token).ListGames()
    assert "limit" in caught.value.message
    assert token[:20] not in caught.value.message


def test_with_a_provider_too_and_no_token_reaches_a_log(start_worker, connect, cleanup):
    keys = [SigningKey(algorithm) for algorithm in ("RS256", "ES256", "EdDSA")]
    provider = cleanup.enter_context(Provider(*keys))
    worker = start_worker("--log-level=debug", env=provider.settings)
    good = [key.sign("ann", **header) for key in keys for header in ({}, {"headers": None})]

    rsa = keys[0]
    public = rsa.private.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    confused = with_header(good[0], alg="HS256", kid=rsa.id)
    wrong_keys = [
        (f"{confused}.{encoded(hmac.digest(public, confused.encode(), 'sha256'))}", "with RS256"),
        (sign("ann"), "must be signed with RS256 or RS384"),
        (keys[1].sign("ann", headers={"kid": rsa.id}), "not signed by a key"),
        (SigningKey().sign("ann"), "not signed by a key"),
    ]
    for transport in Grpc, Rest:
        watcher = table_of(connect(worker, transport), "ann").watcher
        assert {watcher.but(token=token).game().viewer_seat for token in good} == {1}
        check_refusals(watcher, provider.sign, wrong_keys)

    until(lambda: worker.log.count("TOKEN_EXPIRED") == 2)
    assert "eyJ" not in worker.log  # How the header and the claims of each begin.
    assert not [token for token in good if token.rpartition(".")[2] in worker.log]
    assert "Traceback" not in worker.log


def test_the_manuals_signer_makes_a_good_token(rpc, monkeypatch):
    monkeypatch.setenv("CARDHALL_JWT_SECRET", SECRET)
    [signer] = [block for block in blocks("docs/your-site.md", "python") if "jwt.encode" in block]
    exec(signer, names := {})
    assert table_of(rpc, "ann").watcher.but(token=names["token_for"]("ann")).game().viewer_seat == 1


def check_expiry_and_resumption(api):
    table = table_of(api, ann := new_player())
    player = table.watcher.but(token=sign(ann, exp=(expires := time.time() + 3)))
    with player.StreamState(after_version=0) as stream:
        messages = [next(stream)]
        with refused("TOKEN_EXPIRED"):
            messages.extend(stream)
    until(lambda: time.time() > expires)  # A worker's timer can fire a millisecond early.
    assert player.attempt("SubmitMove", move=SWAP).reason == "TOKEN_EXPIRED"
    table.swap(2)
    with player.but(token=sign(ann)).StreamState(cursor=messages[-1].cursor) as stream:
        messages += read_to(stream, 3)
    assert versions(events_of(messages)) == [1, 2, 3]
    assert {message.game.viewer_seat for message in messages} == {1}


def test_a_stream_ends_when_its_token_expires_and_resumes_with_no_gap(rpc, rest):
    """A token must last until its stream is open on a slow machine, so both wait together."""
    at_once([partial(check_expiry_and_resumption, api) for api in (rpc, rest)])


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@asynccontextmanager
async def checking(provider):
    """A worker's checker of tokens, as a function from a token to its player."""
    settings = Settings(jwt_jwks_url=provider.url, jwt_issuer=ISSUER, jwt_audience=(AUDIENCE,))
    tokens = player_tokens.PlayerTokens(settings)
    refreshing = asyncio.create_task(tokens.run())

    async def player_of(token):
        try:
            return (await tokens.identity(token)).player_id
        except errors.Refusal as refusal:
            return refusal.reason

    try:
        await eventually(lambda: provider.fetches)
        yield player_of
    finally:
        refreshing.cancel()


async def gives(player_of, token, expected):
    async def does():
        return await player_of(token) == expected

    await eventually(does)


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(provider_keys, "REFRESH", 0.05)
    monkeypatch.setattr(provider_keys, "PAUSE", 0.05)


async def test_a_new_key_works_at_once_and_unknown_ones_cause_no_flood(provider, monkeypatch):
    monkeypatch.setattr(provider_keys, "PAUSE", 60)
    async with checking(provider) as player_of:
        assert await player_of(provider.sign("ann")) == "ann"
        provider.keys.append(SigningKey())
        crowd = [f"player {number}" for number in range(20)]
        assert await asyncio.gather(*(player_of(provider.sign(each)) for each in crowd)) == crowd
        for _ in range(50):
            assert await player_of(SigningKey().sign("eve")) == "PROVIDER_UNAVAILABLE"
    assert provider.fetches == 2


async def test_a_key_is_refused_for_good_only_after_a_fetch_for_it(provider, monkeypatch):
    monkeypatch.setattr(provider_keys, "PAUSE", 60)
    first, second, never_published = (SigningKey() for _ in range(3))
    async with checking(provider) as player_of:
        assert await player_of(provider.sign("ann")) == "ann"
        assert await player_of(first.sign("eve")) == "BAD_CREDENTIAL"
        provider.keys.append(second)
        for key in second, never_published:
            assert await player_of(key.sign("bob")) == "PROVIDER_UNAVAILABLE"
        monkeypatch.setattr(provider_keys, "PAUSE", 0.05)
        await gives(player_of, second.sign("bob"), "bob")
        monkeypatch.setattr(provider_keys, "PAUSE", 60)
        assert await player_of(never_published.sign("bob")) == "BAD_CREDENTIAL"
    assert provider.fetches == 3


@pytest.mark.usefixtures("hurried")
@pytest.mark.parametrize(
    "left",
    [[SigningKey().jwk], [], [1, {}, {"kty": "RSA"}, {"kty": "oct", "k": "c2VjcmV0"}, {"alg": []}]],
)
async def test_a_remembered_token_dies_with_its_key(provider, left):
    async with checking(provider) as player_of:
        token = provider.sign("ann")
        assert await player_of(token) == "ann"
        provider.reply = 200, json.dumps({"keys": left})
        await gives(player_of, token, "BAD_CREDENTIAL")
        provider.reply = None
        await gives(player_of, token, "ann")


def test_a_stream_ends_when_its_key_is_withdrawn(provider, start_worker, connect):
    kept = SigningKey()
    provider.keys.insert(0, kept)
    table = table_of(connect(start_worker(env=provider.settings)), "ann")
    ending, lasting = (table.watcher.but(token=key.sign("ann")) for key in (provider, kept))
    with ending.StreamState() as ended, lasting.StreamState() as lasted:
        assert next(ended).game.viewer_seat == next(lasted).game.viewer_seat == 1
        provider.keys = [kept, SigningKey()]
        table.watcher.but(token=provider.sign("ann")).game()  # The new key causes a fetch.
        with refused("BAD_CREDENTIAL"):
            next(ended)
        table.swap(1)
        assert read_to(lasted, 2)[-1].game.viewer_seat == 1


@pytest.mark.usefixtures("hurried")
async def test_keys_that_cannot_be_confirmed_are_not_trusted_for_ever(provider, monkeypatch):
    monkeypatch.setattr(provider_keys, "LONGEST_OUTAGE", 0.2)
    async with checking(provider) as player_of:
        await gives(player_of, token := provider.sign("ann"), "ann")
        provider.reply = 404, ""
        await gives(player_of, token, "PROVIDER_UNAVAILABLE")
        provider.reply = None
        await gives(player_of, token, "ann")


async def test_a_slow_fetch_outlasts_its_callers_and_then_counts(provider, monkeypatch):
    monkeypatch.setattr(provider_keys, "PATIENCE", 0.05)
    provider.answering.clear()
    async with checking(provider) as player_of:
        assert await player_of(provider.sign("ann")) == "PROVIDER_UNAVAILABLE"
        provider.answering.set()
        await gives(player_of, provider.sign("ann"), "ann")
    assert provider.fetches == 1


def test_keys_from_another_host_need_tls_or_the_plaintext_risk():
    def problem(url, *risks):
        given = {"jwt_issuer": ISSUER, "jwt_audience": (AUDIENCE,), "accept_risk": risks}
        return checks.first_problem(Settings(jwt_jwks_url=url, **given), {})

    for url in "http://id.example/keys", "HTTP://localhost.example/", "http://localhost@id.example":
        cause, fix = problem(url, Risk.DATA_LOSS).splitlines()
        assert "not https" in cause
        assert "--accept-risk plaintext" in fix
        assert problem(url, Risk.PLAINTEXT) is None
    for url in "https://id.example/keys", "http://localhost:1/keys", "http://[::1]/keys":
        assert problem(url) is None


def test_a_redirect_that_drops_tls_needs_it_too(provider, start_worker, connect, cleanup, tmp_path):
    certificates = Certificates(tmp_path)
    front = cleanup.enter_context(Provider(certificates=certificates))
    front.reply = 302, provider.url
    env = front.settings | {"SSL_CERT_FILE": certificates.ca}

    worker = start_worker(env=env)
    with refused("PROVIDER_UNAVAILABLE"):
        connect(worker).but(token=provider.sign("ann")).ListGames()
    until(lambda: "--accept-risk plaintext" in worker.log)
    assert provider.fetches == 0

    worker = start_worker("--accept-risk=plaintext", env=env)
    connect(worker).but(token=provider.sign("ann")).ListGames()


@pytest.mark.usefixtures("hurried")
@pytest.mark.parametrize(
    "reply",
    [(503, ""), (302, "/jwks.json"), (200, "<html>"), (200, "[]")],
)
async def test_known_keys_carry_on_while_the_provider_is_down(provider, reply):
    async with checking(provider) as player_of:
        assert await player_of(provider.sign("ann")) == "ann"
        provider.reply = reply
        provider.keys.insert(0, new := SigningKey())
        await gives(player_of, new.sign("cat"), "PROVIDER_UNAVAILABLE")
        assert await player_of(provider.sign("bob")) == "bob"
        provider.reply = None
        await gives(player_of, new.sign("cat"), "cat")


async def test_a_fetch_that_hangs_holds_up_only_those_who_need_it(provider):
    async with checking(provider) as player_of:
        assert await player_of(provider.sign("ann")) == "ann"
        provider.answering.clear()
        provider.keys.insert(0, new := SigningKey())
        waiting = asyncio.create_task(player_of(new.sign("cat")))
        await eventually(lambda: provider.fetches == 2)
        assert await player_of(provider.sign("bob")) == "bob"
        assert not waiting.done()
        provider.answering.set()
        assert await waiting == "cat"


async def test_a_token_is_checked_once(provider, monkeypatch):
    async with checking(provider) as player_of:
        await player_of(provider.sign("bob"))
        token = provider.sign("ann")
        assert await player_of(token) == "ann"
        monkeypatch.delattr(player_tokens, "jwt")
        assert await player_of(token) == "ann"
