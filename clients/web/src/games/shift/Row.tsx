import type { Game, ShiftView_Hand } from "cardhall-client";
import { Card } from "../../cards/Card.js";
import { count } from "../../page/wording.js";
import { nameAt } from "../../seats/Who.js";
import { faceOf, handSpot } from "./view.js";

export function Row({ game, hand }: { game: Game; hand: ShiftView_Hand }) {
  const { seat, size, suits } = hand;
  const whose = seat === game.viewerSeat ? "Your hand" : `Hand of ${nameAt(game, seat)}`;
  return (
    <ol class="row" aria-label={`${whose}, ${count(size, "card")}`}>
      {Array.from({ length: size }, (_, index) => (
        <li key={index} aria-hidden={suits.length === 0}>
          <Card face={faceOf(suits[index])} spot={handSpot(seat, index)} />
        </li>
      ))}
    </ol>
  );
}
