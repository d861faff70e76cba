import type { Feed } from "./useFeed.js";

interface Props {
  feed: Feed;
  version: number;
  pin(version: number): void;
}

const SEATING = ["created", "joined", "left"];

/** Steps through a finished game, from the deal to the end. */
export function Replay({ feed: { game, events }, version, pin }: Props) {
  const first = events.findLast(({ change }) => SEATING.includes(change.case ?? ""))?.version ?? 1;
  const last = game.version;
  const step = (label: string, icon: string, to: number) => {
    const reachable = first <= to && to <= last && to !== version;
    return (
      <button
        type="button"
        class="button icon"
        aria-label={label}
        aria-disabled={!reachable}
        onClick={() => reachable && pin(to)}
      >
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d={icon} />
        </svg>
      </button>
    );
  };
  return (
    <fieldset class="replay" aria-label="Replay">
      {step("The deal", "M12 3 7 8l5 5M4 3v10", first)}
      {step("Previous move", "M10 3 5 8l5 5", version - 1)}
      <input
        type="range"
        aria-label="Move"
        aria-valuetext={`Move ${version - first} of ${last - first}`}
        min={first}
        max={last}
        value={version}
        onInput={({ currentTarget }) => pin(currentTarget.valueAsNumber)}
      />
      {step("Next move", "m6 3 5 5-5 5", version + 1)}
      {step("The end", "m4 3 5 5-5 5M12 3v10", last)}
    </fieldset>
  );
}
