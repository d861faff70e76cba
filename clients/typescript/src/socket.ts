import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { CardhallError, silent, unreachable } from "./errors.js";
import {
  PlayRequestSchema,
  type PlayResponse,
  PlayResponseSchema,
} from "./gen/cardhall/v1/service_pb.js";
import type { With } from "./messages.js";
import { fromStatus } from "./status.js";

// Together they leave half a second in which to replace a dead connection within five.
export const QUIET_MS = 2000;
export const PING_MS = 2500;

type Request = MessageInitShape<typeof PlayRequestSchema>;
type Response = With<PlayResponse, "game">;

/** One WebSocket that carries Play. It fails with a CardhallError, and never retries. */
export class PlaySocket {
  readonly #socket: WebSocket;
  readonly #arrived: PlayResponse[] = [];
  /** Oldest first, as the server answers them. Two may have the same request id. */
  readonly #unanswered: ((answer?: PlayResponse) => void)[] = [];
  #failure: CardhallError | undefined;
  #wake = () => {};
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** When an unanswered ping runs out. Another may bring that forward, but never put it off. */
  #signDue = Number.POSITIVE_INFINITY;

  constructor(
    Socket: typeof WebSocket,
    private readonly server: URL,
    attach: Request,
    openMs: number,
  ) {
    const url = new URL("v1/play", server).href.replace(/^http/, "ws");
    try {
      this.#socket = new Socket(url, "cardhall.v1.proto");
    } catch (cause) {
      throw unreachable(server, cause); // As where a page's security policy forbids it.
    }
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => this.#send(attach);
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onerror = this.#socket.onclose = () => this.drop(unreachable(server));
    this.#after(openMs, () => this.drop(silent(server)));
  }

  /** It never just ends: only the reader knows which message is the last. */
  async *messages(): AsyncGenerator<Response, never> {
    try {
      for (;;) {
        const message = this.#arrived.shift();
        if (message) yield* this.#deliver(message);
        else if (this.#failure) throw this.#failure;
        else await new Promise<void>((wake) => (this.#wake = wake));
      }
    } finally {
      this.drop(unreachable(this.server));
      for (const settle of this.#unanswered.splice(0)) settle();
    }
  }

  get isOpen(): boolean {
    return !this.#failure;
  }

  /** Sends a move. Its answer comes only after the reader of `messages` has had it. */
  async submit(value: { requestId: string }, answerMs: number): Promise<Response> {
    const timer = setTimeout(() => this.drop(silent(this.server)), answerMs);
    const answer = await new Promise<PlayResponse | undefined>((settle) => {
      this.#send({ step: { case: "submit", value } });
      this.#unanswered.push(settle);
    }).finally(() => clearTimeout(timer));
    if (!answer) throw unreachable(this.server, this.#failure);
    if (!answer.error) return answer as Response;

    const refusal = fromStatus(answer.error);
    // This worker has lost Redis or is leaving, or the token that opened the socket is no good.
    if (refusal.outcomeUnknown || refusal.status === "UNAUTHENTICATED") this.drop(refusal);
    throw refusal;
  }

  /** Asks for a sign of life, and drops the socket if none comes in time. */
  ping(answerMs: number): void {
    const due = performance.now() + answerMs;
    if (this.#failure || due >= this.#signDue) return;
    this.#signDue = due;
    this.#send({ step: { case: "ping", value: true } });
    this.#after(answerMs, () => this.drop(silent(this.server)));
  }

  /** Hangs up. `messages` throws `failure` after those that have arrived. */
  drop(failure: CardhallError): void {
    if (this.#failure) return;
    this.#failure = failure;
    clearTimeout(this.#timer);
    this.#socket.close();
    this.#wake();
  }

  *#deliver(message: PlayResponse): Generator<Response> {
    try {
      if (message.game) yield message as Response;
    } finally {
      if (message.requestId) this.#unanswered.shift()?.(message);
    }
  }

  #receive(frame: ArrayBuffer): void {
    if (this.#failure) return;
    this.#signDue = Number.POSITIVE_INFINITY;
    this.#after(QUIET_MS, () => this.ping(PING_MS));
    try {
      const message = fromBinary(PlayResponseSchema, new Uint8Array(frame));
      if (message.error && !message.requestId) this.drop(fromStatus(message.error));
      else this.#arrived.push(message);
    } catch (cause) {
      const problem = `${this.server.origin} answered, but not as Cardhall's WebSocket does`;
      this.drop(new CardhallError("UNKNOWN", "BAD_ANSWER", problem, { cause }));
    }
    this.#wake();
  }

  #send(request: Request): void {
    this.#socket.send(toBinary(PlayRequestSchema, create(PlayRequestSchema, request)));
  }

  #after(ms: number, act: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(act, ms);
  }
}
