from structlog.testing import capture_logs

from cardhall_server.telemetry import logs


def test_a_repeated_warning_is_logged_once_a_minute_with_a_count(monkeypatch):
    with capture_logs() as lines:
        for second in 0, 1, 59, 60, 61, 200, 300:
            monkeypatch.setattr(logs, "monotonic", lambda second=second: second)
            logs.warn_seldom("a repeated warning", at=second)
        logs.warn_seldom("another warning", at=300)

    told = [(line["at"], line.get("held_back")) for line in lines]
    assert told == [(0, None), (60, 2), (200, 1), (300, None), (300, None)]


def test_a_new_cause_is_logged_at_once_up_to_a_limit():
    with capture_logs() as lines:
        for why in [0, 0, 1, 0, 1, *range(2, 100)]:
            logs.warn_seldom("a warning with many causes", why=why)

    assert [line["why"] for line in lines] == list(range(8))
