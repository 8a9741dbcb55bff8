// The explorer's entry point. It connects to the server, and wires up the page once that has said where to start.
// The server does all rendering and all arithmetic on coordinates; the page shows its JPEGs.

import { Actions } from "./actions.js";
import { setUpColours } from "./colours.js";
import { setUpControls } from "./controls.js";
import { History, fragmentOf, placeIn } from "./history.js";
import { Connection } from "./connection.js";
import { setUpLocation } from "./location.js";
import { $, complain, dismissError, note, withdraw } from "./messages.js";
import { showAdvice, showLimit, showOutage, showStatus, showZoom } from "./messages.js";
import { Screen } from "./screen.js";
import { Viewer } from "./viewer.js";

const ADDRESS_MS = 200; // browsers limit how often the address may change
const SILENT = "The server does not answer. It may be suspended or busy, and the page carries on when it is back.";

const screen = new Screen($("picture"));
const connection = new Connection(started, lost, silent);
const viewer = new Viewer(connection, screen);
const steps = new History();
let actions = null;

function started(start) {
  dismissError();
  viewer.restart(start.place);
  if (actions) return viewer.edit({});
  actions = new Actions(connection, viewer, start);
  setUpColours(viewer, start);
  setUpLocation(viewer);
  setUpControls(viewer, connection, actions, travel, start);
  followAddress(start.defaults);
  $("device").textContent = start.device;
  $("picture").focus();

  viewer.whole = start.defaults;
  viewer.size = screen.fit(start.max_pixels);
  addEventListener("resize", () => viewer.resize(screen.fit(start.max_pixels)));
  const addressed = placeIn(location.href, start.defaults);
  viewer.edit(addressed ?? {}, {});
  const isTouch = matchMedia("(pointer: coarse)").matches;
  if (!addressed) note(`${isTouch ? "Pinch" : "Scroll"} to zoom, and drag to move.`);
}

function silent(isSilent) {
  showOutage(isSilent);
  (isSilent ? complain : withdraw)(SILENT);
}

function lost() {
  const stopped = actions?.isSaving ? " The file was not saved." : "";
  actions?.cancel();
  showOutage(false);
  showStatus("Not connected");
  complain(
    `the connection to the explorer is lost.${stopped} ` +
      "If it was started again, open its new address, and paste this one onto the page",
  );
}

function showSteps() {
  $("undo").disabled = !steps.can(-1);
  $("redo").disabled = !steps.can(1);
}

async function travel(by) {
  actions.cancel("find");
  await viewer.settled();
  if (steps.can(by)) viewer.edit(steps.go(by));
  showSteps();
}

function followAddress(defaults) {
  let timer = null;
  viewer.addEventListener("place", () => {
    timer ??= setTimeout(() => {
      timer = null;
      history.replaceState(null, "", fragmentOf(viewer.place, defaults));
    }, ADDRESS_MS);
  });
  addEventListener("hashchange", () => viewer.edit(placeIn(location.href, defaults) ?? {}, {}));
}

viewer.addEventListener("place", ({ detail: { step } }) => {
  const { place } = viewer;
  if (step) dismissError();
  if (step || steps.isEmpty) steps.record(place, step);
  showSteps();
  showZoom(place.zoom);
  showLimit(place.limit, !place.limit);
  showAdvice(null);
  showStatus("Iterating");
});
viewer.addEventListener("frame", ({ detail: frame }) => {
  showLimit(frame.limit, !viewer.place.limit);
  showAdvice(frame.advice);
});
viewer.addEventListener("progress", ({ detail: { phase, share } }) => showStatus(phase, share));
viewer.addEventListener("idle", () => showStatus(""));
viewer.addEventListener("error", ({ detail: text }) => {
  showStatus("");
  complain(text);
});
