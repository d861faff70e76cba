import { Client } from "cardhall-client";

/** The server that sent this page, with no credential. */
export const server = new Client(new URL(".", location.href));

/** A failure as a sentence for the player. */
export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  // A cell such as "c3" keeps its case.
  return message.replace(/^[a-z](?=[a-z ])/, (first) => first.toUpperCase()).replace(/\.?$/, ".");
}
