import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import { CardhallError } from "./errors.js";
import type { Endpoint } from "./exchange.js";
import type { Event } from "./gen/cardhall/v1/event_pb.js";
import { type Game, type Move, Status } from "./gen/cardhall/v1/game_pb.js";
import {
  type CreateGameResponse,
  GameService,
  type JoinGameResponse,
  type ResignResponse,
  type StreamChangesResponse,
  type StreamStateResponse,
  type SubmitMoveResponse,
} from "./gen/cardhall/v1/service_pb.js";
import { call, follow } from "./rest.js";

const rpc = GameService.method;

/** A method's request as a plain object, in which any field may be left out. */
type Request<M extends keyof typeof rpc> = Fields<(typeof rpc)[M]["input"]>;
type Fields<D extends DescMessage> = Exclude<MessageInitShape<D>, { $typeName: string }>;

/** Protobuf makes every message field optional. The server always sets these. */
type With<T, K extends keyof T> = T & { [P in K]-?: NonNullable<T[P]> };

export interface CallOptions {
  /** Stops the call or stream, which then throws the signal's reason. */
  signal?: AbortSignal;
  /** How long a call, or a stream's opening, is retried. Default: 30,000. */
  timeoutMs?: number;
  /** How long a stream may be silent before it is opened afresh. Default: 40,000. */
  silenceMs?: number;
  /** Told of each failure that is about to be retried. */
  onRetry?: (error: CardhallError) => void;
}

export interface ClientOptions extends CallOptions {
  /** A seat token, an invite token or an API key. */
  token?: string;
  /** With an API key: the seat to act as. */
  seat?: number;
  /** Used in place of the global `fetch`. */
  fetch?: typeof fetch;
}

/** Cardhall's calls, under one credential. It holds no connection, so there is nothing to close. */
export class Client {
  readonly #endpoint: Endpoint;
  readonly #options: ClientOptions;

  /** `url` is the server's REST address, such as `http://localhost:8080`. */
  constructor(url: string | URL, options: ClientOptions = {}) {
    const { token, seat } = options;
    if (!/^https?:\/\//i.test(String(url))) {
      throw new TypeError("the server's address must start with http:// or https://");
    }
    // Checked here because the platform's own complaint would quote the secret.
    if (token !== undefined && !/^[!-~]+$/.test(token.trim())) {
      throw new TypeError("the token is empty, or holds a character that no token has");
    }
    const headers = new Headers();
    if (token !== undefined) headers.set("authorization", `Bearer ${token.trim()}`);
    if (seat !== undefined) headers.set("cardhall-seat", String(seat));
    const base = new URL(String(url).replace(/\/?$/, "/"));
    this.#endpoint = { url: base, headers, fetch: options.fetch ?? fetch };
    this.#options = options;
  }

