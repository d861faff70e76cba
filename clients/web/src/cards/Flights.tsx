import { Component, type ComponentChildren, createRef } from "preact";

/** The card now at the spot `to` came from the spot `from`. Spots are `data-spot` attributes. */
export interface Flight {
  from: string;
  to: string;
}

interface Props {
  version: number;
  /** What moved between the version before and this one. */
  flights: Flight[];
  children: ComponentChildren;
}

type Places = Map<string, DOMRect>;

export const prefersReducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** Slides cards from where they lay to where they lie, when the version goes up by one. */
export class Flights extends Component<Props> {
  readonly #root = createRef<HTMLDivElement>();

  override getSnapshotBeforeUpdate(before: Props): Places | null {
    if (this.props.version !== before.version + 1 || prefersReducedMotion()) return null;
    return new Map([...this.#spots()].map(([name, spot]) => [name, spot.getBoundingClientRect()]));
  }

  override componentDidUpdate(_props: Props, _state: unknown, places: Places | null) {
    if (!places) return;
    const spots = this.#spots();
    for (const { from, to } of this.props.flights) {
      const [start, card] = [places.get(from), spots.get(to)];
      if (start && card) fly(card, start);
    }
  }

  override render() {
    return (
      <div class="flights" ref={this.#root}>
        {this.props.children}
      </div>
    );
  }

  #spots(): Map<string, HTMLElement> {
    const found = this.#root.current?.querySelectorAll<HTMLElement>("[data-spot]") ?? [];
    return new Map([...found].map((spot) => [spot.dataset.spot ?? "", spot]));
  }
}

function fly(card: HTMLElement, start: DOMRect): void {
  for (const earlier of card.getAnimations()) earlier.cancel();
  const end = card.getBoundingClientRect();
  const x = start.x + start.width / 2 - (end.x + end.width / 2);
  const y = start.y + start.height / 2 - (end.y + end.height / 2);
  // A card that goes far passes over those that only close ranks.
  const zIndex = Math.hypot(x, y) > 2.5 * end.width ? 6 : 5;
  card.animate(
    [
      { transform: `translate(${x}px, ${y}px) scale(${start.height / end.height})`, zIndex },
      { transform: "none", zIndex },
    ],
    { duration: 480, easing: "cubic-bezier(.3, .1, .2, 1)" },
  );
}
