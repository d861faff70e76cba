export function Rules() {
  return (
    <>
      <p>
        Your hand is a row of eight cards, and only their suits matter. Win by ending{" "}
        <em>your own</em> turn with four pairs side by side: cards 1–2, 3–4, 5–6 and 7–8.
      </p>
      <h3>Before the first turn</h3>
      <p>Everyone orders their hand in secret, with no two neighbours of the same suit.</p>
      <h3>On your turn, do one of these</h3>
      <ul>
        <li>
          <b>Shift.</b> Carry one card, or two in their order, from one end round to the other.
        </li>
        <li>
          <b>Swipe.</b> Ask another player for a suit. If neither end of their hand has it, your
          turn is over. Otherwise they give it, and you place it at either end. That pushes out the
          card at your far end, which they place at either end of theirs.
        </li>
      </ul>
      <p>If nobody has won when the turns run out, the game is drawn.</p>
      <p class="credit">Shift is by Tanjent, published by Invisible City Productions.</p>
    </>
  );
}
