// The pipeline, with a row for each input and node, and a last one for the result.

import { rgbCanvas } from "./compositing.js";
import { on, request, told } from "./connection.js";
import { $, drag, duration, el, svg, whenChanged, write } from "./dom.js";
import { insertOnWire, wireInto } from "./edits.js";
import { lanesOf, ownerOf, wireBetween } from "./lanes.js";

const [MARGIN, LANE, HALF_ROW] = [14, 11, 22];
const STATUSES = { computed: "ran", cached: "cached", failed: "failed", skipped: "skipped" };
/** By name. The result's is null. */
const elements = new Map();
let rows = [];

on("state", (state) => {
  const inputs = state.inputs.map(({ name, gives, isOptional }) => {
    return { name, use: `${gives} input${isOptional ? ", optional" : ""}`, wires: {} };
  });
  const nodes = state.nodes.map(({ name, use, wires }) => ({ name, use, wires }));
  const result = { name: null, use: Object.keys(state.outputs).join(", "), wires: state.outputs };
  build([...inputs, ...nodes, result]);
  showSelection(state.selected, rows);
  showStatuses();
});
on("run rest", showStatuses);
on("thumbnail", (_, name) => showThumbnail(name));

const build = whenChanged((newRows) => {
  rows = newRows;
  elements.clear();
  for (const { name, use } of rows) {
    const parts = { thumbnail: "", name: name ?? "Result", time: "", use, status: "" };
    const spans = Object.entries(parts).map(([className, text]) => el("span", { className }, text));
    const head = el("div", { className: "head" }, spans);
    const onclick = () => request("select", { node: name });
    const properties = { className: "row", role: "button", "data-node": name ?? "", onclick };
    elements.set(name, el("div", properties, head, el("div", { className: "messages" })));
  }
  const hadFocus = $("rows").contains(document.activeElement);
  $("rows").replaceChildren(...elements.values());
  if (hadFocus) queueMicrotask(() => $("rows").querySelector('[aria-current="true"]').focus());
  for (const { name } of rows) showThumbnail(name);
});

const showSelection = whenChanged((selected) => {
  for (const [name, element] of elements) {
    element.setAttribute("aria-current", name === selected);
    element.tabIndex = name === selected ? 0 : -1;
  }
  if ($("rows").contains(document.activeElement)) elements.get(selected).focus();
  elements.get(selected).scrollIntoView({ block: "nearest" });
  drawWires();
});

export function selectNeighbour(step) {
  const place = rows.findIndex(({ name }) => name === told.get("state").selected);
  if (rows[place + step]) request("select", { node: rows[place + step].name });
}

function showThumbnail(name) {
  const result = ownerOf(rows.at(-1)?.wires.labels ?? "");
  if (name === result) showThumbnail(null);
  const thumbnail = told.get(`thumbnail ${name ?? result}`) ?? {};
  const picture = thumbnail.pixels ? rgbCanvas({ ...thumbnail }) : (thumbnail.text ?? "");
  elements.get(name)?.querySelector(".thumbnail").replaceChildren(picture);
}

function showStatuses() {
  const state = told.get("state");
  if (!state) return;
  const records = new Map(["rest", "run"].flatMap((t) => Object.entries(told.get(t)?.nodes ?? {})));
  const messages = [[null, problemsAt(state, "")]];
  for (const node of state.nodes) {
    const record = node.isSkipped ? { status: "skipped" } : (records.get(node.name) ?? { status: "idle" });
    const element = elements.get(node.name);
    element.dataset.status = record.status;
    element.title = record.status === "computed" ? `It ran: ${record.reason}` : "";
    write(element.querySelector(".time"), record.cost !== undefined && duration(record.cost));
    write(element.querySelector(".status"), STATUSES[record.status]);
    const failure = record.status === "failed" ? [["problem", withoutName(record.reason)]] : [];
    const problems = problemsAt(state, node.name);
    const notes = (record.notes ?? []).map((text) => ["note", text]);
    messages.push([node.name, [...(problems.length ? problems : failure), ...notes]]);
  }
  showMessages(messages, rows);
}

const withoutName = (text) => text.replace(/^node "[^"]*"(:| \(\w+\))? /, "");

function problemsAt(state, name) {
  const own = state.problems.filter(({ node }) => node === name);
  return own.map(({ text, mend }) => ["problem", `${withoutName(text)} ${mend}`]);
}

const showMessages = whenChanged((messages) => {
  for (const [name, own] of messages) {
    const paragraphs = own.map(([className, text]) => el("p", { className }, text));
    elements.get(name).querySelector(".messages").replaceChildren(...paragraphs);
  }
  drawWires();
  $("rows").querySelector(".problem")?.scrollIntoView({ block: "nearest" });
});

function drawWires() {
  const lanes = lanesOf(rows);
  const { selected } = told.get("state");
  $("graph").style.setProperty("--gutter", `${2 * MARGIN + LANE * Math.max(...lanes.values(), 1)}px`);
  const placeOf = (name) => ({
    x: MARGIN + LANE * lanes.get(name),
    y: elements.get(name).offsetTop + HALF_ROW,
  });
  // From the last row up, so that where wires share a lane, the nearest one takes the click.
  const wires = rows.toReversed().flatMap(({ name, wires }) =>
    Object.entries(wires)
      .filter(([, source]) => lanes.has(ownerOf(source)))
      .map(([port, source]) => {
        const d = wireBetween(placeOf(ownerOf(source)), placeOf(name));
        const isNear = selected !== null && [name, ownerOf(source)].includes(selected);
        const hint = svg("title", {}, `${source} → ${name ?? "Result"} (${port}). Click to insert a node.`);
        const attributes = { class: isNear ? "wire near" : "wire", "data-to": `${name ?? ""}.${port}` };
        const wire = svg("g", attributes, svg("path", { d }), svg("path", { d, class: "reach" }, hint));
        wire.onclick = () => insertOnWire(name, port);
        return wire;
      }),
  );
  const dots = rows.map(({ name }) => {
    const { x, y } = placeOf(name);
    const attributes = { cx: x, cy: y, r: 4.5, class: name === selected ? "near" : "", "data-from": name ?? "" };
    const dot = svg("circle", attributes);
    if (name === null) return dot;
    dot.append(svg("title", {}, `Drag onto a node to wire ${name} into it.`));
    dot.onpointerdown = (press) => pullWire(press, name, { x, y });
    return dot;
  });
  $("wires").replaceChildren(...wires, ...dots);
}

function pullWire(press, from, start) {
  const pulled = $("wires").appendChild(svg("path", { class: "pulled" }));
  const move = ({ clientX, clientY }) => {
    const { left, top } = $("graph").getBoundingClientRect();
    pulled.setAttribute("d", `M${start.x},${start.y} L${clientX - left},${clientY - top}`);
  };
  drag(press, move, ({ clientX, clientY }) => {
    pulled.remove();
    const row = document.elementsFromPoint(clientX, clientY).find((each) => each.matches(".row"));
    if (row?.dataset.node === from) request("select", { node: from });
    else if (row) wireInto(row.dataset.node || null, from);
  });
}
