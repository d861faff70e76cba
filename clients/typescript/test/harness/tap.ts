import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import type { Duplex, Readable } from "node:stream";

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
  /** Refuses every WebSocket, as some networks do. */
  blocksSockets = false;
  #gate = Promise.resolve();
  readonly #answering = new Set<Readable>();
  readonly #proxy = createServer()
    .on("request", (incoming, outgoing) => this.#gate.then(() => this.#forward(incoming, outgoing)))
    .on("upgrade", (incoming, near) => {
      near.on("error", () => {});
      this.#gate.then(() => this.#tunnel(incoming, near));
    });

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

  /** Nothing reaches the server until the function that this returns is called. */
  hold(): () => void {
    let release = () => {};
    this.#gate = new Promise((resolve) => (release = resolve));
    return release;
  }

  close(): void {
    this.#proxy.close();
    this.#proxy.closeAllConnections();
    for (const answer of this.#answering) answer.destroy();
  }

  /** A WebSocket counts as one long answer, recorded byte for byte as Latin-1. */
  #tunnel({ method = "", url: path = "", headers }: IncomingMessage, near: Duplex): void {
    if (this.blocksSockets) return void near.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const tapped = { method, path, sent: "", received: "" };
    this.exchanges.push(tapped);
    const { hostname, port } = new URL(this.upstream);
    const far = connect(Number(port), hostname).on("error", () => {});
    this.#answering.add(far);
    far.on("close", () => {
      this.#answering.delete(far);
      near.end();
    });
    near.on("close", () => far.destroy());
    far.on("data", (bytes) => {
      tapped.received += bytes.toString("latin1");
      if (this.answersToLose <= 0) return;
      this.answersToLose--;
      near.destroy();
    });
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    far.write(`${method} ${path} HTTP/1.1\r\n${lines.join("")}\r\n`);
    near.on("data", (bytes) => this.#gate.then(() => far.write(bytes)));
    near.on("end", () => this.#gate.then(() => far.end()));
    far.pipe(near);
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
