import type { Game } from "cardhall-client";
import { Card, nameOf } from "../../cards/Card.js";
import { buttonFor, type Pointing } from "./pointing.js";
import { faceOf, viewOf } from "./view.js";

export function Hand({ game, pointing }: { game: Game; pointing: Pointing }) {
  const cards = viewOf(game).hands[game.viewerSeat - 1]?.cards;
  if (!cards) return null;
  return (
    <div class="holding">
      <span class="caption" aria-hidden="true">
        Your hand
      </span>
      <ul class="hand" aria-label="Your hand">
        {cards.map((card) => (
          <li key={card}>
            <button
              type="button"
              {...buttonFor(card, pointing)}
              aria-label={`${pointing.isTarget(card) ? "Discard" : "Play"} ${nameOf(faceOf(card))}`}
            >
              <Card face={faceOf(card)} spot={card} />
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
