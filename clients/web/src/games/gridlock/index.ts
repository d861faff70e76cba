import type { CardGame } from "../CardGame.js";
import { Board } from "./Board.js";
import { flights } from "./flights.js";
import { Rules } from "./Rules.js";
import { faceOf } from "./view.js";
import { instruction, narrate } from "./words.js";

export const gridlockGame: CardGame = {
  title: "Gridlock",
  pitch: "Line up runs and matching ranks on a shared grid. Claim them, then keep them if you can.",
  seats: { fewest: 2, most: 6 },
  variants: [
    { option: "diagonals", label: "Diagonals", hint: "Sets may also run along a diagonal." },
    { option: "acesHigh", label: "Aces high", hint: "The ace ranks above the king." },
  ],
  poster: ["7C", "8H", "9S", "10D", "JS"].map(faceOf),
  options: (value) => ({ case: "gridlock", value }),
  Rules,
  Board,
  instruction,
  narrate,
  flights,
};
