// Sets up the Colours panel: its controls edit the viewer's place, and follow it when it changes.

import { burstOf } from "./history.js";
import { $ } from "./messages.js";

const LIT = ["relief", "slopes"]; // the shadings that have a light

const asItIs = (value) => value;
const turned = (value, turn) => (value < 0 || value > turn ? ((value % turn) + turn) % turn : value);
// For each slider: from its position to the setting, back again, and the setting in words.
const SLIDERS = {
  density: [(at) => Number((2 ** at).toPrecision(3)), Math.log2, (value) => `× ${value}`],
  offset: [asItIs, (value) => turned(value, 1), (value) => `${Math.round(100 * value)}%`],
  light_angle: [asItIs, (value) => turned(value, 360), (value) => `${Math.round(value)}°`],
  light_strength: [asItIs, asItIs, (value) => `${Math.round(100 * value)}%`],
};

function paletteButton(name, colours, choose) {
  const strip = document.createElement("span");
  strip.style.background = `linear-gradient(to right, ${[...colours, colours[0]].join()})`;
  const button = Object.assign(document.createElement("button"), { value: name, onclick: choose });
  button.append(strip, name);
  return button;
}

/** Applies new colours. A Kalles Fraktaler file's settings suit only its own palette, so they are reset first. */
export function useColours(viewer, start, colours) {
  viewer.edit({ ...(viewer.wanted.kalles && start.default_colours), ...colours }, {});
}

export function setUpColours(viewer, start) {
  const { palettes, shadings } = start;
  for (const [name, colours] of Object.entries(palettes)) {
    $("palettes").append(paletteButton(name, colours, () => useColours(viewer, start, { palette: name })));
  }
  $("shading").append(...shadings.map((name) => new Option(name, name)));
  $("shading").onchange = () => viewer.edit({ shading: $("shading").value }, {});
  $("interior").oninput = () => viewer.edit({ interior: $("interior").value }, burstOf("interior"));
  $("lock_scale").onchange = ({ target }) => {
    const scale = target.checked && viewer.frame?.sharp ? viewer.frame.scale : "";
    viewer.edit({ lock_scale: target.checked, scale }, {});
  };
  for (const [name, [setting, , words]] of Object.entries(SLIDERS)) {
    $(name).oninput = () => {
      const value = setting($(name).valueAsNumber);
      $(name).previousElementSibling.value = words(value);
      viewer.edit({ [name]: value }, burstOf(name));
    };
  }

  // A lock that came before the picture was sharp takes its scale now.
  viewer.addEventListener("frame", ({ detail: { sharp, scale } }) => {
    if (sharp && viewer.wanted.lock_scale && !viewer.wanted.scale) viewer.edit({ scale });
  });

  let loaded = null; // the button of the last palette that came from a file
  viewer.addEventListener("place", ({ detail: { swatch } }) => {
    const { palette, kalles } = viewer.place;
    const isBuiltIn = Object.hasOwn(palettes, palette) && !kalles;
    if (!isBuiltIn && loaded?.dataset.of !== palette + kalles) {
      loaded?.remove();
      const names = kalles ? Object.keys(start.default_colours) : ["palette"];
      const colours = Object.fromEntries(names.map((name) => [name, viewer.place[name]]));
      loaded = paletteButton("loaded", swatch, () => useColours(viewer, start, colours));
      loaded.dataset.of = palette + kalles;
      $("palettes").append(loaded);
    }
    for (const button of $("palettes").children) {
      button.setAttribute("aria-pressed", button.value === (isBuiltIn ? palette : "loaded"));
    }
    const place = viewer.wanted;
    for (const [name, [, position, words]] of Object.entries(SLIDERS)) {
      $(name).value = position(place[name]);
      $(name).previousElementSibling.value = words(place[name]);
      $(name).setAttribute("aria-valuetext", words(place[name]));
    }
    $("shading").value = place.shading;
    $("light_angle").disabled = $("light_strength").disabled = !LIT.includes(place.shading);
    $("interior").value = place.interior;
    $("lock_scale").checked = place.lock_scale;
    $("scale-hint").textContent = kalles
      ? "The scale follows the settings of the palette's file."
      : `The scale ${place.lock_scale ? "stays as it is" : "is fitted to each view"} as you move.`;
  });
}
