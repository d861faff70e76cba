import pytest

from cardhall_server.redis.url import Address, parse_url


@pytest.mark.parametrize(
    ("url", "mode", "seeds", "service", "db"),
    [
        ("redis://cache", "single", [("cache", 6379)], "", 0),
        (" redis://cache:7000/3\n", "single", [("cache", 7000)], "", 3),
        ("redis://[::1]:7000/", "single", [("::1", 7000)], "", 0),
        ("unix:///run/redis.sock", "single", [("/run/redis.sock", 0)], "", 0),
        ("redis+sentinel://a,b:1/games/2", "sentinel", [("a", 26379), ("b", 1)], "games", 2),
        ("Redis+Sentinel://a:1, b:2 /Games", "sentinel", [("a", 1), ("b", 2)], "Games", 0),
        ("redis+sentinel://a:1 b:2,/ games", "sentinel", [("a", 1), ("b", 2)], "games", 0),
        ("rediss+cluster://a:1,b:2", "cluster", [("a", 1), ("b", 2)], "", 0),
    ],
)
def test_a_url_says_where_redis_is(url, mode, seeds, service, db):
    parsed = parse_url(url)
    assert (parsed.mode, parsed.service, parsed.db) == (mode, service, db)
    assert parsed.seeds == tuple(Address(*seed) for seed in seeds)
    assert (parsed.tls is not None) == url.startswith("rediss")


@pytest.mark.parametrize(
    ("login", "user", "password"),
    [
        ("", None, "from the setting"),
        ("games@", "games", "from the setting"),
        (":hunter2@", None, "hunter2"),
        ("games:p%40ss%2F%25@", "games", "p@ss/%"),
        ("games:a/b+c=@d?e#f@", "games", "a/b+c=@d?e#f"),
    ],
)
def test_a_password_in_the_url_outranks_the_setting_and_is_never_shown(login, user, password):
    parsed = parse_url(f"redis://{login}cache:1", "from the setting")
    assert (parsed.user, parsed.password, str(parsed)) == (user, password, "cache:1")
    assert password not in repr(parsed)


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("hunter2@cache:6379", "expected redis://"),
        ("http://:hunter2@cache", "expected redis://"),
        ("redis://:hunter2@", "expected redis://"),
        ("redis://user:hunter2", "HOST:PORT"),
        ("redis://:hunter2@cache:65536", "HOST:PORT"),
        ("redis://:hunter2@a,b", "several hosts"),
        ("redis://:hunter2@cache/games", "database's number"),
        ("redis+cluster://:hunter2@a/1", "a cluster has only 0"),
        ("redis+sentinel://:hunter2@a", "name the sentinels' service"),
        ("redis://cache?password=hunter2", "the only options"),
        ("redis://:hunter2@cache?ssl_ca_certs=ca.pem", "rediss://"),
        ("rediss://:hunter2@cache?ssl_ca_certs=missing.pem", "ssl_ca_certs names no file"),
        (f"rediss://:hunter2@cache?ssl_keyfile={__file__}", "ssl_keyfile needs ssl_certfile"),
        ("unix://", "unix:///PATH"),
        ("unix://:hunter2@/run/redis.sock", "unix:///PATH"),
        ("unix:///run/redis.sock?password=hunter2", "unix:///PATH"),
    ],
)
def test_a_bad_url_gets_advice_that_does_not_quote_it(url, advice):
    with pytest.raises(ValueError, match=advice) as caught:
        parse_url(url)
    assert "hunter2" not in str(caught.value)
