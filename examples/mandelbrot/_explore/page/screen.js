// Draws the last few pictures on the canvas, each moved and scaled by the pans and zooms since it was requested.
// So the view follows a gesture at once, before the server has rendered anything new.

import { STILL, followedBy, inverse, isStill, partOf } from "./motion.js";

const KEPT = 5; // older pictures fill the edges when the view moves out
const GLIDE_MS = 55;
const FADE_MS = 110;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export class Screen {
  #canvas;
  #pictures = []; // the oldest first
  #lag = STILL; // from where the pictures belong to where they are drawn, while they glide
  #drawn = 0;
  #due = false;

  constructor(canvas) {
    this.#canvas = canvas;
  }

  /** Gives the canvas one pixel for each of the display's, and returns the size to render at. */
  fit(maxPixels) {
    const [width, height] = [this.#canvas.clientWidth, this.#canvas.clientHeight].map((n) => Math.max(n, 1));
    const ratio = Math.min(devicePixelRatio, Math.sqrt(maxPixels / (width * height)));
    const size = { width: Math.floor(width * ratio) || 1, height: Math.floor(height * ratio) || 1 };
    Object.assign(this.#canvas, size);
    this.#draw(performance.now());
    return size;
  }

  move(motion, glide) {
    for (const picture of this.#pictures) picture.motion = followedBy(picture.motion, motion);
    if (glide && !reducedMotion.matches) this.#lag = followedBy(inverse(motion), this.#lag);
    this.#redraw();
  }

  /** Marks the pictures as those of another place. They stay, dimmed, until the new place's first one arrives. */
  leave() {
    for (const picture of this.#pictures) picture.stale = true;
    this.#redraw();
  }

  /** Adds a picture. `motion` is how the window has moved since it was requested. */
  add(bitmap, motion) {
    const picture = { bitmap, motion, born: reducedMotion.matches ? -Infinity : performance.now() };
    this.#pictures.push(picture);
    for (const old of this.#pictures.splice(0, this.#pictures.length - KEPT)) old.bitmap.close();
    this.#redraw();
  }

  #redraw() {
    if (this.#due) return;
    this.#due = true;
    this.#drawn = performance.now();
    requestAnimationFrame(() => {
      this.#due = false;
      this.#draw(performance.now());
    });
  }

  #draw(now) {
    const { width, height } = this.#canvas;
    const context = this.#canvas.getContext("2d", { alpha: false });
    const lag = partOf(this.#lag, Math.exp((this.#drawn - now) / GLIDE_MS));
    this.#lag = Math.abs(lag.k - 1) + Math.hypot(lag.x, lag.y) < 1e-3 ? STILL : lag;
    this.#forgetHidden(now);
    context.globalAlpha = 1;
    context.fillStyle = "#06080f";
    context.fillRect(0, 0, width, height);
    for (const { bitmap, motion, born, stale } of this.#pictures) {
      const { k, x, y } = followedBy(motion, this.#lag);
      if (k > 1e4 || k < 1e-4) continue;
      const [w, h] = [(k * height * bitmap.width) / bitmap.height, k * height];
      const box = [(width - w) / 2 + x * height, (height - h) / 2 + y * height, w, h];
      context.globalAlpha = Math.min(1, (now - born) / FADE_MS);
      context.drawImage(bitmap, ...box);
      if (stale) {
        context.globalAlpha = 0.45;
        context.fillRect(...box);
      }
    }
    if (!isStill(this.#lag) || this.#pictures.some(({ born }) => now - born < FADE_MS)) this.#redraw();
  }

  /** Drops pictures that a newer one hides once it has faded in: those of the same view, or of another place. */
  #forgetHidden(now) {
    const same = (a, b) => ["k", "x", "y"].every((name) => a.motion[name] === b.motion[name]);
    this.#pictures = this.#pictures.filter((old, index, all) => {
      const shown = all.slice(index + 1).filter(({ born }) => now - born >= FADE_MS);
      const hidden = shown.some((later) => same(old, later) || (old.stale && !later.stale));
      if (hidden) old.bitmap.close();
      return !hidden;
    });
  }
}
