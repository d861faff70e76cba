import type { Client } from "cardhall-client";

/** The credentials with which this browser follows a game. */
export interface Access {
  client: Client;
  invite?: string;
  /** Remembers a seat's token, or with undefined, forgets it. */
  holdSeat(seatToken: string | undefined): void;
}
