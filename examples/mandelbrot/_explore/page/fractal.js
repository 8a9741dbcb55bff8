// Sets up the Formula panel, which chooses the fractal and previews the Julia set of the point under the pointer.

import { $, complain } from "./messages.js";
import { openPanel } from "./panels.js";

const PATIENCE_MS = 300; // for a preview's first picture, before the pointer's next place replaces it

/** Returns the function that opens the Julia set of a point, in window heights from the centre, or leaves one. */
export function setUpFractal(viewer, connection, { formulas }, pointer) {
  let left = null; // the place from which the Julia set on the screen was opened
  let forget = null; // of the latest preview
  let waiting = false;
  let [wanted, previewed] = [null, null];

  const label = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("-", " ");
  $("named").append(...formulas.map((name) => new Option(label(name), name)), new Option("Other", ""));
  $("named").lastChild.disabled = true;

  function fill() {
    const { formula, power, julia } = viewer.place;
    $("named").value = formulas.includes(formula) ? formula : "";
    if (!$("steps").contains(document.activeElement)) [$("formula").value, $("power").value] = [formula, power];
    $("preview").hidden = Boolean(julia);
    $("switch").textContent = julia ? "Back to the set of all c" : "Open this Julia set";
    $("julia-hint").textContent = julia
      ? `This is the Julia set of c = ${julia.split(",").map((part) => Number(Number(part).toPrecision(8))).join(", ")}.`
      : "Point at the picture, and press J to open the set of that point.";
  }

  function choose(formula, power) {
    const { julia } = viewer.wanted;
    const whole = julia ? {} : viewer.wholeSetOf({ formula, power });
    viewer.edit({ ...whole, ...viewer.withLimit(""), stretch: 1, stretch_angle: 0, formula, power }, {});
  }

  function ask(point, listener) {
    const { place, size } = viewer;
    const [right, down] = [point.x * size.height, point.y * size.height];
    forget?.();
    forget = connection.ask({ type: "julia", place, ...size, right, down }, listener);
  }

  /** Previews the latest point, but lets the preview before it show a picture first. */
  function preview() {
    if (waiting || wanted === previewed || openPanel() !== "fractal" || viewer.wanted.julia) return;
    const next = () => {
      clearTimeout(timer);
      waiting = false;
      preview();
    };
    const timer = setTimeout(next, PATIENCE_MS);
    waiting = true;
    ask((previewed = wanted), async ({ jpeg }) => {
      if (!jpeg) return;
      const [bitmap, canvas] = [await createImageBitmap(jpeg), $("preview")];
      canvas.getContext("2d").drawImage(bitmap, 0, 0, canvas.width, canvas.height);
      bitmap.close();
      next();
    });
  }

  async function toggle(point) {
    const { place } = await viewer.settled();
    wanted = previewed;
    if (place.julia) {
      const [re, im] = place.julia.split(",");
      const same = left?.formula === place.formula && left.power === place.power && left.opened === place.julia;
      const { zoom, limit, rotate, stretch, stretch_angle } = same ? left : { ...place, ...viewer.wholeSet, limit: "" };
      const centre = same ? { re: left.re, im: left.im } : { re, im };
      return viewer.edit({ ...centre, zoom, rotate, stretch, stretch_angle, ...viewer.withLimit(limit), julia: "" }, {});
    }
    ask(point, (answer) => {
      if (answer.type === "error") complain(answer.text);
      if (answer.type !== "place") return;
      const { re, im, zoom, rotate, stretch, stretch_angle, julia } = answer.place;
      left = { ...place, opened: julia };
      viewer.edit({ re, im, zoom, rotate, stretch, stretch_angle, julia, ...viewer.withLimit("") }, {});
    });
  }

  function refresh() {
    fill();
    wanted = { ...(pointer() ?? { x: 0, y: 0 }) };
    preview();
  }

  viewer.addEventListener("place", fill);
  viewer.addEventListener("idle", refresh);
  $("fractal").addEventListener("open", refresh);
  $("picture").addEventListener("pointermove", (event) => event.buttons || !viewer.place || refresh());
  $("named").onchange = () => choose($("named").value, viewer.wanted.power);
  $("steps").onsubmit = (event) => {
    event.preventDefault();
    choose($("formula").value, $("power").valueAsNumber);
  };
  $("switch").onclick = () => toggle(previewed ?? { x: 0, y: 0 });
  return toggle;
}
