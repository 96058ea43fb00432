// The photograph, with the present result and any pinned one over it.

import { place } from "./camera.js";
import { drawLayer, drawPhoto } from "./compositing.js";
import { on, request, told } from "./connection.js";
import { $, clamp, drag, say, whenChanged, write } from "./dom.js";
import { styleFor } from "./style.js";

let wipe = 0.5;
/** The last layer of the whole photograph, which fills in while a pan's pixels are on their way. */
let backdrop = null;

/** Nothing, if it is of another picture. */
export function layerNamed(name) {
  const layer = told.get(`layer ${name}`);
  const picture = told.get("picture");
  return picture?.shape && layer?.picture === picture.index ? layer : undefined;
}

export function cleared(name) {
  const context = $(name).getContext("2d");
  context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  return context;
}

/** Which of the two results is at a pointer. */
export function sideAt({ clientX }) {
  const { left, width } = $("viewer").getBoundingClientRect();
  return !$("wipe").hidden && clientX < left + wipe * width ? "pinned" : "present";
}

function drawUnder() {
  const [photo, present, context] = [layerNamed("photo"), layerNamed("present"), cleared("photo")];
  if (!photo) return;
  const [rows, columns] = told.get("picture").shape;
  if (String(photo.box) === `0,0,${columns},${rows}`) backdrop = photo;
  const style = { ...styleFor(true), highlighted: styleFor(present?.isResult).highlighted };
  for (const layer of new Set([backdrop, photo])) {
    if (layer?.picture === photo.picture) drawPhoto(context, layer, place(), present, style);
  }
}

function drawResult() {
  const [present, pinned, context] = [layerNamed("present"), layerNamed("pinned"), cleared("result")];
  const split = pinned?.box ? Math.round(wipe * context.canvas.width) : 0;
  drawLayer(context, pinned, place(), styleFor(pinned?.isResult && told.get("state")?.teaching), 0, split);
  drawLayer(context, present, place(), styleFor(present?.isResult), split);
  $("result").dataset.request = present?.request ?? "";
  $("wipe").hidden = !pinned?.box;
  $("wipe").style.left = `${100 * wipe}%`;
  $("wipe").setAttribute("aria-valuenow", Math.round(100 * wipe));
}

const drawUnderNewKind = whenChanged(drawUnder);

on("picture moved styled highlighted", drawUnder);
on("picture moved styled highlighted", drawResult);
on("layer", (layer, name) => {
  if (name === "photo") drawUnder();
  if (name === "present") drawUnderNewKind(layer.kind, layer.picture);
  if (name === "present" || name === "pinned") drawResult();
});

on("state layer", () => {
  const state = told.get("state");
  if (!state) return;
  say($("view-node"), state.selected);
  $("view-node").setAttribute("aria-pressed", state.viewed !== null);
  $("view-result").setAttribute("aria-pressed", state.viewed === null);
  write($("pin"), state.pinned ? "Unpin" : "Pin");
  $("pin").setAttribute("aria-pressed", Boolean(state.pinned));
  $("pin").disabled = !state.pinned && !layerNamed("present")?.box;
});

function wipeTo(share) {
  wipe = clamp(share, 0.01, 0.99);
  drawResult();
}

$("wipe").onpointerdown = (press) => {
  const { left, width } = $("viewer").getBoundingClientRect();
  $("wipe").focus({ focusVisible: false });
  drag(press, ({ clientX }) => wipeTo((clientX - left) / width));
};
$("wipe").onkeydown = (event) => {
  const step = { ArrowLeft: -0.05, ArrowRight: 0.05 }[event.key];
  if (!step) return;
  event.preventDefault();
  wipeTo(wipe + step);
};
$("pin").onclick = () => request("pin", { is_pinned: !told.get("state").pinned });
$("view-node").onclick = () => request("hold_result", { holds: false });
$("view-result").onclick = () => request("hold_result", { holds: told.get("state").selected !== null });
