import { useState } from "preact/hooks";
import type { BoardProps } from "../CardGame.js";
import { Grid } from "./Grid.js";
import { Hand } from "./Hand.js";
import { offersIn } from "./offers.js";
import { Piles } from "./Piles.js";
import { Scores } from "./Scores.js";

export function Board({ game, event, play }: BoardProps) {
  const offers = offersIn(game);
  // A held card or a cell. It is dropped when the game moves on.
  const [choice, setChoice] = useState<{ version: number; source: string }>();
  const picked = choice?.version === game.version ? choice.source : undefined;
  const targets = offers.destinations.get(picked ?? "");

  function point(at: string) {
    const move = targets?.get(at) ?? offers.discards.get(at);
    if (move) return play(move);
    const pickable = at !== picked && offers.destinations.has(at);
    setChoice(pickable ? { version: game.version, source: at } : undefined);
  }

  const pointing = {
    picked,
    point,
    isTarget: (at: string) => targets?.has(at) || offers.discards.has(at),
    isSource: (at: string) => offers.destinations.has(at),
  };

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: Escape only bubbles up from the buttons.
    <div class="gridlock" onKeyDown={({ key }) => key === "Escape" && setChoice(undefined)}>
      <Scores game={game} />
      <div class="tray">
        <Hand game={game} pointing={pointing} />
        <Piles game={game} offers={offers} play={play} />
      </div>
      <Grid game={game} event={event} pointing={pointing} />
    </div>
  );
}
