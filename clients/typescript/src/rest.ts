import {
  create,
  type DescMessage,
  type DescMethod,
  fromJsonString,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import { Backoff, type Patience } from "./backoff.js";
import { type Endpoint, Exchange } from "./exchange.js";
import { route } from "./route.js";

/** Short enough that a call to a frozen worker still has time to reach another. */
const ATTEMPT_MS = 10_000;

type Method<I extends DescMessage, O extends DescMessage> = DescMethod & { input: I; output: O };

/** Makes a call, and repeats it byte for byte while its failure is one that may pass. */
export async function call<I extends DescMessage, O extends DescMessage>(
  endpoint: Endpoint,
  method: Method<I, O>,
  request: MessageInitShape<I>,
  patience: Patience,
): Promise<MessageShape<O>> {
  const spelled = route(method, create<I>(method.input, request));
  const backoff = new Backoff(patience);
  for (;;) {
    const answerMs = Math.min(ATTEMPT_MS, backoff.remainingMs);
    const exchange = new Exchange(endpoint, spelled, answerMs, patience.signal);
    try {
      return await exchange.single(decoder<O>(method.output));
    } catch (error) {
      await backoff.after(error);
    }
  }
}

/**
 * Follows a stream until the reader stops, asking `request` where to resume after each break.
 * Only the first message has a time limit: a wrong address fails, but an outage is waited out.
 */
export async function* follow<I extends DescMessage, O extends DescMessage>(
  endpoint: Endpoint,
  method: Method<I, O>,
  request: () => MessageInitShape<I>,
  patience: Patience & { silenceMs: number },
): AsyncGenerator<MessageShape<O>, never> {
  let backoff = new Backoff(patience);
  for (;;) {
    const spelled = route(method, create<I>(method.input, request()));
    const answerMs = Math.min(ATTEMPT_MS, patience.silenceMs, backoff.remainingMs);
    const exchange = new Exchange(endpoint, spelled, answerMs, patience.signal);
    try {
      for await (const message of exchange.stream(decoder<O>(method.output), patience.silenceMs)) {
        backoff = new Backoff({ ...patience, timeoutMs: Number.POSITIVE_INFINITY });
        yield message;
      }
    } catch (error) {
      await backoff.after(error);
    }
  }
}

function decoder<O extends DescMessage>(schema: O): (json: string) => MessageShape<O> {
  // A newer server may send fields that this client has never heard of.
  return (json) => fromJsonString(schema, json, { ignoreUnknownFields: true });
}
