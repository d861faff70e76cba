import type { Event, Game } from "cardhall-client";
import { useState } from "preact/hooks";
import type { CardGame } from "../games/CardGame.js";
import { Button } from "../page/Button.js";
import { SeatMark } from "../seats/Nameplate.js";
import { Narration } from "./Narration.js";
import { Ending, Verdict } from "./Outcome.js";

/** A game may run to thousands of moves, so older ones are drawn on request. */
const PAGE = 200;

/** The events that led to `game`, newest first. */
export function Log(props: { game: Game; events: Event[]; cardGame: CardGame }) {
  const { game, events, cardGame } = props;
  const [length, setLength] = useState(PAGE);
  const earlier = Math.max(0, game.version - length);
  return (
    <>
      <p class="turns">
        {game.turnNumber ? `Turn ${game.turnNumber} of at most ${game.maxTurns}` : "Before turn 1"}
      </p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <ol class="log" tabIndex={0} aria-label="Newest first">
        {game.outcome && (
          <li class="result">
            <span>
              <b>
                <Verdict game={game} />.
              </b>{" "}
              <Ending game={game} events={events} />
            </span>
          </li>
        )}
        {events
          .slice(earlier, game.version)
          .reverse()
          .map((event) => (
            <li key={event.version}>
              {event.seat > 0 && <SeatMark seat={event.seat} />}
              <span>
                <Narration event={event} game={game} cardGame={cardGame} />
              </span>
            </li>
          ))}
        {earlier > 0 && (
          <li>
            <Button onPress={() => setLength(length * 4)}>Show earlier moves ({earlier})</Button>
          </li>
        )}
      </ol>
    </>
  );
}
