import type { Action } from "./useAction.js";

export function Problem({ action }: { action: Action }) {
  if (!action.problem) return null;
  return (
    <div class="toast">
      <p role="alert">{action.problem}</p>
      <button type="button" class="button quiet" onClick={action.dismiss}>
        Dismiss
      </button>
    </div>
  );
}
