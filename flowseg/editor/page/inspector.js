// The selected node's wires and settings. With the result selected, every node's settings.

import { on, request } from "./connection.js";
import { control } from "./controls.js";
import { $, el, iconButton, whenChanged } from "./dom.js";
import * as edits from "./edits.js";

let controls = [];

on("state", (state) => {
  const nodes = state.nodes.map(({ name, use, wires, isSkipped }) => ({ name, use, wires, isSkipped }));
  build(state.selected, nodes, state.outputs);
  for (const { node, key, show } of controls) {
    const { settings, defaults } = edits.nodeNamed(node);
    show(settings[key], defaults[key]);
  }
});

let lastSelected;
const build = whenChanged((selected, nodes, outputs) => {
  const node = nodes.find(({ name }) => name === selected);
  const focusable = () => [...$("inspector").querySelectorAll("button, input, select, summary")];
  const focused = focusable().indexOf(document.activeElement);
  controls = [];
  const parts = node ? ofNode(node, outputs) : selected === null ? ofResult(nodes, outputs) : ofInput(selected);
  $("inspector").replaceChildren(...parts.filter(Boolean));
  if (selected === lastSelected) focusable()[focused]?.focus();
  else $("inspector").scrollTop = 0;
  lastSelected = selected;
});

function ofNode(node, outputs) {
  const { name, use, wires, isSkipped } = node;
  const { summary, more, ports, signature } = edits.declarationOf(node);
  const action = (text, title, onclick) => el("button", { title, onclick }, text);
  const canBeResult = /-> (Labels|Objects)$/.test(signature) && outputs.labels !== name;
  return [
    el("h2", {}, name, use !== name && el("span", { className: "quiet" }, ` ${use}`)),
    more ? el("details", {}, el("summary", {}, summary), el("p", {}, unwrapped(more))) : el("p", { className: "quiet" }, summary),
    el(
      "div",
      { className: "buttons" },
      action("Swap…", "Use another node here (W)", () => edits.swap(name)),
      action(isSkipped ? "Restore" : "Skip", "Pass its input on, or stop doing so (S)", () => edits.skip(name)),
      action("Remove", "Take it out of the pipeline (Delete)", () => edits.remove(name)),
    ),
    canBeResult && el("div", {}, action("Make this the result", "", () => edits.wire(null, "labels", name))),
    group(settingsOf(node, { withHelp: true })),
    group(ports.map((port) => portRow(name, port.name, wires[port.name], port.type)), "Takes"),
  ];
}

const unwrapped = (text) => text.replace(/(?<!\n)\n(?!\n)/g, " ");

function ofResult(nodes, outputs) {
  const running = nodes.filter((node) => !node.isSkipped);
  const heading = (name) => el("h3", { onclick: () => request("select", { node: name }) }, name);
  return [
    el("h2", {}, "All settings"),
    el("p", { className: "quiet" }, "Select a node to see what it gives, or to swap it."),
    ...running.map((node) => group(settingsOf(node, { withHelp: false }), heading(node.name))),
    group(Object.entries(outputs).map(([name, source]) => portRow(null, name, source, "")), "Outputs"),
  ];
}

const ofInput = (name) => [el("h2", {}, name), el("p", { className: "quiet" }, "An input of the pipeline.")];

function group(rows, heading) {
  const title = typeof heading === "string" ? el("h3", {}, heading) : heading;
  return rows.length && el("div", { className: "group" }, title, rows);
}

function settingsOf(node, options) {
  return edits.declarationOf(node).settings.map((setting) => {
    const { element, show } = control(node.name, setting, options);
    controls.push({ node: node.name, key: setting.name, show });
    return element;
  });
}

function portRow(node, port, source, type) {
  const insert = iconButton("plus", `Insert a node before ${port}`, () => edits.insertOnWire(node, port));
  insert.disabled = !source;
  const properties = { className: source ? "" : "quiet", title: "Rewire", onclick: () => edits.rewire(node, port) };
  const row = { className: "port line", "data-port": port };
  return el("div", row, el("span", { title: type }, port), el("button", properties, source ?? "nothing"), insert);
}
