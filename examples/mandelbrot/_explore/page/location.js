// Sets up the Location panel, which shows and edits the coordinates, the rotation and the iteration limit.

import { burstOf } from "./history.js";
import { $, complain, grouped, note } from "./messages.js";

const FIELDS = ["re", "im", "zoom"];
const LINE = 34; // characters in a line of the zoom's field

/** Returns the same direction as an angle from -180 to 180 degrees. */
const wrapped = (degrees) => (Math.abs(degrees) > 180 ? degrees - 360 * Math.round(degrees / 360) : degrees);

export function turn(viewer, degrees) {
  viewer.edit({ rotate: wrapped(viewer.wanted.rotate + degrees) }, burstOf("rotate"));
}

export function setUpLocation(viewer) {
  let filled = "";

  /** Fills the fields. What has been typed stays until the view changes, so that a mistake can be put right. */
  function fill() {
    const { place } = viewer;
    const { rotate, reflect } = viewer.wanted;
    $("rotate").value = wrapped(rotate);
    $("rotate-shown").value = `${Number(wrapped(rotate).toFixed(2))}°`;
    $("reflect").checked = reflect;
    const values = Object.fromEntries([...FIELDS, "limit", "escape_radius"].map((name) => [name, place[name]]));
    if (filled === (filled = JSON.stringify(values))) return;
    for (const [name, value] of Object.entries(values)) $(name).value = value;
    $("zoom").rows = Math.min(6, Math.ceil(place.zoom.length / LINE));
    $("zoom").scrollTop = $("zoom").scrollHeight; // where the exponent is
  }

  viewer.addEventListener("place", fill);
  viewer.addEventListener("frame", ({ detail }) => {
    $("limit").placeholder = viewer.place.limit ? "auto" : `auto: ${grouped(detail.limit)}`;
  });
  $("location").addEventListener("open", () => {
    filled = "";
    fill();
  });

  $("coordinates").onsubmit = (event) => {
    event.preventDefault();
    const edits = Object.fromEntries([...FIELDS, "limit"].map((name) => [name, $(name).value.trim()]));
    const limit_is_set = viewer.place.limit_is_set || edits.limit !== viewer.place.limit;
    // A limit that came with the old place does not go along to a new one.
    if (!limit_is_set && FIELDS.some((name) => edits[name] !== viewer.place[name])) edits.limit = "";
    viewer.edit({ ...edits, limit_is_set, escape_radius: $("escape_radius").valueAsNumber }, {});
  };
  $("rotate").oninput = () => viewer.edit({ rotate: $("rotate").valueAsNumber }, burstOf("rotate"));
  $("reflect").onchange = () => viewer.edit({ reflect: $("reflect").checked }, {});
  for (const name of FIELDS) {
    $(name).onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      $("coordinates").requestSubmit();
    };
  }

  $("copy").onclick = async () => {
    const { re, im, zoom } = viewer.place;
    const limit = viewer.frame ? `Iterations: ${viewer.frame.limit}\n` : "";
    try {
      await navigator.clipboard.writeText(`Re: ${re}\nIm: ${im}\nZoom: ${zoom}\n${limit}`);
      note("Copied the coordinates.");
    } catch {
      complain("the browser does not allow copying; select the numbers instead");
    }
  };
}
