// Keeps the undo history, and converts places to and from the page's address.
// A place is a view with its colours, as a flat object; see _places.py.

const KEPT = 1000;

export class History {
  #places = [];
  #at = -1;
  #step = null;

  get isEmpty() {
    return !this.#places.length;
  }

  /** Records a place. `step` identifies a gesture, and places from the same gesture replace each other. */
  record(place, step) {
    if (JSON.stringify(place) === JSON.stringify(this.#places[this.#at])) return;
    this.#places = [...this.#places.slice(0, this.#at + (step === this.#step ? 0 : 1)), place].slice(-KEPT);
    this.#at = this.#places.length - 1;
    this.#step = step;
  }

  /** Tells whether there is something to undo (`by` = -1) or to redo (`by` = 1). */
  can(by) {
    return this.#at + by in this.#places;
  }

  go(by) {
    this.#step = null;
    return this.#places[(this.#at += by)];
  }
}

const BURST_MS = 600;
let burst = {};

/** Returns the same `step` for as long as changes of one kind follow each other closely, so they undo together. */
export function burstOf(kind) {
  const now = performance.now();
  if (burst.kind !== kind || now - burst.time > BURST_MS) burst = { kind };
  burst.time = now;
  return burst;
}

/** Returns a place as the fragment of an address, without the settings that have their defaults. */
export function fragmentOf(place, defaults) {
  const needed = (name) => ["re", "im", "zoom"].includes(name) || place[name] !== defaults[name];
  const names = Object.keys(defaults).filter(
    (name) => needed(name) && (name !== "scale" || place.lock_scale),
  );
  return `#${new URLSearchParams(names.map((name) => [name, place[name]]))}`;
}

/** Returns the place in an address, or null if it has none. */
export function placeIn(address, defaults) {
  const given = new URLSearchParams(address.split("#")[1] ?? "");
  if (!given.has("re")) return null;
  const parsers = { string: String, number: Number, boolean: (text) => text === "true" };
  const value = (name, usual) => (given.has(name) ? parsers[typeof usual](given.get(name)) : usual);
  return Object.fromEntries(Object.entries(defaults).map(([name, usual]) => [name, value(name, usual)]));
}
