// What the editor is doing, what went wrong, and whether it is still there.

import { connect, lastRequest, on, request, told } from "./connection.js";
import { $, duration, el, say, whenChanged, write } from "./dom.js";

const COMPILING = "Compiling kernels, once only. It takes some seconds.";

on("state", (state) => {
  document.title = `${state.isSaved ? "" : "• "}${state.title} · flowseg`;
  write($("title"), state.title);
  $("unsaved").hidden = state.isSaved;
  $("undo").disabled = !state.canUndo;
  $("redo").disabled = !state.canRedo;
});

on("activity asked run", () => {
  const { isIdle, request: heard, running = null, isCompiling } = told.get("activity") ?? {};
  $("app").setAttribute("aria-busy", !(isIdle && heard === lastRequest));
  const busy = isCompiling ? COMPILING : running !== null && `Running ${running || "the pipeline"}…`;
  $("status").classList.toggle("busy", Boolean(busy));
  write($("status"), busy || accountOf(told.get("run")));
});

function accountOf(run) {
  const records = Object.values(run?.nodes ?? {});
  if (!records.length || records.some(({ status }) => status === "failed")) return "";
  const computed = records.filter(({ status }) => status === "computed");
  const seconds = computed.reduce((sum, record) => sum + record.cost, 0);
  if (!computed.length) return "All from the cache";
  return `Ran ${computed.length} of ${records.length} nodes in ${duration(seconds)}`;
}

/** The name of the first node that failed in the last run, if any did. */
export function failedNode() {
  const nodes = told.get("run")?.nodes ?? {};
  return Object.keys(nodes).find((name) => nodes[name].status === "failed");
}

on("state run picture layer activity", () => {
  const [state, run] = [told.get("state"), told.get("run")];
  const hasPicture = told.get("layer present")?.kind !== "none";
  const failed = failedNode();
  const stale = hasPicture ? " This is the last good picture." : "";
  const unreadable = told.get("picture")?.error || run?.error;
  if (unreadable) showBanner(unreadable, true, false);
  else if (state?.problems.length) showBanner(`The pipeline has a mistake.${stale}`, true, state.canUndo);
  else if (failed) showBanner(`“${failed}” cannot run.${stale}`, true, state?.canUndo);
  else if (hasPicture) showBanner("");
  else showBanner(told.get("activity")?.isCompiling ? COMPILING : run?.lesson.trouble, false, false);
});

const showBanner = whenChanged((text, isWrong, canUndo) => {
  say($("banner"), text);
  $("banner").classList.toggle("wrong", Boolean(isWrong));
  if (canUndo) $("banner").append(el("button", { onclick: () => request("undo") }, "Undo"));
});

let fading;
on("failure", ({ text }) => {
  say($("toast"), text);
  clearTimeout(fading);
  fading = setTimeout(() => say($("toast"), ""), 4000 + 40 * text.length);
});

let retrying;
on("connected", () => $("gone").close());
on("closed", ({ isReplaced }) => {
  $("gone-title").textContent = isReplaced ? "Open in another tab" : "The editor has stopped";
  $("gone").querySelector("p").textContent = isReplaced
    ? "Your work is there, as it was here."
    : "Run flowseg edit again to go on. A pipeline that was not saved is printed in its terminal.";
  $("reconnect").textContent = isReplaced ? "Use this tab" : "Try again";
  if (!$("gone").open) $("gone").showModal();
  $("reconnect").disabled = false;
  if (!isReplaced) retrying = setTimeout(reconnect, 3000);
});

function reconnect() {
  clearTimeout(retrying);
  $("reconnect").disabled = true;
  connect();
}

$("reconnect").onclick = reconnect;
