/** The name of a `google.rpc.Code`. */
export type ErrorStatus =
  | "INVALID_ARGUMENT"
  | "FAILED_PRECONDITION"
  | "ABORTED"
  | "ALREADY_EXISTS"
  | "UNAUTHENTICATED"
  | "PERMISSION_DENIED"
  | "NOT_FOUND"
  | "RESOURCE_EXHAUSTED"
  | "UNAVAILABLE"
  | "DEADLINE_EXCEEDED"
  | "DATA_LOSS"
  | "UNIMPLEMENTED"
  | "INTERNAL"
  | "UNKNOWN";

/** Why a call failed. A newer server may add reasons. */
export type ErrorReason =
  | "INVALID_REQUEST"
  | "ILLEGAL_MOVE"
  | "NOT_YOUR_TURN"
  | "SEAT_RESIGNED"
  | "GAME_NOT_STARTED"
  | "GAME_PAUSED"
  | "GAME_OVER"
  | "GAME_FULL"
  | "VERSION_CONFLICT"
  | "REQUEST_ID_REUSED"
  | "CREDENTIAL_REQUIRED"
  | "BAD_CREDENTIAL"
  | "TOKEN_EXPIRED"
  | "NOT_ALLOWED"
  | "GAME_NOT_FOUND"
  | "NO_SUCH_ROUTE"
  | "METHOD_NOT_ALLOWED"
  | "GAME_DAMAGED"
  | "FORMAT_TOO_NEW"
  | "GAME_NOT_INSTALLED"
  | "GAME_FAULT"
  | "OVERLOADED"
  | "RATE_LIMITED"
  | "STORE_FULL"
  | "STORE_UNAVAILABLE"
  | "PROVIDER_UNAVAILABLE"
  | "CONTENDED"
  | "MIGRATING"
  | "DRAINING"
  | "INTERNAL"
  // The client's own reasons: no answer came, the answer was not Cardhall's, or the server has no
  // TLS.
  | "NO_ANSWER"
  | "BAD_ANSWER"
  | "NO_TLS";

interface Particulars {
  metadata?: Record<string, string>;
  retryAfterMs?: number;
  cause?: unknown;
}

/** A call that failed. Branch on `reason`, and show `message` to a person. */
export class CardhallError extends Error {
  override readonly name = "CardhallError";
  /** Holds `field` for INVALID_REQUEST, and `rule` for ILLEGAL_MOVE. */
  readonly metadata: Readonly<Record<string, string>>;
  /** How long the server asked the caller to wait. */
  readonly retryAfterMs: number | undefined;

  constructor(
    readonly status: ErrorStatus,
    readonly reason: ErrorReason,
    message: string,
    { metadata = {}, retryAfterMs, ...cause }: Particulars = {},
  ) {
    super(message, cause);
    this.metadata = metadata;
    this.retryAfterMs = retryAfterMs;
  }

  /** The change may or may not have been stored. Only the same request id can tell. */
  get outcomeUnknown(): boolean {
    return this.status === "UNAVAILABLE" || this.status === "DEADLINE_EXCEEDED";
  }

  /** Nothing is wrong with the request, and it may succeed later. */
  get retryable(): boolean {
    if (this.reason === "NO_TLS") return false;
    // During a rolling upgrade, the next attempt may reach a newer worker.
    if (this.reason === "FORMAT_TOO_NEW") return true;
    return this.outcomeUnknown || this.status === "RESOURCE_EXHAUSTED";
  }
}

interface Detail {
  reason?: ErrorReason;
  metadata?: Record<string, string>;
  retryDelay?: string;
}

/** Reads the server's error body. Anything else, such as a proxy's page, gives undefined. */
export function parseError(body: string): CardhallError | undefined {
  try {
    const { status, message, details } = JSON.parse(body).error;
    const { reason, metadata, retryDelay }: Detail = Object.assign({}, ...details);
    const retryAfterMs = retryDelay ? Number.parseFloat(retryDelay) * 1000 : undefined;
    return reason && new CardhallError(status, reason, message, { metadata, retryAfterMs });
  } catch {
    return undefined;
  }
}

// Any other 5xx is an outage: proxies also say 500, 520 and the like when a worker dies under them.
const PROXY_STATUSES: Record<number, ErrorStatus> = {
  408: "DEADLINE_EXCEEDED",
  429: "RESOURCE_EXHAUSTED",
  501: "UNKNOWN",
  504: "DEADLINE_EXCEEDED",
};

/**
 * The error that Node gives when a TLS handshake is answered in clear text. A browser hides this.
 */
const NOT_TLS = ["ERR_SSL_WRONG_VERSION_NUMBER", "ERR_SSL_PACKET_LENGTH_TOO_LONG"];

/** A connection that could not be opened, or that broke. */
export function unreachable(server: URL, cause?: unknown): CardhallError {
  if (NOT_TLS.includes((cause as { cause?: { code?: string } })?.cause?.code ?? "")) {
    const message =
      `${server.host} does not speak TLS: give it a certificate or, ` +
      "to send keys and cards in clear text, start the address with http://";
    return new CardhallError("UNAVAILABLE", "NO_TLS", message, { cause });
  }
  return new CardhallError("UNAVAILABLE", "NO_ANSWER", `cannot reach ${server.origin}`, { cause });
}

/** A connection that was given up, because an expected message did not come. */
export function silent(server: URL, cause?: unknown): CardhallError {
  const message = `${server.origin} fell silent`;
  return new CardhallError("DEADLINE_EXCEEDED", "NO_ANSWER", message, { cause });
}

/** A redirect is not followed, since a request's body can hold secrets too. */
export function redirected(server: URL): CardhallError {
  const message = `${server.origin} answered with a redirect: give the address that it leads to`;
  return new CardhallError("UNKNOWN", "BAD_ANSWER", message);
}

/** An answer from something between the caller and Cardhall, or from another server altogether. */
export function badAnswer(response: Response, cause?: unknown): CardhallError {
  const { origin } = new URL(response.url || "http://unknown");
  return new CardhallError(
    PROXY_STATUSES[response.status] ?? (response.status >= 500 ? "UNAVAILABLE" : "UNKNOWN"),
    "BAD_ANSWER",
    `${origin} answered with HTTP ${response.status}, but not as Cardhall's REST API does`,
    { retryAfterMs: Number(response.headers.get("retry-after")) * 1000 || undefined, cause },
  );
}
