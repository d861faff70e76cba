import { Cause, type Event, type Game } from "cardhall-client";
import type { CardGame } from "../games/CardGame.js";
import { Who } from "../seats/Who.js";

const ASIDES: Partial<Record<Cause, string>> = {
  [Cause.TIMEOUT]: " (out of time)",
  [Cause.RESIGNED]: " (owed after resigning)",
};

/** One event as a sentence. */
export function Narration(props: { event: Event; game: Game; cardGame: CardGame }) {
  const { event, game, cardGame } = props;
  switch (event.change.case) {
    case "created":
      return "The table opened.";
    case "cancelled":
      return "The table closed.";
    case "left":
      return `Seat ${event.seat} opened again.`;
    case "joined":
      return (
        <>
          <bdi class="who">{event.change.value.name}</bdi> sat down.
        </>
      );
    default:
      return (
        <>
          <Who game={game} seat={event.seat} />{" "}
          {event.change.case === game.view.case ? cardGame.narrate(event, game) : "resigned"}
          {ASIDES[event.cause]}.
        </>
      );
  }
}
