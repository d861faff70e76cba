import type { Game } from "cardhall-client";
import { useEffect, useState } from "preact/hooks";
import { classes } from "../page/wording.js";
import { milliseconds } from "./useFeed.js";

export function Clock({ game, skewMs = 0 }: { game: Game; skewMs?: number }) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);

  const allowed = milliseconds(game.clock?.moveTime);
  const left = Math.min(allowed, Math.max(0, milliseconds(game.deadline) + skewMs - Date.now()));
  const share = left / allowed;
  return (
    <div class={classes("clock", share < 0.25 && "low")} role="timer" aria-label="Time left">
      <svg viewBox="0 0 40 40" aria-hidden="true">
        <circle cx="20" cy="20" r="18" />
        <circle cx="20" cy="20" r="18" pathLength="1" stroke-dasharray={`${share} 1`} />
      </svg>
      {reading(Math.ceil(left / 1000))}
    </div>
  );
}

function reading(seconds: number): string {
  if (seconds >= 2 * 86_400) return `${Math.floor(seconds / 86_400)} d`;
  if (seconds >= 3600) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
