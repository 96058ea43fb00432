// The keyboard, and the list of keys that the page shows.

import { chooseTool, nextClass } from "./brush.js";
import * as camera from "./camera.js";
import { request, told } from "./connection.js";
import { $, el } from "./dom.js";
import * as edits from "./edits.js";
import { selectNeighbour } from "./graph.js";
import { save } from "./saving.js";
import { openNeighbour } from "./strip.js";
import { nextMode } from "./style.js";

const PAN = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
const state = () => told.get("state");
const ofSelected = (edit) => () => edits.nodeNamed(state().selected) && edit(state().selected);
const [undo, redo] = [() => request("undo"), () => request("redo")];

/** As it is listed, what it does, and the action of each key. */
const KEYS = [
  ["↑ ↓", "Select the node above or below", { ArrowUp: () => selectNeighbour(-1), ArrowDown: () => selectNeighbour(1) }],
  ["Esc", "Select the result", { Escape: () => request("select", { node: null }) }],
  ["W, S, Delete", "Swap, skip or remove the node", { w: ofSelected(edits.swap), s: ofSelected(edits.skip), Delete: ofSelected(edits.remove) }],
  ["A", "Add a node", { a: edits.add }],
  ["R", "Keep the result in view, or stop doing so", { r: () => request("hold_result", { holds: state().viewed !== null }) }],
  ["V", "Show classes in the next way", { v: nextMode }],
  ["P", "Pin or unpin", { p: () => $("pin").click() }],
  ["+ −", "Zoom. In the picture, the arrows pan", { "+": () => zoomBy(1.5), "=": () => zoomBy(1.5), "-": () => zoomBy(1 / 1.5) }],
  ["0, 1", "Fit the picture, or go to 100%", { 0: camera.fit, 1: () => camera.zoomTo(1) }],
  ["[ ]", "Open the picture before or after", { "[": () => openNeighbour(-1), "]": () => openNeighbour(1) }],
  ["B, E, H", "Paint the next class, erase or pan", { b: nextClass, e: () => chooseTool(0), h: () => chooseTool(null) }],
  ["Ctrl+Z, Ctrl+Y", "Undo or redo", { "Ctrl+z": undo, "Ctrl+Shift+z": redo, "Ctrl+y": redo }],
  ["Ctrl+S", "Save", { "Ctrl+s": save }],
  ["?", "List the keys", { "?": () => $("keys").showModal() }],
];
const ACTIONS = new Map(KEYS.flatMap(([, , actions]) => Object.entries(actions)));

const zoomBy = (factor) => camera.zoomTo(camera.scale() * factor);

function nameOf({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const plain = key.length === 1 ? key.toLowerCase() : key;
  const isCommand = (ctrlKey || metaKey) && !altKey; // both are down for AltGr
  return isCommand ? `Ctrl+${shiftKey ? "Shift+" : ""}${plain}` : plain;
}

addEventListener("keydown", (event) => {
  const [name, { target }] = [nameOf(event), event];
  if (name === "Ctrl+s") {
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) target.blur(); // so that what is being typed counts
  } else if (event.defaultPrevented) return;
  const isTyping = target.matches("select, input:not([type=range], [type=checkbox])");
  const isOwn = (isTyping && name !== "Ctrl+s") || (target.matches("input") && name in PAN);
  if (!state() || isOwn || document.querySelector("dialog[open]")) return;
  const action = target === $("viewer") && name in PAN ? () => camera.panBy(...PAN[name]) : ACTIONS.get(name);
  if (!action) return;
  event.preventDefault();
  action();
});

$("keys").querySelector("dl").append(...KEYS.flatMap(([keys, meaning]) => [el("dt", {}, keys), el("dd", {}, meaning)]));
$("show-keys").onclick = ACTIONS.get("?");
$("undo").onclick = undo;
$("redo").onclick = redo;
$("add").onclick = edits.add;
