// A list to search and choose from.

import { $, el } from "./dom.js";

/** `options` are {name, signature, summary}. `chosen` is called with one of them, or never. */
export function pick(title, options, chosen) {
  let shown = [];
  let place = 0;

  function choose(option) {
    $("picker").close();
    chosen(option);
  }

  function mark(newPlace) {
    place = newPlace;
    const rows = $("options").querySelectorAll("[role=option]");
    rows.forEach((row, index) => row.setAttribute("aria-selected", index === place));
    $("search").setAttribute("aria-activedescendant", `option-${place}`);
    return rows[place];
  }

  function filter() {
    const words = $("search").value.toLowerCase().split(/[\s_]+/);
    const has = (text) => words.every((word) => text.toLowerCase().includes(word));
    const rank = ({ name }) => (name === $("search").value ? 0 : has(name) ? 1 : 2);
    shown = options.filter((option) => has(`${option.name} ${option.signature} ${option.summary}`));
    shown.sort((one, other) => rank(one) - rank(other));
    const rows = shown.map((option, index) => {
      const events = { onclick: () => choose(option), onpointermove: () => mark(index) };
      const signature = el("small", {}, option.signature?.replace("->", "→"));
      const parts = [el("b", {}, option.name), signature, el("p", {}, option.summary)];
      return el("div", { id: `option-${index}`, role: "option", ...events }, parts);
    });
    $("options").replaceChildren(...(rows.length ? rows : [el("p", {}, "Nothing fits.")]));
    mark(0);
  }

  $("search").oninput = filter;
  $("search").onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!shown.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) mark((place + step + shown.length) % shown.length).scrollIntoView({ block: "nearest" });
    else choose(shown[place]);
  };
  $("picker-title").textContent = title;
  $("search").value = "";
  filter();
  $("picker").showModal();
}
