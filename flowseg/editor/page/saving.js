// The file as it would be saved, and the command that runs it on a folder.

import { announce, ask, newestOnly, told } from "./connection.js";
import { $, say } from "./dom.js";
import { failedNode } from "./status.js";

function show({ error, folder, text, others, command, isSaved }) {
  say($("save-error"), error);
  if (error) return;
  const beside = others.length ? `, with ${others.join(" and ")}` : "";
  $("destination").textContent = `${isSaved ? "Saved in" : "To go in"} ${folder}${beside}`;
  $("file-text").textContent = text;
  const runs = `${isSaved ? "This" : "Once it is saved, this"} runs it on a folder`;
  $("command-title").textContent = command ? runs : "There is no model yet to run on a folder";
  $("command").parentElement.hidden = !command;
  $("command").textContent = command;
  const failed = failedNode();
  say($("save-error"), failed && `“${failed}” fails on this picture, and would in a batch.`);
  $("save").textContent = isSaved ? "Saved" : "Save";
  $("copy").textContent = "Copy";
}

export async function openSaving(error) {
  const preview = await ask("preview");
  if (preview.error) return announce("failure", { text: preview.error });
  $("file-name").value = preview.name;
  show(preview);
  if (error) say($("save-error"), error);
  $("saving").showModal();
}

/** At once if there is a file already. */
export async function save() {
  const { hasFile, title } = told.get("state");
  const { error } = hasFile ? await ask("save", { name: title }) : {};
  if (error || !hasFile) openSaving(error);
}

$("show-saving").onclick = () => openSaving();
$("file-name").oninput = newestOnly(async () => show(await ask("preview", { name: $("file-name").value })));
$("save-form").onsubmit = async (event) => {
  event.preventDefault();
  const saved = await ask("save", { name: $("file-name").value });
  if (!saved.error) $("file-name").value = saved.name;
  show(saved);
};
$("copy").onclick = async () => {
  await navigator.clipboard.writeText($("command").textContent);
  $("copy").textContent = "Copied";
};
