import { useEffect } from "preact/hooks";
import { tableLink } from "../page/address.js";
import { SeatRequest } from "../page/SeatRequest.js";
import { saveTokens, type Tokens } from "../page/storage.js";
import { useAction } from "../page/useAction.js";

/** A way to get a seat at a new table, and go to it. A request that a reload cut short is finished. */
export function useNewSeat<Fields>(
  name: string,
  doing: string,
  call: (fields: Fields, requestId: string) => Promise<[gameId: string, tokens: Tokens]>,
) {
  const action = useAction();
  const request = new SeatRequest<Fields>(name, async (fields, requestId) => {
    const from = location.hash;
    const [gameId, tokens] = await call(fields, requestId);
    saveTokens(gameId, tokens);
    if (location.hash === from) location.assign(tableLink(gameId));
  });
  useEffect(() => {
    if (request.interrupted) action.run(doing, () => request.repeat());
    else request.forget();
  }, []);
  return {
    action,
    ask: (fields: Fields) => action.run(doing, () => request.make(fields, "later")),
  };
}
