// Keeps the server's view in step with the window. Motions and edits pile up here, and go out together.
// A motion is a pan or a zoom (see motion.js), and an edit sets fields of the place: the view with its colours.
//
// Its events: "leaving" as soon as the user asks for other pixels, with whether those are somewhere else;
// "place" when the server has accepted a place, "frame", "progress", "idle" and "error".

import { STILL, followedBy, inverse, isStill } from "./motion.js";

// Further changes cancel a request that has no picture yet once they pause, or after its deadline.
const PAUSE_MS = 150;
const DEADLINE_MS = 1000;
const WHERE = ["re", "im", "zoom", "rotate", "stretch", "stretch_angle", "reflect", "formula", "power", "julia"];
const COUNTING = ["limit", "escape_radius", "smoothing"];
const MOST_FACTOR = 1e250; // of the motions that wait for the server

/** Returns the logarithm of a decimal in text, which may be far beyond a double's range. */
function log10(text) {
  const [digits, exponent = 0] = text.toLowerCase().split("e");
  const [whole, fraction = ""] = digits.split(".");
  const dropped = Math.max(0, whole.length - 15);
  const leading = dropped ? whole.slice(0, 15) : `${whole}.${fraction}`;
  return Math.log10(Number(leading)) + dropped + Number(exponent);
}

export class Viewer extends EventTarget {
  place = null; // the last place that the server accepted
  frame = null; // the last picture of that place
  size = null;
  whole = null; // the place that shows the whole set
  #connection;
  #screen;
  #next = null; // what has not been sent: { edits, motion, step }
  #pause = null; // a timer
  #requests = []; // the last two requests that were sent

  constructor(connection, screen) {
    super();
    this.#connection = connection;
    this.#screen = screen;
  }

