import { type Event, type Game, GridlockPhase } from "cardhall-client";
import { Mention } from "../../cards/Card.js";
import { faceOf, moveOf, viewOf } from "./view.js";

const mention = (card: string) => (card ? <Mention face={faceOf(card)} /> : "a card");

export function instruction(game: Game) {
  const { phase, deckSize } = viewOf(game);
  if (phase === GridlockPhase.DISCARD) return "Choose a card to discard.";
  return `Play a card onto the grid, swap two neighbours, or ${deckSize ? "draw" : "skip"}.`;
}

export function narrate(event: Event) {
  const { move, claimed, replaced, drawn } = moveOf(event);
  const claim = claimed.length > 0 && (
    <>
      , <b>claiming&nbsp;{claimed.length}</b>
    </>
  );
  const action = move?.action;
  switch (action?.case) {
    case "swap":
      return (
        <>
          swapped {action.value.first} and {action.value.second}
          {claim}
        </>
      );
    case "replace":
      return (
        <>
          played {mention(action.value.card)} over {mention(replaced)} at {action.value.cell}
          {claim}
        </>
      );
    case "draw":
      return <>drew {mention(drawn)}</>;
    case "discard":
      return <>discarded {mention(action.value.card)}</>;
    default:
      return "skipped";
  }
}
