// Painting examples of named classes.

import * as camera from "./camera.js";
import { drawLayer } from "./compositing.js";
import { lastRequest, on, request, told } from "./connection.js";
import { $, drag, el, iconButton, say, swatch, whenChanged } from "./dom.js";
import { paints } from "./style.js";
import { cleared, layerNamed } from "./viewer.js";

const [ERASER, HAND] = [0, null];
/** A class's label, or one of those two. */
let tool;
/** The strokes that the server's layer does not have yet. */
let pending = [];

const teaching = () => told.get("state")?.teaching;

export function chooseTool(chosen) {
  if (!teaching()) return;
  tool = chosen;
  for (const button of $("brushes").querySelectorAll("[data-label]")) {
    button.setAttribute("aria-pressed", Number(button.dataset.label) === tool);
  }
  $("eraser").setAttribute("aria-pressed", tool === ERASER);
  $("hand").setAttribute("aria-pressed", tool === HAND);
  $("viewer").classList.toggle("painting", tool !== HAND);
}

export function nextClass() {
  const labels = [...paints().keys()];
  chooseTool(labels[(labels.indexOf(tool) + 1) % labels.length] ?? HAND);
}

on("state run", () => {
  $("teaching").hidden = !teaching();
  if (!teaching()) return;
  const { classes, unpaired } = teaching();
  const { trouble, ious = {} } = told.get("run")?.lesson ?? {};
  listClasses(classes);
  classes.forEach(({ label }, place) => {
    say($("brushes").children[place].querySelector("small"), ious[label] != null && `IoU ${ious[label].toFixed(2)}`);
  });
  const unused = unpaired.length && `Not learned from, for want of their pictures: ${unpaired.slice(0, 5).join(", ")}`;
  const hasModel = Object.keys(ious).length > 0; // or else the viewer's banner tells the trouble
  say($("lesson"), [hasModel && trouble, unused].filter(Boolean).join("\n"));
});

const listClasses = whenChanged((classes) => {
  const rows = classes.map(({ label, name, colour }) => {
    const choose = () => chooseTool(label);
    const properties = { className: "icon", "aria-label": `Paint ${name}`, "data-label": label, onclick: choose };
    const entry = el("input", { value: name, "aria-label": `Name of class ${label}`, maxLength: 200, onfocus: choose });
    entry.onchange = async () => {
      const isTaken = entry.value.trim() && (await request("name_class", { label, name: entry.value.trim() }));
      if (!isTaken) entry.value = name;
    };
    const score = el("small", { title: "On the strokes of pictures that were left out" });
    const remove = iconButton("cross", `Remove ${name}`, () => request("remove_class", { label }));
    return el("div", { className: "brush line" }, el("button", properties, swatch(colour)), entry, score, remove);
  });
  $("brushes").replaceChildren(...rows);
  const isStillThere = tool === ERASER || tool === HAND || paints().has(tool);
  chooseTool(isStillThere ? tool : (classes[0]?.label ?? HAND));
  drawStrokes();
});

function drawStrokes() {
  if (!teaching()) return;
  const [context, place, layer] = [cleared("strokes"), camera.place(), layerNamed("strokes")];
  drawLayer(context, layer, place, { mode: "fills", opacity: 1, colours: paints(), clear: 0, border: 0xffffffff });
  pending = pending.filter((stroke) => !(stroke.request <= layer?.request));
  context.save();
  context.setTransform(place.scale, 0, 0, place.scale, place.x, place.y);
  for (const { label, radius, points } of pending) {
    Object.assign(context, { lineCap: "round", lineJoin: "round", lineWidth: 2 * radius });
    context.strokeStyle = paints().get(label) ?? "black";
    context.globalCompositeOperation = label === ERASER ? "destination-out" : "source-over";
    context.beginPath();
    context.moveTo(points[0][0] + 1e-3, points[0][1]); // or a lone point would not show
    for (const point of points) context.lineTo(...point);
    context.stroke();
  }
  context.restore();
}

on("picture moved", drawStrokes);
on("layer", (_, name) => name === "strokes" && drawStrokes());

function paintWith(press) {
  // At least enough to reach a pixel's centre from anywhere.
  const radius = Math.max($("brush-size").valueAsNumber / 2 / camera.scale(), 0.71);
  const stroke = { label: tool, radius, points: [] };
  const picture = told.get("picture").index;
  const extend = (event) => {
    const [x, y] = camera.inPicture(event).map((part) => Math.round(100 * part) / 100);
    const [lastX, lastY] = stroke.points.at(-1) ?? [Infinity, 0];
    if (Math.hypot(x - lastX, y - lastY) < radius / 3) return;
    stroke.points.push([x, y]);
    drawStrokes();
  };
  pending.push(stroke);
  extend(press);
  drag(press, extend, async () => {
    const answer = request("paint", { picture, ...stroke });
    stroke.request = lastRequest;
    if (!(await answer)) pending = pending.filter((each) => each !== stroke);
    drawStrokes();
  });
}

const canPaint = (event) => teaching() && tool !== HAND && event.target === $("strokes") && layerNamed("photo");

$("strokes").onpointerdown = (press) => {
  $("viewer").focus({ focusVisible: false });
  if (canPaint(press) && press.button === 0 && !press.shiftKey) paintWith(press);
  else camera.panWith(press);
};
$("strokes").oncontextmenu = (event) => event.preventDefault();
$("viewer").addEventListener("pointermove", (event) => {
  const size = `${$("brush-size").value}px`;
  $("nib").hidden = !canPaint(event);
  Object.assign($("nib").style, { left: `${event.offsetX}px`, top: `${event.offsetY}px`, width: size, height: size });
});
$("viewer").addEventListener("pointerleave", () => ($("nib").hidden = true));
$("eraser").onclick = () => chooseTool(ERASER);
$("hand").onclick = () => chooseTool(HAND);
$("add-class").onclick = async () => {
  if (await request("add_class")) $("brushes").lastChild.querySelector("input").select();
};
