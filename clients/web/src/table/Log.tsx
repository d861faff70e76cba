import type { Event, Game } from "cardhall-client";
import type { CardGame } from "../games/CardGame.js";
import { SeatMark } from "../seats/Nameplate.js";
import { Narration } from "./Narration.js";

/** A game may run to thousands of moves, and the replay reaches all of them. */
const LENGTH = 60;

export function Log({
  game,
  events,
  cardGame,
}: {
  game: Game;
  events: Event[];
  cardGame: CardGame;
}) {
  const recent = events.slice(Math.max(0, game.version - LENGTH), game.version).reverse();
  return (
    <section class="panel log" aria-label="Moves">
      <div class="log-head">
        <h2>Moves</h2>
        {game.turnNumber > 0 && (
          <span>
            Turn {game.turnNumber} of at most {game.maxTurns}
          </span>
        )}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <ol tabIndex={0} aria-label="Newest first">
        {recent.map((event) => (
          <li key={event.version}>
            {event.seat > 0 && <SeatMark seat={event.seat} />}
            <span>
              <Narration event={event} game={game} cardGame={cardGame} />
            </span>
          </li>
        ))}
      </ol>
    </section>
  );
}
