import { type Move, type Suit, shift } from "cardhall-client";
import { useState } from "preact/hooks";
import { Card } from "../../cards/Card.js";
import { faceOf } from "./view.js";

/** Lets the player reorder the dealt hand. Whether the order is allowed is for the server to say. */
export function Arranging({ dealt, play }: { dealt: Suit[]; play(move: Move): void }) {
  const [order, setOrder] = useState(dealt);
  const [picked, setPicked] = useState<number>();
  const changed = order.some((suit, index) => suit !== dealt[index]);

  function pick(index: number) {
    if (picked === undefined) return setPicked(index);
    const exchanged = [...order];
    [exchanged[index], exchanged[picked]] = [order[picked] as Suit, order[index] as Suit];
    setOrder(exchanged);
    setPicked(undefined);
  }

  return (
    <>
      <ol class="row" aria-label="Your hand">
        {order.map((suit, index) => (
          <li key={index}>
            <button
              type="button"
              class="pick"
              aria-pressed={picked === index}
              aria-label={`Card ${index + 1}, ${faceOf(suit)?.suit}`}
              onClick={() => pick(index)}
            >
              <Card face={faceOf(suit)} />
            </button>
          </li>
        ))}
      </ol>
      <div class="ends centred">
        <button type="button" class="button primary" onClick={() => play(shift.arrange(order))}>
          {changed ? "Play this order" : "Keep this order"}
        </button>
        {changed && (
          <button type="button" class="button" onClick={() => setOrder(dealt)}>
            Undo
          </button>
        )}
      </div>
    </>
  );
}
