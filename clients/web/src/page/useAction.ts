import { useRef, useState } from "preact/hooks";
import { explain } from "./server.js";

export interface Action {
  /** Does the work, unless earlier work is still under way. */
  run(work: () => Promise<unknown>): Promise<void>;
  busy: boolean;
  /** Why the last work failed, or "". */
  problem: string;
  dismiss(): void;
}

/** One call to the server at a time, so that a double click sends one. */
export function useAction(): Action {
  const running = useRef(false);
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");

  async function run(work: () => Promise<unknown>) {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    setProblem("");
    try {
      await work();
    } catch (error) {
      setProblem(explain(error));
    } finally {
      running.current = false;
      setBusy(false);
    }
  }

  return { run, busy, problem, dismiss: () => setProblem("") };
}
