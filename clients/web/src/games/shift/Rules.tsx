export function Rules({ chosen }: { chosen: Record<string, unknown> }) {
  const [cards, pairs, places] = chosen.shortShift
    ? ["six", "three", "1–2, 3–4 and 5–6"]
    : ["eight", "four", "1–2, 3–4, 5–6 and 7–8"];
  return (
    <>
      <p>
        Your hand is a row of {cards} cards, and only their suits matter. Win by ending{" "}
        <em>your own</em> turn with {pairs} pairs side by side: cards {places}.{" "}
        {chosen.distinctPairs ? "No two pairs may" : "Two pairs may"} share a suit. A hand that is
        paired on someone else’s turn must be kept so through your own.
      </p>
      {!chosen.skipArranging && (
        <>
          <h3>Before the first turn</h3>
          <p>Everyone orders their hand, with no two neighbours of the same suit.</p>
        </>
      )}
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
