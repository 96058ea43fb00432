// Text always goes in as text, so a name from a file can never become markup.

export const $ = (id) => document.getElementById(id);

/** An element. Keys with a dash, and `role`, are attributes. The rest are properties. */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "role") element.setAttribute(key, value);
    else element[key] = value;
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

export function iconButton(icon, label, onclick) {
  const picture = svg("svg", {}, svg("use", { href: `icons.svg#${icon}` }));
  return el("button", { className: "icon", title: label, "aria-label": label, onclick }, picture);
}

export function swatch(colour) {
  const element = el("span", { className: "swatch" });
  element.style.background = colour;
  return element;
}

/** Writing the same text again would cost a layout and a repaint. */
export function write(element, text) {
  if (element.textContent !== (text || "")) element.textContent = text || "";
}

/** Set an element's text, and hide it if there is none. */
export function say(element, text) {
  write(element, text);
  element.hidden = !text;
}

/** Calls `build` only when `facts` differ from the last ones, so that focus and drags survive. */
export function whenChanged(build) {
  let last;
  return (...facts) => {
    const key = JSON.stringify(facts);
    if (key !== last) build(...facts);
    last = key;
  };
}

/** Follow a pointer from its press until it is let go. */
export function drag(press, move, end = () => {}) {
  const over = new AbortController();
  const finish = (event) => {
    over.abort();
    end(event);
  };
  addEventListener("pointermove", move, over);
  addEventListener("pointerup", finish, over);
  addEventListener("pointercancel", finish, over);
  press.preventDefault();
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function duration(seconds) {
  if (seconds >= 1) return `${seconds.toFixed(1)} s`;
  return `${(1000 * seconds).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

export function number(value) {
  if (typeof value !== "number") return String(value ?? "");
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
}
