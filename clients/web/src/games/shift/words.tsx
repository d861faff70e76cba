import { type Event, type Game, ShiftPhase, type Suit } from "cardhall-client";
import { Mention } from "../../cards/Card.js";
import { count } from "../../page/wording.js";
import { Who } from "../../seats/Who.js";
import { faceOf, moveOf, sideOf, viewOf } from "./view.js";

function mention(suit: Suit | undefined) {
  const face = faceOf(suit);
  return face ? <Mention face={face} /> : "a card";
}

export function instruction(game: Game) {
  const { phase, swipe } = viewOf(game);
  switch (phase) {
    case ShiftPhase.ARRANGE:
      return "Arrange your hand: pick two cards to exchange them. Neighbours must differ in suit.";
    case ShiftPhase.GIVE:
      return <>Give {mention(swipe?.suit)} from an end of your hand.</>;
    case ShiftPhase.ASKER_PLACE:
      return <>Place {mention(swipe?.inTransit)}. The card at the far end goes back.</>;
    case ShiftPhase.TARGET_PLACE:
      return <>Place the {mention(swipe?.inTransit)} that came back.</>;
    default:
      return "Shift your hand, or ask another player for a suit.";
  }
}

export function narrate(event: Event, game: Game) {
  const { move, hit, suit, pushedOut, asker } = moveOf(event);
  const action = move?.action;
  switch (action?.case) {
    case "arrange":
      return "finished arranging";
    case "rotate":
      return `shifted ${count(action.value.count, "card")} from the ${sideOf(action.value.fromEnd)}`;
    case "swipe":
      return (
        <>
          asked <Who game={game} seat={action.value.target} object /> for{" "}
          {mention(action.value.suit)} and {hit ? "hit" : "missed"}
        </>
      );
    case "give":
      return (
        <>
          gave {mention(suit)} from the {sideOf(action.value.end)}
        </>
      );
    case "place":
      return (
        <>
          placed {mention(suit)} on the {sideOf(action.value.end)}
          {event.seat === asker && <>, pushing out {mention(pushedOut)}</>}
        </>
      );
    default:
      return "moved";
  }
}
