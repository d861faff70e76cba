import type { Event } from "cardhall-client";
import { Button } from "../page/Button.js";
import { Icon, type IconName } from "../page/Icon.js";
import type { Feed } from "./useFeed.js";
import type { Frame } from "./useFrame.js";

const SEATING: Event["change"]["case"][] = ["created", "joined", "left", "assigned", "started"];

/** Steps through a finished game, from the deal to the end. */
export function Replay({ feed: { game, events }, frame }: { feed: Feed; frame: Frame }) {
  const first = Math.max(
    1,
    events.findIndex(({ change }) => !SEATING.includes(change.case)),
  );
  const last = game.version;
  const { version, asSeen } = frame.pinned ?? { version: frame.game.version, asSeen: false };
  const go = (to: number) => frame.pin({ version: to, asSeen });
  const step = (label: string, icon: IconName, to: number) => (
    <Button
      class="button square"
      aria-label={label}
      off={to < first || last < to || to === version}
      onPress={() => go(to)}
    >
      <Icon name={icon} />
    </Button>
  );
  // The number is that of the position on show, even while another is being fetched.
  const [move, moves] = [frame.game.version - first, last - first];
  return (
    <fieldset class="bar replay" aria-label="Replay">
      {step("The deal", "first", first)}
      {step("Previous move", "previous", version - 1)}
      <input
        type="range"
        aria-label="Move"
        aria-valuetext={`Move ${move} of ${moves}`}
        min={first}
        max={last}
        value={version}
        onInput={({ currentTarget }) => go(currentTarget.valueAsNumber)}
      />
      <span class="place" aria-hidden="true">
        {move}/{moves}
      </span>
      {step("Next move", "next", version + 1)}
      {step("The end", "last", last)}
    </fieldset>
  );
}