  /** A client for the same server, with some options changed: `client.with({ token })`. */
  with(options: ClientOptions): Client {
    const seat = "token" in options ? undefined : this.#options.seat;
    return new Client(this.#endpoint.url, { ...this.#options, seat, ...options });
  }

  async createGame(request: Request<"createGame">, options?: CallOptions) {
    const response = await this.#call(rpc.createGame, once(request), options);
    return response as With<CreateGameResponse, "game">;
  }

  async getGame(request: Request<"getGame">, options?: CallOptions): Promise<Game> {
    return (await this.#call(rpc.getGame, request, options)).game as Game;
  }

  async joinGame(request: Request<"joinGame">, options?: CallOptions) {
    const response = await this.#call(rpc.joinGame, once(request), options);
    return response as With<JoinGameResponse, "game">;
  }

  /** Makes a move in `game` as you saw it. If the game has moved on: VERSION_CONFLICT. */
  play(game: Game, move: Move, options?: CallOptions) {
    // All seats arrange at once, so no version can be expected.
    const arranging = move.game.value?.action.case === "arrange";
    const expectedVersion = arranging ? undefined : game.version;
    const request = { gameId: game.gameId, move, expectedVersion, includeLegalMoves: true };
    return this.submitMove(request, options);
  }

  async submitMove(request: Request<"submitMove">, options?: CallOptions) {
    const response = await this.#call(rpc.submitMove, once(request), options);
    return response as With<SubmitMoveResponse, "game" | "event">;
  }

  async resign(request: Request<"resign">, options?: CallOptions) {
    const response = await this.#call(rpc.resign, once(request), options);
    return response as With<ResignResponse, "game" | "event">;
  }

  async deleteGame(request: Request<"deleteGame">, options?: CallOptions): Promise<void> {
    let mayBeGone = false;
    const onRetry = (error: CardhallError) => {
      mayBeGone ||= error.outcomeUnknown;
      this.#patience(options).onRetry?.(error);
    };
    try {
      await this.#call(rpc.deleteGame, request, { ...options, onRetry });
    } catch (error) {
      // A delete has no request id: a retry learns of the first attempt's success this way.
      const gone = error instanceof CardhallError && error.reason === "GAME_NOT_FOUND";
      if (!(gone && mayBeGone)) throw error;
    }
  }

  /** Every matching game, newest first. Pages are fetched as the loop needs them. */
  async *listGames(request: Request<"listGames"> = {}, options?: CallOptions) {
    let { pageToken } = request;
    do {
      const page = await this.#call(rpc.listGames, { ...request, pageToken }, options);
      yield* page.games;
      pageToken = page.nextPageToken;
    } while (pageToken);
  }

  /** A game's history, oldest first. Pages are fetched as the loop needs them. */
  async *listEvents(request: Request<"listEvents">, options?: CallOptions) {
    let { pageToken } = request;
    do {
      const page = await this.#call(rpc.listEvents, { ...request, pageToken }, options);
      yield* page.events;
      pageToken = page.nextPageToken;
    } while (pageToken);
  }

  /**
   * Follows a game to its outcome, across lost connections, with each event once and in order.
   * On a message with `historyLost`, forget earlier events: they start again from version 1.
   */
  async *streamState(request: Request<"streamState">, options?: CallOptions) {
    let from = request;
    const stream = follow(this.#endpoint, rpc.streamState, () => from, this.#patience(options));
    for await (const message of stream) {
      const news = message as With<StreamStateResponse, "game">;
      from = { ...request, afterVersion: undefined, cursor: news.cursor };
      const last = isLast(news.game, news.events);
      yield news;
      if (last) return;
    }
  }

  /** Follows every game that changes, until you stop. Takes an API key. */
  async *streamChanges(
    request: Request<"streamChanges"> = {},
    options?: CallOptions,
  ): AsyncGenerator<StreamChangesResponse, void> {
    let from = request;
    const stream = follow(this.#endpoint, rpc.streamChanges, () => from, this.#patience(options));
    for await (const changes of stream) {
      from = { ...request, cursor: changes.cursor };
      yield changes;
    }
  }

  #call<I extends DescMessage, O extends DescMessage>(
    method: Parameters<typeof call<I, O>>[1],
    request: MessageInitShape<I>,
    options?: CallOptions,
  ) {
    return call<I, O>(this.#endpoint, method, request, this.#patience(options));
  }

  #patience(options: CallOptions = {}) {
    const usual = this.#options;
    return {
      signal: options.signal ?? usual.signal,
      onRetry: options.onRetry ?? usual.onRetry,
      timeoutMs: options.timeoutMs ?? usual.timeoutMs ?? 30_000,
      silenceMs: options.silenceMs ?? usual.silenceMs ?? 40_000,
    };
  }
}

/** Gives a request an id, so that sending it twice changes the game once. */
function once<R extends { requestId?: string }>(request: R): R {
  // Not crypto.randomUUID, which browsers withhold from pages served over plain HTTP.
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return { ...request, requestId: request.requestId || fresh };
}

function isLast(game: Game, events: Event[]): boolean {
  const delivered = events.at(-1)?.version ?? game.version;
  return game.status === Status.FINISHED && delivered === game.version;
}
