import type { ComponentChildren } from "preact";
import { LOBBY } from "./address.js";

export function Masthead({ children }: { children?: ComponentChildren }) {
  return (
    <header class="masthead">
      <a class="brand" href={LOBBY} aria-label="Cardhall lobby">
        <img src="assets/icon.svg" alt="" width="32" height="32" />
        <span>Cardhall</span>
      </a>
      {children}
    </header>
  );
}
