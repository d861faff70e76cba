import { type Event, type Game, Reason, Result } from "cardhall-client";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { CardGame } from "../games/CardGame.js";
import { classes, count } from "../page/wording.js";
import { Who } from "../seats/Who.js";
import { Clock } from "./Clock.js";
import { Narration } from "./Narration.js";

const ENDINGS: Partial<Record<Reason, string>> = {
  [Reason.TURN_LIMIT]: "The turns ran out.",
  [Reason.LAST_SEAT_LEFT]: "Only one player was left.",
  [Reason.CANCELLED]: "The game was deleted, or it expired.",
  [Reason.ABANDONED]: "Every player kept running out of time.",
};

interface Props {
  game: Game;
  event?: Event;
  cardGame: CardGame;
  skewMs?: number;
}

/** Says whose move it is, what they must do, and what just happened. */
export function Headline({ game, event, cardGame, skewMs }: Props) {
  const yours = game.legalMoves.length > 0;
  const heading = useRef<HTMLHeadingElement>(null);
  // A move takes its own button away, and the focus with it. Tab then starts again from here.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
  });

  return (
    <div class={classes("headline", yours && "yours", game.outcome && "over")}>
      <div class="headline-words" aria-live="polite" aria-atomic="true">
        <h2 ref={heading} tabIndex={-1}>
          {yours ? "Your move" : <Standing game={game} />}
        </h2>
        <p class="instruction">
          {yours && cardGame.instruction(game)}
          {game.outcome &&
            (ENDINGS[game.outcome.reason] ?? `After ${count(game.turnNumber, "turn")}.`)}
        </p>
        <p class="last-move">
          {event && <Narration event={event} game={game} cardGame={cardGame} />}
        </p>
      </div>
      {game.deadline && <Clock game={game} skewMs={skewMs} />}
    </div>
  );
}

function Standing({ game }: { game: Game }) {
  const { outcome, toAct, viewerSeat } = game;
  if (outcome?.winner) {
    return (
      <>
        <Who game={game} seat={outcome.winner} /> {outcome.winner === viewerSeat ? "win" : "wins"}
      </>
    );
  }
  if (outcome) {
    return outcome.results.some(({ result }) => result === Result.DRAW) ? "A draw" : "No result";
  }
  if (toAct.length !== 1) return `Waiting for ${count(toAct.length, "player")}`;
  return (
    <>
      <Who game={game} seat={toAct[0] ?? 0} /> to move
    </>
  );
}
