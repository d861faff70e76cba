import { classes } from "../../page/wording.js";

/** A move is made by pointing at its source, a held card or a cell, and then at its target. */
export interface Pointing {
  picked?: string;
  point(at: string): void;
  isSource(at: string): boolean;
  isTarget(at: string): boolean;
}

/** The attributes of the button for a card or cell. It is never `disabled`, which drops focus. */
export function buttonFor(at: string, { picked, point, isSource, isTarget }: Pointing) {
  return {
    class: classes("pick", isTarget(at) && "target"),
    "aria-pressed": picked === at,
    "aria-disabled": !isSource(at) && !isTarget(at),
    onClick: () => point(at),
  };
}
