import { type Event, type Game, ShiftPhase } from "cardhall-client";
import { Card, Mention, Vacancy } from "../../cards/Card.js";
import { SeatMark } from "../../seats/Nameplate.js";
import { type Pointing, Spot } from "../Spot.js";
import { faceOf, TRANSIT, viewOf } from "./view.js";

/** The middle of the table, where a swiped card waits between two hands. */
export function Transit({
  game,
  event,
  pointing,
}: {
  game: Game;
  event?: Event;
  pointing: Pointing;
}) {
  const { swipe, phase } = viewOf(game);
  if (!swipe) {
    const last = event?.change.case === "shift" ? event.change.value.move?.action : undefined;
    const missed = last?.case === "swipe" && faceOf(last.value.suit);
    return (
      <div class="middle transit" aria-hidden="true">
        {!missed && !game.outcome && <span class="goal">Pair up every card to win</span>}
        {missed && (
          <span key={event?.version} class="miss">
            <SeatMark seat={last.value.target} /> has no <Mention face={missed} /> at an end
          </span>
        )}
      </div>
    );
  }
  const { asker, target } = swipe;
  const [from, to] = phase === ShiftPhase.TARGET_PLACE ? [asker, target] : [target, asker];
  const wanted = phase === ShiftPhase.GIVE && faceOf(swipe.suit);
  return (
    <div class="middle transit" aria-hidden="true">
      <SeatMark seat={from} />
      <span class="arrow" />
      <Spot at={TRANSIT} pointing={pointing} class="transit-card" tabIndex={-1}>
        {wanted ? <Vacancy /> : <Card face={faceOf(swipe.inTransit)} spot={TRANSIT} />}
        {wanted && <Mention face={wanted} />}
      </Spot>
      <span class="arrow" />
      <SeatMark seat={to} />
    </div>
  );
}
