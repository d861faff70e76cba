import { CustomGame, type Game, type GameKindInfo } from "cardhall-client";
import { faceOf } from "../../cards/Card.js";
import type { CardGame, Turn } from "../CardGame.js";
import { Chooser, instruction } from "./Chooser.js";
import { choicesOf } from "./choices.js";
import { capital, type Entry, entries, holdsCards, label, opened } from "./fields.js";
import { Layout } from "./Layout.js";
import { sentence } from "./words.js";

const isHand = ([field]: Entry) => field.name === "hand" && holdsCards(field);

/** A game from another package, offered and drawn from the server's description alone. */
export function plainGame(kind: GameKindInfo): CardGame {
  const custom = new CustomGame(kind);
  const paragraphs = kind.rules.split("\n\n");
  const view = (game: Game) => entries(opened(custom, game), true);
  const choosing = (game: Game, turn: Turn) => ({
    game,
    turn,
    hand: (view(game).find(isHand)?.[1] ?? []) as string[],
    choices: choicesOf(custom, turn.legalMoves),
  });
  return {
    title: kind.title,
    pitch: paragraphs[0] ?? "",
    seats: { fewest: kind.minSeats, most: kind.maxSeats },
    bots: kind.bots,
    variants: kind.variants.map((name) => ({
      option: name,
      label: capital(label({ name })),
      hint: "",
    })),
    poster: ["10S", "JH", "QC", "KD", "AS"].map(faceOf),
    options: (chosen) => custom.options(chosen),
    optionsOf(game) {
      const [options] = view(game).find(([{ name }]) => name === "options")?.[1] ?? [];
      const set = options ? entries(options as Parameters<typeof entries>[0]) : [];
      return Object.fromEntries(set.map(([{ name }, [value]]) => [name, value]));
    },
    Rules: () => (
      <>
        {paragraphs.map((text) => (
          <p key={text}>{text}</p>
        ))}
      </>
    ),
    controls: "Pick the cards that your move uses, if it uses any, and then press its button.",
    Board: ({ game, turn }) => (
      <>
        <Chooser {...choosing(game, turn)} />
        <Layout
          game={game}
          shown={view(game).filter((entry) => !isHand(entry) && entry[0].name !== "options")}
        />
      </>
    ),
    instruction: (game, turn) => instruction(choosing(game, turn)),
    announcement: () => undefined,
    advise(move, game) {
      const told = sentence(game, opened(custom, move));
      return told.length ? told : choicesOf(custom, [move])[0]?.action;
    },
    narrate(event, game) {
      const told = sentence(game, opened(custom, event), ", ");
      return told.length ? ["moved: ", told] : "moved";
    },
    flights: () => [],
  };
}
