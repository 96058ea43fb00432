// The control for one setting, made from its declaration.

import { lastRequest, newestOnly, request } from "./connection.js";
import { el, iconButton } from "./dom.js";

const STEPS = 200;

const written = (value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value));

/** Gives the `element`, and `show(value, fallback)`, which updates it. */
export function control(node, setting, { withHelp }) {
  const key = setting.name;
  const set = (value, gesture) => request("set", { node, key, value, gesture });
  const type = (text) => request("type", { node, key, text });
  const entry = (ENTRIES[setting.kind] ?? textEntry)(setting, set, type);
  const slider = setting.useful && sliderOver(setting, newestOnly(set));
  let usual;
  const reset = iconButton("reset", `Reset ${key}`, () => set(usual));
  entry.element.id = `setting-${node}.${key}`;
  const label = el("label", { htmlFor: entry.element.id }, key);
  const help = withHelp && setting.help && el("p", {}, setting.help);
  const properties = { className: "setting", title: withHelp ? "" : setting.help, "data-setting": `${node}.${key}` };
  const element = el("div", properties, label, reset, entry.element, slider?.element, help);

  function show(value, fallback) {
    usual = fallback;
    reset.title = `Reset to ${written(fallback) || "none"}`;
    element.classList.toggle("changed", fallback !== undefined && written(value) !== written(fallback));
    element.classList.toggle("unset", value == null);
    entry.show(value);
    slider?.show(value);
  }
  return { element, show };
}

const ENTRIES = {
  switch(_, set) {
    const element = el("input", { type: "checkbox", onchange: () => set(element.checked) });
    return { element, show: (value) => (element.checked = value === true) };
  },
  choice(setting, set) {
    const choices = [...setting.choices, ...(setting.isNullable ? [null] : [])];
    const options = choices.map((choice) => el("option", {}, written(choice) || "none"));
    const element = el("select", { onchange: () => set(choices[element.selectedIndex]) }, options);
    return { element, show: (value) => (element.selectedIndex = choices.indexOf(value)) };
  },
};

function textEntry({ kind, isNullable }, set, type) {
  const element = el("input", { type: "text", spellcheck: false, placeholder: isNullable ? "none" : "" });
  if (kind === "number") element.inputMode = "decimal";
  let isTyping = false;
  let present;
  element.oninput = () => (isTyping = true);
  element.onblur = () => (isTyping = false);
  element.onchange = async () => {
    isTyping = false;
    if (!(await send(element.value.trim()))) show(present);
  };

  function send(text) {
    if (!text && isNullable) return set(null);
    if (kind === "text") return set(element.value);
    return type(kind === "list" && !text.startsWith("[") ? `[${text}]` : text);
  }

  function show(value) {
    present = value;
    if (!isTyping) element.value = written(value);
  }
  return { element, show };
}

function sliderOver({ name, useful: { low, high, log }, isWhole }, set) {
  const fine = 10 ** Math.floor(Math.log10((high - low) / 50));
  const step = isWhole ? 1 : fine;
  const isLog = log && !(isWhole && high - low <= STEPS / 4);
  const ends = { min: Math.ceil(low / step - 1e-9), max: Math.floor(high / step + 1e-9) };
  const range = isLog ? { min: 0, max: STEPS } : ends;
  const element = el("input", { type: "range", ...range, "aria-label": name });
  const placeOf = (value) => (isLog ? (STEPS * Math.log(value / low)) / Math.log(high / low) : value / step);

  function valueAt(place) {
    if (!isLog) return Number((place * step).toPrecision(12));
    const value = low * (high / low) ** (place / STEPS);
    const rounded = isWhole ? Math.round(value) : Number(value.toPrecision(3));
    return Math.min(Math.max(rounded, low), high);
  }

  let gesture = null;
  let own = new Set();
  element.oninput = () => {
    const value = valueAt(element.valueAsNumber);
    gesture ??= lastRequest;
    own.add(value);
    set(value, gesture);
  };
  // A drag that ends where it began gives no change event.
  element.onchange = element.onpointerup = element.onpointercancel = element.onblur = () => (gesture = null);

  function show(value) {
    element.setAttribute("aria-valuetext", written(value) || "none");
    // The echo of an earlier move must not pull the thumb back.
    const isEcho = own.has(value);
    if (!isEcho || value === valueAt(element.valueAsNumber)) own = new Set();
    if (!isEcho && gesture === null && value !== valueAt(element.valueAsNumber)) {
      element.value = typeof value === "number" ? placeOf(Math.max(value, low)) : range.min;
    }
  }
  return { element, show };
}
