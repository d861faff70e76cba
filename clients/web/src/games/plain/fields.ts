// What the fields of an unknown message hold.

import { type DescField, getOption, type Message, ScalarType } from "@bufbuild/protobuf";
import { isReflectMessage, type ReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import { type CustomGame, card } from "cardhall-client";

/** Only a map has `keys`, with one for each value. */
export type Entry = [field: DescField, values: unknown[], keys?: string[]];

export const label = ({ name }: { name: string }) => name.replaceAll("_", " ");

export const capital = (text: string) => text.replace(/^./, (first) => first.toUpperCase());

export const holdsCards = (field: DescField) =>
  field.scalar === ScalarType.STRING && getOption(field, card);

export const holdsSeats = (field: DescField) =>
  field.scalar === ScalarType.INT32 && field.fieldKind !== "map" && /(^|_)seats?$/.test(field.name);

/** The name of such a field adds nothing to its value. */
export const speaksForItself = ({ name }: DescField) => ["seat", "card", "cards"].includes(name);

export function opened(custom: CustomGame, from: Parameters<CustomGame["unpack"]>[0]) {
  const message = custom.unpack(from) as Message;
  return reflect(custom.schema(message.$typeName), message);
}

/** The fields that are set. With `zeros`, a plain number is there even at zero, as a score must be. */
export function entries(message: ReflectMessage, zeros = false): Entry[] {
  const isCount = (field: DescField) =>
    field.fieldKind === "scalar" &&
    ["number", "bigint"].includes(typeof message.get(field)) &&
    !(field.oneof || field.proto.proto3Optional || holdsSeats(field));
  return message.fields
    .filter((field) => message.isSet(field) || (zeros && isCount(field)))
    .map((field) => [
      field,
      valuesOf(message, field),
      field.fieldKind === "map" ? [...message.get(field).keys()].map(String) : undefined,
    ]);
}

/** A field's values, whether or not it is repeated. A map gives its values, in its order. */
function valuesOf(message: ReflectMessage, field: DescField): unknown[] {
  if (field.fieldKind === "list") return [...message.get(field)];
  return field.fieldKind === "map" ? [...message.get(field).values()] : [message.get(field)];
}

/** Protobuf does not tell a zero from nothing, but a move that has only a bid is a bid of 0. */
export function moveEntries(message: ReflectMessage): Entry[] {
  const [only, ...others] = message.fields;
  if (!only || others.length || only.oneof || only.proto.proto3Optional) return entries(message);
  const value = message.get(only);
  return ["number", "bigint", "boolean"].includes(typeof value)
    ? [[only, [value]]]
    : entries(message);
}

/** Such as "left" for the enum value `PASSING_LEFT`. */
export function scalar(field: DescField, value: unknown): string {
  const known = field.enum?.value[value as number];
  if (known) return label({ name: known.localName }).toLowerCase();
  if (typeof value === "boolean") return value ? "yes" : "no";
  return String(value);
}

/** The seat that an entry of a list is about, if it says. */
export function seatOf(value: unknown): unknown {
  if (!isReflectMessage(value)) return undefined;
  return entries(value).find(([field]) => field.name === "seat")?.[1][0];
}
