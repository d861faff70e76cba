import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export interface Tapped {
  method: string;
  path: string;
  sent: string;
  received: string;
}

/** A proxy on loopback that records what passes, and can lose or hold up answers. */
export class Tap {
  url = "";
  readonly exchanges: Tapped[] = [];
  /** How many more answers to drop, after the server has acted on their requests. */
  answersToLose = 0;
  readonly #answering = new Set<IncomingMessage>();
  readonly #proxy = createServer((incoming, outgoing) => this.#forward(incoming, outgoing));

  private constructor(private readonly upstream: string) {}

  static async open(upstream: string): Promise<Tap> {
    const tap = new Tap(upstream);
    await once(tap.#proxy.listen(0, "127.0.0.1"), "listening");
    tap.url = `http://127.0.0.1:${(tap.#proxy.address() as AddressInfo).port}`;
    return tap;
  }

  get openAnswers(): number {
    return this.#answering.size;
  }

  /** The answers under way stay open, and never deliver another byte. */
  stall(): void {
    for (const answer of this.#answering) answer.unpipe().resume();
  }

  close(): void {
    this.#proxy.close();
    this.#proxy.closeAllConnections();
  }

  #forward(incoming: IncomingMessage, outgoing: ServerResponse): void {
    const { method = "", url: path = "", headers } = incoming;
    const tapped = { method, path, sent: "", received: "" };
    this.exchanges.push(tapped);
    const onward = request(this.upstream, { method, path, headers, agent: false }, (answer) => {
      if (this.answersToLose > 0) {
        this.answersToLose--;
        outgoing.destroy();
        return;
      }
      this.#answering.add(answer);
      answer.on("close", () => this.#answering.delete(answer));
      answer.on("error", () => outgoing.destroy());
      answer.on("data", (bytes) => {
        tapped.received += bytes;
      });
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    onward.on("error", () =>
      outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end("Bad Gateway"),
    );
    outgoing.on("close", () => onward.destroy());
    incoming.on("data", (bytes) => {
      tapped.sent += bytes;
    });
    incoming.pipe(onward);
  }
}
