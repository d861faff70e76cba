import type { ShiftView_Hand } from "cardhall-client";
import { classes } from "../../page/wording.js";
import { Nameplate } from "../../seats/Nameplate.js";
import type { BoardProps } from "../CardGame.js";
import { Arranging } from "./Arranging.js";
import { Asks, Ends } from "./Controls.js";
import { Row } from "./Row.js";
import { Transit } from "./Transit.js";
import { offersIn, viewOf } from "./view.js";

export function Board({ game, event, play }: BoardProps) {
  const { hands } = viewOf(game);
  const offers = offersIn(game);
  const own = hands[game.viewerSeat - 1];
  // The others follow in the order of play, starting after the viewer.
  const others = own ? [...hands.slice(own.seat), ...hands.slice(0, own.seat - 1)] : hands;
  const arranging = offers.some(({ action }) => action.case === "arrange");
  const seatClasses = ({ seat }: ShiftView_Hand) =>
    classes("shift-seat", game.toAct.includes(seat) && "acting");

  return (
    <div class="shift">
      <div class="shift-others">
        {others.map((hand) => (
          <div key={hand.seat} class={seatClasses(hand)}>
            <Nameplate game={game} seat={hand.seat} />
            <Row game={game} hand={hand} />
            {own && <Asks game={game} target={hand.seat} offers={offers} play={play} />}
          </div>
        ))}
      </div>
      <Transit game={game} event={event} />
      {own && (
        <div class={classes(seatClasses(own), "own")}>
          <Nameplate game={game} seat={own.seat} />
          {arranging ? (
            <Arranging dealt={own.suits} play={play} />
          ) : (
            <>
              <Row game={game} hand={own} />
              <Ends offers={offers} play={play} />
            </>
          )}
        </div>
      )}
    </div>
  );
}
