// An unknown message within a sentence.

import { isReflectMessage, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import type { Game } from "cardhall-client";
import type { ComponentChildren } from "preact";
import { Card, faceOf, Mention, Vacancy } from "../../cards/Card.js";
import { Who } from "../../seats/Who.js";
import {
  type Entry,
  entries,
  holdsCards,
  holdsSeats,
  label,
  scalar,
  speaksForItself,
} from "./fields.js";

const STANDARD = /^(10|[2-9AJQK])[HSCD]$/;

export const joined = (parts: ComponentChildren[], between: string) =>
  parts.flatMap((part, index) => (index ? [between, part] : [part]));

/** A card as wide as its parent. */
export function AnyCard({ name }: { name: string }) {
  if (STANDARD.test(name)) return <Card face={faceOf(name)} />;
  if (name === "?") return <Card />;
  if (!name) return <Vacancy />;
  return (
    <span class="card worded">
      <span>{name}</span>
    </span>
  );
}

export function sentence(game: Game, message: ReflectMessage, between = " "): ComponentChildren[] {
  const told = entries(message).filter(
    ([{ name }, [value]]) => name !== "move" || !isReflectMessage(value) || entries(value).length,
  );
  return joined(
    told.map((entry) => phrase(game, entry)),
    between,
  );
}

/** A field's name and its values. */
export function phrase(game: Game, entry: Entry): ComponentChildren {
  const [field, values] = entry;
  if (values.length === 1 && values[0] === true) return label(field);
  if (speaksForItself(field) || field.name === "move") return valueWords(game, entry);
  const name = holdsSeats(field) ? label(field).replace(/ seat$/, "") : label(field);
  const isBare = values.every((it) => isReflectMessage(it) && !entries(it).length);
  return isBare ? name : [name, " ", valueWords(game, entry)];
}

export function valueWords(game: Game, [field, values, keys]: Entry): ComponentChildren {
  if (holdsCards(field) && values.every((name) => name === "?")) {
    return `(${values.length} face down)`;
  }
  const one = (value: unknown) => {
    if (isReflectMessage(value)) return sentence(game, value);
    if (holdsCards(field) && STANDARD.test(value as string)) {
      return <Mention face={faceOf(value as string)} />;
    }
    if (holdsSeats(field) && game.seats[(value as number) - 1]) {
      return <Who game={game} seat={value as number} object />;
    }
    return scalar(field, value);
  };
  const parts = values.map((value, place) => (keys ? [keys[place], ": ", one(value)] : one(value)));
  return joined(parts, holdsCards(field) && !keys ? " " : ", ");
}
