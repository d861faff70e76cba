// Suits are drawn, not typed: fonts disagree about them, and phones turn them into emoji.

export type SuitName = "hearts" | "spades" | "clubs" | "diamonds";

const OUTLINES: Record<SuitName, string> = {
  hearts:
    "M50 95C40 76 5 56 5 31 5 16 16 7 28 7c10 0 19 6 22 17C53 13 62 7 72 7c12 0 23 9 23 24 0 25-35 45-45 64z",
  spades:
    "M50 3C41 21 8 38 8 60c0 12 9 20 20 20 8 0 15-4 19-11 0 12-4 21-12 28h30c-8-7-12-16-12-28 4 7 11 11 19 11 11 0 20-8 20-20C92 38 59 21 50 3z",
  clubs:
    "M37 42a21 21 0 1 1 26 0l-3 3a21 21 0 1 1-7 22c0 14 4 23 12 30H35c8-7 12-16 12-30a21 21 0 1 1-7-22z",
  diamonds: "M50 2Q67 29 88 50 67 71 50 98 33 71 12 50 33 29 50 2z",
};

export function Pip({ suit, place = "" }: { suit: SuitName; place?: string }) {
  return (
    <svg class={`pip ${place}`} viewBox="0 0 100 100" aria-hidden="true">
      <path d={OUTLINES[suit]} />
    </svg>
  );
}
