import { CardhallError } from "cardhall-client";
import { erase, read, write } from "./storage.js";

type Sent<Fields> = Fields & { requestId: string };

/**
 * A create or a join, stored from before it is sent until it is answered. Only its request id can
 * fetch the seat's token again, so that id must outlast a reload.
 */
export class SeatRequest<Fields extends object> {
  readonly #key: string;

  /** `send` makes the call, and saves the token. */
  constructor(
    name: string,
    private readonly send: (request: Sent<Fields>) => Promise<void>,
  ) {
    this.#key = `cardhall:request:${name}`;
  }

  get unanswered(): Sent<Fields> | undefined {
    try {
      return JSON.parse(read(this.#key) ?? "");
    } catch {
      return undefined;
    }
  }

  /** Sends a new request, or sends the `unanswered` one again. */
  async make(fields: Fields): Promise<void> {
    const request = { requestId: crypto.getRandomValues(new Uint32Array(4)).join("-"), ...fields };
    write(this.#key, JSON.stringify(request));
    try {
      await this.send(request);
    } catch (error) {
      if (!(error instanceof CardhallError && error.outcomeUnknown)) erase(this.#key);
      throw error;
    }
    erase(this.#key);
  }
}
