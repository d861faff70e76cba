import type { Action } from "./useAction.js";

/** How an action is going. It goes next to its button, and so covers nothing. */
export function Progress({ action: { doing, problem } }: { action: Action }) {
  if (problem) {
    return (
      <p key="problem" class="notice alarm" role="alert">
        {problem}
      </p>
    );
  }
  return (
    <p class="notice busy" role="status">
      {doing.at(-1)}
    </p>
  );
}
