"""States as they lie in Redis today. Every later release must still read them."""

from tests.engine.notation import GridlockGame, ShiftGame


def test_a_stored_game_of_shift():
    stored = bytes.fromhex(
        "180128f4033208020304010203010432070203040203040132080102030401020304320801020304"
        "010203043804400148015a03010203600268017001"
    )
    game = ShiftGame("S C D H S C H D", "H S C D S C D H", seats=4, distinct_pairs=True)
    game.resign(4).play("swipe 2 H", "give left")
    assert game.rules.decode(stored) == game.state


def test_a_stored_game_of_gridlock():
    stored = bytes.fromhex(
        "100118f403221903040506080007010a02090b10120d0e1315170f11181a1e142a19020202020000"
        "0000000000000000000000000000000000000032043332313032042f2e2d163a011942010c480150"
        "02580162020102"
    )
    game = GridlockGame("4¹ 5¹ 6¹ K 9", holding="7", first_seat=2, deck=2, aces_high=True)
    assert game.rules.decode(stored) == game.play("replace d1 7").state
