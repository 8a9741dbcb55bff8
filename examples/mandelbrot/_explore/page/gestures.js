// Turns the wheel, drags, pinches and double clicks into motions of the view (see motion.js).

import { burstOf } from "./history.js";
import { followedBy, shift, zoomAbout } from "./motion.js";

const NOTCH = 100; // pixels of scrolling, which zoom by NOTCH_FACTOR
const NOTCH_FACTOR = 1.5;
const DOUBLE_CLICK_ZOOM = 4;
const CLICK_SLOP = 5; // pixels that a pointer may move in a click
const DOUBLE_MS = 400;

/**
 * Moves the viewer with the gestures on `canvas`. `clicked` may consume a click, by returning true.
 * Returns a function that gives the point under the mouse, or null.
 */
export function listen(canvas, viewer, clicked) {
  const down = new Map(); // the pointers that are pressed, and their places
  let hovering = null;
  let drag = null;
  let lastClick = null;

  const pointOf = ({ clientX, clientY }) => ({
    x: (clientX - canvas.clientWidth / 2) / canvas.clientHeight,
    y: (clientY - canvas.clientHeight / 2) / canvas.clientHeight,
  });
  const pixelsApart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y) * canvas.clientHeight;

  /** Returns the middle of one or two pointers, and how far apart they are. */
  function grip() {
    const [a, b = a] = down.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, width: pixelsApart(a, b) };
  }

  function click(event) {
    const point = { ...pointOf(event), time: event.timeStamp };
    const isDouble =
      lastClick && point.time - lastClick.time < DOUBLE_MS && pixelsApart(point, lastClick) < 30;
    lastClick = isDouble || clicked(point) ? null : point;
    const factor = event.shiftKey ? 1 / DOUBLE_CLICK_ZOOM : DOUBLE_CLICK_ZOOM;
    if (isDouble) viewer.move(zoomAbout(point, factor), {}, true);
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, pointOf(event));
    if (down.size === 1) drag = { begun: false };
    else drag.begun = true;
  });

  canvas.addEventListener("pointermove", (event) => {
    const point = pointOf(event);
    hovering = event.pointerType === "touch" ? null : point;
    if (!down.has(event.pointerId)) return;
    drag.begun ||= pixelsApart(point, down.get(event.pointerId)) > CLICK_SLOP;
    if (!drag.begun) return;
    const before = grip();
    down.set(event.pointerId, point);
    const after = grip();
    const factor = before.width > CLICK_SLOP && after.width > CLICK_SLOP ? after.width / before.width : 1;
    viewer.move(followedBy(shift(after.x - before.x, after.y - before.y), zoomAbout(after, factor)), drag);
  });

  canvas.addEventListener("pointerup", (event) => {
    if (down.delete(event.pointerId) && !drag.begun) click(event);
  });
  canvas.addEventListener("pointercancel", (event) => down.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => (hovering = null));

  function wheel(event) {
    event.preventDefault();
    // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
    const pixels = event.deltaY * [1, NOTCH / 3, NOTCH][event.deltaMode] * (event.ctrlKey ? 2.5 : 1);
    const notches = Math.max(-3, Math.min(3, -pixels / NOTCH));
    if (notches) viewer.move(zoomAbout(pointOf(event), NOTCH_FACTOR ** notches), burstOf("wheel"), true);
  }
  canvas.addEventListener("wheel", wheel, { passive: false });

  return () => hovering;
}
