import { isReflectMessage, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import type { Game } from "cardhall-client";
import { Nameplate, seatClasses } from "../../seats/Nameplate.js";
import { capital, type Entry, entries, holdsCards, label, seatOf } from "./fields.js";
import { AnyCard, joined, phrase, valueWords } from "./words.js";

/** Lays out a view: the seats, with the first list that has an entry for each seat, and the rest. */
export function Layout({ game, shown }: { game: Game; shown: Entry[] }) {
  const perSeat = shown.find(
    ([, values]) =>
      values.length === game.seats.length && values.every((it, index) => seatOf(it) === index + 1),
  );
  return (
    <>
      <ul class="middle plain-seats" aria-label="Seats">
        {game.seats.map(({ seat }) => {
          const own = perSeat?.[1][seat - 1] as ReflectMessage | undefined;
          const about = own ? entries(own, true).filter(([{ name }]) => name !== "seat") : [];
          const phrases = about.map((entry) => phrase(game, entry));
          return (
            <li key={seat} class={seatClasses(game, seat)}>
              <Nameplate game={game} seat={seat} />
              <span>{joined(phrases, ", ")}</span>
            </li>
          );
        })}
      </ul>
      <div class="board">
        <dl class="plain-fields" tabIndex={0}>
          {shown
            .filter((entry) => entry !== perSeat)
            .map((entry) => (
              <div key={entry[0].name}>
                <dt>{capital(label(entry[0]))}</dt>
                <dd>
                  <Values game={game} entry={entry} />
                </dd>
              </div>
            ))}
        </dl>
      </div>
    </>
  );
}

/** Cards are drawn, and a message that holds cards has its other fields as a caption under them. */
function Values({ game, entry }: { game: Game; entry: Entry }) {
  const [field, values, keys] = entry;
  if (!hasCards(entry)) return <span>{valueWords(game, entry)}</span>;
  return values.map((value, index) => {
    if (!isReflectMessage(value)) {
      return (
        <span key={index} class="plain-card">
          {holdsCards(field) ? <AnyCard name={value as string} /> : String(value)}
          {keys?.[index]}
        </span>
      );
    }
    const parts = entries(value);
    const caption = parts.filter((part) => !hasCards(part)).map((part) => phrase(game, part));
    return (
      <figure key={index}>
        <div>
          {parts.filter(hasCards).map((part) => (
            <Values key={part[0].name} game={game} entry={part} />
          ))}
        </div>
        <figcaption>{joined(keys ? [keys[index], ...caption] : caption, ", ")}</figcaption>
      </figure>
    );
  });
}

function hasCards([field, values]: Entry): boolean {
  return (
    holdsCards(field) || values.some((it) => isReflectMessage(it) && entries(it).some(hasCards))
  );
}