  /** Returns the place with all edits, even those that the server has yet to accept. */
  get wanted() {
    const last = this.#requests.at(-1);
    return { ...this.place, ...(last?.accepted ? {} : last?.edits), ...this.#next?.edits };
  }

  get wholeSet() {
    return this.wholeSetOf(this.wanted);
  }

  /** Returns the coordinates that show the whole of a fractal. A narrow window needs a lower zoom for it to fit. */
  wholeSetOf({ formula, power, julia }) {
    const zoom = Math.min(1, (4 / 3) * (this.size.width / this.size.height));
    const isUsual = formula === this.whole.formula && power === this.whole.power && !julia;
    return { re: isUsual ? this.whole.re : "0", im: this.whole.im, zoom: String(Number(zoom.toPrecision(2))) };
  }

  /** Returns the edits that adopt a new place's iteration limit, unless the user has set one, which stays. */
  withLimit(limit) {
    const { limit_is_set, limit: own } = this.wanted;
    return { limit: limit_is_set ? own : limit, limit_is_set };
  }

  /** Pans or zooms. Changes with the same `step` undo together, and those with none are not recorded. */
  move(motion, step, glide = false) {
    if (!this.place) return;
    const last = this.#requests.at(-1);
    const unaccepted = last && !last.accepted && !this.#next?.relocated ? last.motion.k : 1;
    const waiting = Math.log10(unaccepted * (this.#next?.motion.k ?? 1));
    if (Math.abs(waiting + Math.log10(motion.k)) > Math.log10(MOST_FACTOR)) return;
    // Zooming out ends at the whole set.
    const { re, im, zoom } = this.wholeSet;
    const headroom = log10(this.wanted.zoom) + waiting - log10(zoom);
    if (motion.k < 1 && headroom + Math.log10(motion.k) < -1e-9) {
      if (headroom > -1e-9) this.edit({ re, im, zoom, ...this.withLimit("") }, step);
      return;
    }
    const next = this.#unsent(step);
    this.#emit("leaving", true);
    next.motion = followedBy(next.motion, motion);
    this.#shift(motion, glide);
    this.#send();
  }

  edit(edits, step) {
    const before = this.wanted;
    const next = this.#unsent(step);
    const moving = !isStill(next.motion) || this.#requests.some((each) => each.moved && !each.accepted);
    if (WHERE.some((name) => name in edits && (moving || edits[name] !== before[name]))) {
      Object.assign(next, { motion: STILL, relocated: true });
      for (const request of this.#requests) request.stale = true;
      this.#screen.leave();
      this.#emit("leaving", true);
    } else if (COUNTING.some((name) => name in edits && edits[name] !== before[name])) {
      this.#emit("leaving", false);
    }
    Object.assign(next.edits, edits);
    this.#send();
  }

  resize(size) {
    this.size = size;
    if (this.place) this.edit({});
  }

  /** Queues again the changes that a lost connection left unanswered. */
  restart(place) {
    const last = this.#requests.at(-1);
    if (last && !last.accepted) {
      const next = this.#unsent(last.step);
      next.motion = next.relocated ? next.motion : followedBy(last.motion, next.motion);
      next.edits = { ...last.edits, ...next.edits };
    }
    this.#requests = [];
    this.place ??= place;
  }

  /** Resolves to a request's place and size, once the server has caught up with the window. */
  async settled() {
    while (this.#connection.isOpen && (this.#next || this.#requests.at(-1)?.accepted === false)) {
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return { place: this.place, ...this.size };
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  #unsent(step) {
    this.#next ??= { edits: {}, motion: STILL };
    this.#next.step = step ?? this.#next.step;
    clearTimeout(this.#pause);
    const last = this.#requests.at(-1);
    if (last) this.#pause = setTimeout(() => this.#release(last), PAUSE_MS);
    return this.#next;
  }

  #shift(motion, glide) {
    for (const request of this.#requests) request.since = followedBy(request.since, motion);
    this.#screen.move(motion, glide);
  }

  #send() {
    const last = this.#requests.at(-1);
    if (!this.#next || !this.#connection.isOpen || (last && !(last.accepted && last.mayBeReplaced))) return;
    const request = { ...this.#next, since: STILL, accepted: false, moved: !isStill(this.#next.motion) };
    const message = { type: "show", place: { ...this.place, ...request.edits }, ...this.size };
    if (request.moved) {
      const centre = inverse(request.motion);
      const { height } = this.size;
      message.move = { right: centre.x * height, down: centre.y * height, factor: request.motion.k };
    }
    this.#next = null;
    this.#requests.push(request);
    if (this.#requests.length > 2) this.#requests.shift().forget();
    request.forget = this.#connection.ask(message, (answer) => this.#answered(request, message.place, answer));
    setTimeout(() => this.#release(request), DEADLINE_MS);
  }

  #release(request) {
    request.mayBeReplaced = true;
    this.#send();
  }

  #answered(request, asked, answer) {
    const isLast = request === this.#requests.at(-1);
    if (answer.type === "place") {
      request.accepted = true;
      this.place = { ...asked, ...answer.place };
      this.frame = null;
      this.#emit("place", { step: request.step, swatch: answer.swatch });
      this.#send();
    } else if (answer.type === "error") {
      if (!request.accepted) this.#refused(request);
      this.#emit("error", answer.text);
    } else {
      // In order, though decoding takes its time.
      const decoded = answer.jpeg && createImageBitmap(answer.jpeg);
      request.shown = Promise.all([decoded, request.shown]).then(([bitmap]) => {
        if (bitmap) this.#show(request, answer, bitmap);
        else if (isLast && request === this.#requests.at(-1)) {
          this.#emit(answer.type === "done" ? "idle" : "progress", answer);
        }
      });
    }
  }

  #show(request, frame, bitmap) {
    if (request.stale || !this.#requests.includes(request)) return bitmap.close();
    for (const older of this.#requests.slice(0, this.#requests.indexOf(request))) older.stale = true;
    this.#screen.add(bitmap, request.since);
    if (request === this.#requests.at(-1)) {
      this.frame = frame;
      this.#emit("frame", frame);
    }
    this.#release(request);
  }

  /** Goes back to the last place that the server accepted. */
  #refused(request) {
    this.#requests.pop().forget();
    this.#shift(inverse(followedBy(request.motion, request.since)), true);
    const again = Object.keys(request.edits).length || request.moved;
    this.#next = again ? { edits: {}, motion: STILL } : null;
    this.#send();
  }
}
