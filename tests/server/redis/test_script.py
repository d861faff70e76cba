"""Scripts take their keys and arguments by name."""

import pytest

from cardhall_server.redis.script import Script

ECHO = Script(
    "probe",
    """
-- keys: first *some second *others
-- args: one *many
-- args: two
return { first, second, some, others, one, two, many }
""",
)


@pytest.mark.parametrize("sizes", [(0, 0, 0), (2, 0, 1), (0, 3, 2)])
def test_each_name_gets_its_own_value(redis_server, sizes):
    some, others, many = ([b"%d.%d" % (i, n) for n in range(size)] for i, size in enumerate(sizes))
    keys = {"second": "B", "unused": "?", "first": "A"}
    call = ECHO(keys, two=2, many=many, others=others, one=1, some=some)
    told = redis_server.client.eval(ECHO.source, *call.words)
    assert told == [b"A", b"B", some, others, b"1", b"2", many]


def test_a_missing_argument_is_named():
    with pytest.raises(KeyError, match="two"):
        ECHO({"first": "A", "second": "B"}, one=1, some=(), others=(), many=())
