import { CardhallError } from "./errors.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

export interface Patience {
  timeoutMs: number;
  signal?: AbortSignal;
  onRetry?: (error: CardhallError) => void;
}

/** Decides whether a failed attempt is made again, and waits until it is due. */
export class Backoff {
  #failures = 0;
  #unsettled: CardhallError | undefined;
  readonly #deadline: number;

  constructor(private readonly patience: Patience) {
    this.#deadline = performance.now() + patience.timeoutMs;
  }

  get remainingMs(): number {
    return this.#deadline - performance.now();
  }

  /** Returns when it is time to try again, and throws if that time will not come. */
  async after(error: unknown): Promise<void> {
    const { signal, onRetry } = this.patience;
    signal?.throwIfAborted();
    if (!(error instanceof CardhallError && error.retryable)) throw error;
    if (error.outcomeUnknown) this.#unsettled = error;

    // Jitter spreads out the callers that one worker's death has cut off together.
    const ceiling = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
    const pause = (error.retryAfterMs ?? 0) + ceiling * (0.5 + Math.random() / 2);
    // A later "too busy" must not hide that an earlier attempt may have been stored.
    if (pause >= this.remainingMs) throw this.#unsettled ?? error;
    onRetry?.(error);
    await sleep(pause, signal);
  }
}

function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}
