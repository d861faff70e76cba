export function Rules({ chosen }: { chosen: Record<string, unknown> }) {
  return (
    <>
      <p>
        Claim the most cards on the grid. A <b>set</b> is three or more neighbours in a row
        {chosen.diagonals ? ", column or diagonal" : " or column"}, all of one rank or with ranks in
        order, rising or falling. Suits do not matter, and the ace is{" "}
        {chosen.acesHigh ? "high" : "low"}.
      </p>
      <h3>On your turn, do one of these</h3>
      <ul>
        <li>
          <b>Swap</b> two unclaimed cards that touch, side by side or top to bottom.
        </li>
        <li>
          <b>Replace</b> a card on the grid with one from your hand, which then refills.
        </li>
        <li>
          <b>Draw</b> a card, then discard one. Once the deck is empty, you may skip instead.
        </li>
      </ul>
      <h3>Claiming</h3>
      <p>
        You claim the whole of every set that runs through a cell you changed, even cards that
        belonged to someone else. A claimed card cannot be swapped. It can be replaced only by a
        higher card that completes a set through its cell.
      </p>
      <p>When the deck runs out, everyone takes one more turn.</p>
      <p class="credit">The game is by Anthony Mattox.</p>
    </>
  );
}
