"""Settings as people and env files write them."""

from dataclasses import fields
from datetime import timedelta

import click
import pytest

from cardhall_cli.commands.serve import command
from cardhall_server.config import checks, flags
from cardhall_server.config.settings import Settings
from cardhall_server.config.values import PLACEHOLDER

KEY, OTHER = "k-0123456789abcdef", "k-fedcba9876543210"
CLEAN = {
    "host": "::1",
    "redis_url": "redis://:a#b@cache:1",
    "redis_prefix": "Games",
    "data_dir": "~/games",
    "tls_cert": __file__,
    "tls_key": __file__,
    "api_keys": f"{KEY},{OTHER}",
    "allow_anonymous": "true",
    "jwt_jwks_url": "https://id.example/keys?v=1",
    "jwt_issuer": "https://id.example/",
    "jwt_audience": "cardhall,phone",
    "jwt_audience_claim": "azp",
    "jwt_name_claim": "name",
    "web": "false",
    "cors_origins": "https://a.example,https://b.example",
    "trusted_proxies": "10.0.0.0/8",
    "webhook_url": "https://hall:p%40ss@example.com/hooks?token=1",
    "webhook_secrets": f"whsec_{'a' * 32},{'b' * 43}=",
    "webhook_types": "game.finished,game.deleted",
    "log_format": "json",
    "log_level": "error",
}
CLEAN |= {each.name: "90s" for each in fields(Settings) if each.type is timedelta}
CLEAN |= {each.name: "7" for each in fields(Settings) if each.type in (int, int | None)}
DURATIONS = [name for name, value in CLEAN.items() if value == "90s"]


@pytest.fixture
def read(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))

    def read(name, text):
        with monkeypatch.context() as patch:
            patch.setenv(flags.variable(name), text)
            return command.make_context("serve", []).params[name]

    return read


@pytest.mark.parametrize("name", CLEAN)
def test_blanks_and_quotes_around_a_value_are_dropped_and_the_rest_is_refused(read, name):
    clean = read(name, CLEAN[name])
    assert clean != getattr(Settings(), name)
    for form in " {} ", "{}\r\n", "\ufeff{}", '"{}"', "'{}'\r", "{}\xa0":
        assert read(name, form.format(CLEAN[name])) == clean, form
    for empty in "\r", '""', " ":
        assert read(name, empty) == getattr(Settings(), name)
    for form in "{} # for now", '"{}"\t#old', "# {}", "\u201c{}\u201d", '"{}', "{}\u200b":
        with pytest.raises(click.BadParameter) as refusal:
            read(name, form.format(CLEAN[name]))
        assert flags.variable(name) in refusal.value.format_message(), form


@pytest.mark.parametrize("name", [name for name, value in CLEAN.items() if "," in value])
def test_a_list_flag_that_is_repeated_keeps_every_item(read, name):
    repeated = [f"--{name.replace('_', '-')}={item}" for item in CLEAN[name].split(",")]
    items = command.make_context("serve", repeated).params[name]
    assert items == read(name, CLEAN[name])
    assert len(items) == 2


@pytest.mark.parametrize(
    ("name", "text", "meant"),
    [
        *(
            ("api_keys", form.format(KEY, OTHER), (KEY, OTHER))
            for form in ("{}, {},", "{},\r\n{}\n", '"{},{}"', "' {} , {} '")
        ),
        ("api_keys", "//01234567+_a9==", ("//01234567+_a9==",)),
        ("redis_password", ' "a #b"\n', ' "a #b"\n'),
        ("host", "[::1]", "::1"),
        ("host", "LocalHost", "localhost"),
        ("log_level", "WARN", "warning"),
        ("log_format", "JSON", "json"),
        ("web", "Off", False),
        ("max_streams", "20,000", 20_000),
    ],
)
def test_a_value_is_read_as_it_was_meant(read, name, text, meant):
    assert read(name, text) == meant


@pytest.mark.parametrize(
    ("cause", "forms"),
    [
        ("space", ["{0} {0}", "{0}\n{0}", "Bearer {}", "{} production-cluster"]),
        ("space", ["# production\n{}", "{}\rCARDHALL_KEEP_FINISHED=7d"]),
        (
            "quote",
            [
                '["{}"]',
                '"{0}","{0}"',
                '"{}',
                "{}'",
                '\\"{}\\"',
                "`{}`",
                '"{}"#production',
                "\u201c{}",
            ],
        ),
        ("placeholder", ["${{KEY}}", "{}-${{suffix}}", "$(OPERATOR_KEY)", "<your-operator-key>"]),
        ("placeholder", ["{},$second_operator_key", "{}-$SUFFIX", "%OPERATOR_API_KEY%"]),
        ("placeholder", ["{{{{.Values.operatorKey}}}}"]),
        ("key 1 looks like a placeholder", ["YOUR_API_KEY_HERE", "CARDHALL_API_KEYS="]),
        ("key 2 looks like a placeholder", ["{},put-your-key-here", "{},ChangeMe-0123456789"]),
        ("only letters", ["{}\xe9", "{}\x7f", "{0}\u200b{0}"]),
        ("key 1 has fewer than 16", ["x", "0123456789abcde", "production,{}"]),
        ("only letters", ["{},#old", "{}#old", "production:{}", "CARDHALL_API_KEYS={}"]),
        ("key 2 has fewer than 16", ["{},old"]),
        ("no key", [",", " , ,"]),
    ],
)
def test_what_is_not_a_list_of_keys_is_refused_with_its_cause(read, cause, forms):
    for form in forms:
        with pytest.raises(click.BadParameter, match=cause) as refusal:
            read("api_keys", form.format(KEY))
        assert KEY not in refusal.value.format_message()


