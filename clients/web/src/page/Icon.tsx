import type { ButtonProps } from "./Button.js";

const STROKES = {
  first: "M12 3 7 8l5 5M4 3v10",
  previous: "M10 3 5 8l5 5",
  next: "m6 3 5 5-5 5",
  last: "m4 3 5 5-5 5M12 3v10",
  bulb: "M6 11.5c0-2-2.2-2.6-2.2-5.3a4.2 4.2 0 0 1 8.4 0C12.2 8.9 10 9.5 10 11.5zM6.5 14h3",
  robot: "M2.5 5.5h11v8h-11zM8 5.5V2.5M5.7 8.5v1.5M10.3 8.5v1.5",
  flag: "M3.5 14V2.5h9.5l-2.2 3.2L13 9H3.5",
  link: "M6 10l4-4M7 4.5l1.3-1.3a3.1 3.1 0 0 1 4.5 4.5L11.5 9M9 11.5l-1.3 1.3a3.1 3.1 0 0 1-4.5-4.5L4.5 7",
  book: "M8 4C6.5 2.7 4 2.5 2 3v10c2-.5 4.5-.3 6 1 1.5-1.3 4-1.5 6-1V3c-2-.5-4.5-.3-6 1zv10",
  list: "M2.5 4h11M2.5 8h11M2.5 12h7",
  eye: "M1.5 8C4.5 2.5 11.5 2.5 14.5 8 11.5 13.5 4.5 13.5 1.5 8zM8 6.5a1.5 1.5 0 1 0 .01 0",
  plus: "M8 2.5v11M2.5 8h11",
};

export type IconName = keyof typeof STROKES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={STROKES[name]} />
    </svg>
  );
}

/** The look of a button in the masthead. */
export function tool(icon: IconName, label: string): ButtonProps {
  return { class: "tool", children: [<Icon key={icon} name={icon} />, label] };
}
