import type { Credential } from "./credential.js";
import { CardhallError } from "./errors.js";

/**
 * An attempt's limit is short, so that a call to a frozen worker has time to reach another worker.
 */
const ATTEMPT_MS = 10_000;
/**
 * No attempt is begun with less time than this, or a quarter of a shorter limit. It would only time
 * out, and leave the outcome unknown.
 */
const SHORTEST_ATTEMPT_MS = 250;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

export interface Patience {
  timeoutMs: number;
  silenceMs: number;
  credential: Credential;
  signal?: AbortSignal;
  /** The signal that cuts the next pause short. */
  hurry?: () => AbortSignal;
  onRetry?: (error: CardhallError) => void;
}

/**
 * Repeats an attempt, each time with its own time limit, for as long as it fails in a way that may
 * be temporary.
 */
export async function retry<T>(
  patience: Patience,
  attempt: (answerMs: number) => Promise<T>,
): Promise<T> {
  const backoff = new Backoff(patience);
  for (;;) {
    try {
      return await attempt(Math.min(ATTEMPT_MS, backoff.remainingMs));
    } catch (error) {
      await backoff.after(error);
    }
  }
}

/**
 * Follows a stream until the reader stops, and opens it again after each break.
 * Only the first message has a time limit: a wrong address fails, but an outage is waited out.
 */
export async function* resume<T>(
  patience: Patience,
  open: (answerMs: number) => AsyncIterable<T>,
): AsyncGenerator<T, never> {
  let backoff = new Backoff(patience);
  for (;;) {
    const answerMs = Math.min(ATTEMPT_MS, patience.silenceMs, backoff.remainingMs);
    try {
      for await (const message of open(answerMs)) {
        backoff = new Backoff({ ...patience, timeoutMs: Number.POSITIVE_INFINITY });
        yield message;
      }
    } catch (error) {
      await backoff.after(error);
    }
  }
}

/** Decides whether a failed attempt is made again, and waits until it is due. */
class Backoff {
  #failures = 0;
  #justRenewed = false;
  #unsettled: CardhallError | undefined;
  readonly #deadline: number;

  constructor(private readonly patience: Patience) {
    this.#deadline = performance.now() + patience.timeoutMs;
  }

  get remainingMs(): number {
    return this.#deadline - performance.now();
  }

  /** Returns when it is time to try again. Throws if the call is not to be tried again. */
  async after(error: unknown): Promise<void> {
    const { signal, onRetry, credential, hurry } = this.patience;
    signal?.throwIfAborted();
    if (!(error instanceof CardhallError)) throw error;
    const refused = error.status === "UNAUTHENTICATED";
    this.#justRenewed = refused && !this.#justRenewed && credential.renew();
    if (!error.retryable && !this.#justRenewed) throw error;
    if (error.outcomeUnknown) this.#unsettled = error;

    // Jitter spreads out the callers that one worker's death has cut off together.
    const ceiling = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
    const pause = (error.retryAfterMs ?? 0) + ceiling * (0.5 + Math.random() / 2);
    const needed = pause + Math.min(SHORTEST_ATTEMPT_MS, this.patience.timeoutMs / 4);
    // A later "too busy" must not hide that an earlier attempt may have been stored.
    if (needed >= this.remainingMs) throw this.#unsettled ?? error;
    onRetry?.(error);
    await sleep(pause, [signal, hurry?.()]);
    signal?.throwIfAborted();
  }
}

/** Waits, and stops waiting as soon as any of the signals aborts. */
function sleep(ms: number, signals: (AbortSignal | undefined)[]): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      for (const signal of signals) signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signals.some((signal) => signal?.aborted) ? 0 : ms);
    for (const signal of signals) signal?.addEventListener("abort", wake);
  });
}
