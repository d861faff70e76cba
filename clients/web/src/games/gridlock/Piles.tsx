import type { Game, Move } from "cardhall-client";
import { Card, Mention, Vacancy } from "../../cards/Card.js";
import { Dialog } from "../../page/Dialog.js";
import { count } from "../../page/wording.js";
import { DECK, PILE } from "./flights.js";
import type { Offers } from "./offers.js";
import { faceOf, viewOf } from "./view.js";

interface Props {
  game: Game;
  offers: Offers;
  play(move: Move): void;
}

export function Piles({ game, offers, play }: Props) {
  const { deckSize, discards, lastRound } = viewOf(game);
  const top = discards.at(-1);
  const pass = offers.draw ?? offers.skip;
  return (
    <div class="piles">
      <div class="pile">
        <span class="pile-card">{deckSize ? <Card spot={DECK} /> : <Vacancy />}</span>
        <span class="caption">{lastRound ? "Last round" : `Deck: ${deckSize}`}</span>
        {game.viewerSeat > 0 && !game.outcome && (
          <button
            type="button"
            class="button primary"
            aria-disabled={!pass}
            onClick={() => pass && play(pass)}
          >
            {deckSize ? "Draw" : "Skip"}
          </button>
        )}
      </div>
      <div class="pile">
        <span class="pile-card">{top ? <Card face={faceOf(top)} spot={PILE} /> : <Vacancy />}</span>
        <span class="caption">Out: {discards.length}</span>
        <Dialog opener="See all" title={`${count(discards.length, "card")} out of play`}>
          <p class="mentions">
            {discards.map((card) => (
              <Mention key={card} face={faceOf(card)} />
            ))}
          </p>
        </Dialog>
      </div>
    </div>
  );
}