@pytest.mark.parametrize("name", DURATIONS)
def test_durations(read, name):
    for text in "1h30m", "1H 30M", "90 Minutes", "1.5h", "1 hour and 30 min", "5400S":
        assert read(name, text) == timedelta(minutes=90), text
    assert read(name, "2 weeks") == read(name, "14 days") == timedelta(days=14)
    refused = {"6M": "or months", "6mo": "give days", "1y": "give days", "-1h": "must be from"}
    refused |= dict.fromkeys(["1h30", "1,5h", "1m1h", "30", "h"], "a number and a unit")
    for text, cause in refused.items():
        with pytest.raises(click.BadParameter, match=cause):
            read(name, text)


@pytest.mark.parametrize("flag", ["--redis-url", "--data-dir", "--host"])
def test_a_flag_that_an_unset_shell_variable_left_empty_is_refused(flag):
    with pytest.raises(click.BadParameter, match="it is empty"):
        command.make_context("serve", [flag, ""])


def test_a_tilde_is_the_home_folder(read, tmp_path):
    (tmp_path / "a #1.pem").touch()
    assert read("data_dir", "~/games") == tmp_path / "games"
    assert read("tls_cert", "~/a #1.pem") == read("tls_key", "~/a #1.pem") == tmp_path / "a #1.pem"
    with pytest.raises(click.BadParameter, match="no user's home"):
        read("data_dir", "~no-such-user/games")
    for unexpanded in "$HOME/games", "${STATE_DIRECTORY}/games":
        with pytest.raises(click.BadParameter, match="nothing has filled in"):
            read("data_dir", unexpanded)


@pytest.mark.parametrize(
    "origin", ["https://a.example?x", "https://me@a.example", "https://ü.example"]
)
def test_an_origin_that_no_browser_sends_is_refused(read, origin):
    with pytest.raises(click.BadParameter, match=r"in full|xn--"):
        read("cors_origins", origin)


@pytest.mark.parametrize("form", ["{}\r", " {}", '"{}"', "{} # old"])
def test_a_jwt_secret_with_anything_around_it_is_refused(read, form):
    secret = read("jwt_secret", form.format(KEY + OTHER))
    said = checks.first_problem(Settings(jwt_secret=secret, jwt_issuer="i", jwt_audience="a"), {})
    assert "give the secret alone" in said
    assert KEY not in said


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("CARDHALL_REDISURL", "CARDHALL_REDIS_URL"),
        ("CARDHALL_REDIS", "CARDHALL_REDIS_URL"),
        ("CARDHAL_REDIS_URL", "CARDHALL_REDIS_URL"),
        ("CARDHALL_KEEP_FINISHD", "CARDHALL_KEEP_FINISHED"),
        ("CARHDALL_API_KEYS", "CARDHALL_API_KEYS"),
        ("cardhall_api_keys ", "CARDHALL_API_KEYS"),
        ("\ufeffCARDHALL_HOST", "CARDHALL_HOST"),
        ("export CARDHALL_HOST", "CARDHALL_HOST"),
    ],
)
def test_a_misspelt_variable_is_refused_with_the_right_name(name, meant):
    said = checks.first_problem(Settings(), {name: "hunter2"})
    assert f"rename it to {meant}," in said
    assert "hunter2" not in said


def test_the_variables_of_clients_and_kubernetes_are_allowed():
    names = "API_KEY", "TOKEN", "PORT", "REDIS_PORT", "SERVICE_HOST", "PORT_80_TCP_ADDR"
    environment = {flags.variable(name): "tcp://10.0.0.1:80" for name in names}
    assert checks.first_problem(Settings(), environment) is None
    assert "not a setting" in checks.first_problem(Settings(), {"CARDHALL_PORT": "8080"})


@pytest.mark.parametrize(
    ("secret", "is_sample"),
    [
        ("a-string-secret-at-least-256-bits-long", True),
        ("SuperSecretKeyOfAtLeast32Characters", True),
        ("A_RANDOM_32_BYTE_SECRET_FOR_SIGNING", True),
        ("change-this-to-a-long-random-secret", True),
        ("changeme" * 4, True),
        ("your secret goes in this place here", True),
        ("x" * 32, True),
        ("mango tundra keep your lantern dry oboe", False),
        ("CH_9F3A61C07B2D4E8895A0C3D17E6B42F0", False),
    ],
)
def test_a_sample_secret_is_told_from_a_real_one(secret, is_sample):
    assert bool(PLACEHOLDER.search(secret)) == is_sample
