import type { Errand } from "./useErrand.js";

export function Problem({ errand }: { errand: Errand }) {
  if (!errand.problem) return null;
  return (
    <div class="toast">
      <p role="alert">{errand.problem}</p>
      <button type="button" class="button quiet" onClick={errand.dismiss}>
        Dismiss
      </button>
    </div>
  );
}
