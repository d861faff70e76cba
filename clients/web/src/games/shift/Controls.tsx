import { End, type Game, type Move } from "cardhall-client";
import { Pip } from "../../cards/Pip.js";
import { nameAt } from "../../seats/Who.js";
import { faceOf, type Offer, sideOf } from "./view.js";

interface Props {
  offers: Offer[];
  play(move: Move): void;
}

/** A button for each suit that `target` may be asked for. */
export function Asks({ game, target, offers, play }: Props & { game: Game; target: number }) {
  const buttons = offers.flatMap(({ move, action }) => {
    const face =
      action.case === "swipe" && action.value.target === target && faceOf(action.value.suit);
    if (!face) return [];
    return (
      <button
        key={face.suit}
        type="button"
        class={`ask plain ${face.suit}`}
        aria-label={`Ask ${nameAt(game, target)} for ${face.suit}`}
        onClick={() => play(move)}
      >
        <Pip suit={face.suit} />
      </button>
    );
  });
  return (
    <div class="asks">
      {buttons.length > 0 && <span aria-hidden="true">Ask for</span>}
      {buttons}
    </div>
  );
}

/** The moves that act on an end of the viewer's hand, each under its end. */
export function Ends({ offers, play }: Props) {
  const choices = offers.flatMap(({ move, action }) => {
    const choice = describe(action);
    return choice ? { move, ...choice } : [];
  });
  return (
    <div class="ends">
      {[End.LEFT, End.RIGHT].map((side) => (
        <div key={side} class={sideOf(side)}>
          {choices
            .filter(({ end }) => end === side)
            .map(({ move, text, rest, lifts }) => (
              <button
                key={text}
                type="button"
                class="button primary"
                data-lifts={lifts}
                aria-label={text + rest}
                onClick={() => play(move)}
              >
                {text}
              </button>
            ))}
        </div>
      ))}
    </div>
  );
}

/** `lifts` names the cards that would leave their place, for the style sheet to raise on hover. */
function describe(action: Offer["action"]) {
  switch (action.case) {
    case "rotate": {
      const { fromEnd: end, count } = action.value;
      const side = sideOf(end);
      return { end, text: `Shift ${count}`, rest: ` from the ${side}`, lifts: `${side} ${count}` };
    }
    case "give": {
      const { end } = action.value;
      return { end, text: `Give ${sideOf(end)}`, rest: " card", lifts: `${sideOf(end)} 1` };
    }
    case "place":
      return { end: action.value.end, text: `Place ${sideOf(action.value.end)}`, rest: "" };
    default:
      return undefined;
  }
}
