// Explore: turns clicks, drags and typing into evidence in the address. The server does the rest.

import { go, onRedraw, parameters, settle } from "./address.js";
import { startGraph } from "./graph.js";
import { onFilled, startFollowing } from "./pending.js";

const PARTS = ["is", "sd", "from", "to", "set"];

// Where the address names no source the server picks one, which must then stay.
if (!parameters().has("source")) history.replaceState(null, "", `?${new URLSearchParams([["source", document.querySelector("#source [selected]").value], ...parameters()])}`);

// A phone cannot show a whole graph legibly.
if (!parameters().has("view") && matchMedia("(max-width: 600px)").matches) go({ view: "cards" });

function give(node, given = {}, more = {}) {
  go({ ...Object.fromEntries(PARTS.map((part) => [`${node}.${part}`, given[part] ?? ""])), ...more });
}

/** The one value or state that a node has, be it observed or set. */
const valueOf = (node) => parameters().get(`${node}.is`) ?? parameters().get(`${node}.set`);
const isSet = (node) => parameters().has(`${node}.set`);

/** A node that is set stays so when it gets another value. */
function observe(node, given = {}, more = {}) {
  give(node, isSet(node) && given.is && !given.sd ? { set: given.is } : given, more);
}

/** How far along a chart a pointer is. Past its ends, this is below 0 or above 1. */
function shareAt(chart, event) {
  const { left, width } = chart.getBoundingClientRect();
  return ((event.changedTouches?.[0] ?? event).clientX - left) / width;
}

/** The value there, with as many digits as a pointer can mean. */
function valueAt({ dataset }, share) {
  const [low, high] = [Number(dataset.low), Number(dataset.high)];
  const inside = Math.min(Math.max(share, 0.012), 0.988);
  if (dataset.log) return Number((low * (high / low) ** inside).toPrecision(high > 3 * low ? 2 : 4));
  const step = 10 ** Math.floor(Math.log10((high - low) / 45));
  return Number((Math.round((low + inside * (high - low)) / step) * step).toPrecision(12));
}

function showReading(chart, from, to = from) {
  d3.selectAll(".pointing").remove();
  if (!chart) return;
  const [start, end] = [from, to].map((share) => Math.min(Math.max(share, 0), 1)).sort((a, b) => a - b);
  const text = [...new Set([start, end].map((share) => valueAt(chart, share)))].join(" to ");
  const group = d3.select(chart).append("g").attr("class", "pointing").attr("pointer-events", "none");
  const floor = chart.height.baseVal.value - 18;
  group.append("rect").attr("class", "band").attr("x", `${100 * start}%`).attr("width", `${100 * (end - start)}%`).attr("height", floor);
  group.append("line").attr("class", "mark").attr("x1", `${100 * end}%`).attr("x2", `${100 * end}%`).attr("y2", floor);
  group.append("text").attr("class", "reading").attr("x", `${50 * (start + end)}%`).attr("y", 10).attr("text-anchor", "middle").text(text);
}

let isDragging = false;
const drag = d3.drag().on("start", function (start) {
  const { node } = this.closest("[data-node]").dataset;
  const first = shareAt(this, start.sourceEvent);
  isDragging = true;
  start.on("drag", ({ sourceEvent }) => showReading(this, first, shareAt(this, sourceEvent)));
  start.on("end", ({ sourceEvent }) => {
    isDragging = false;
    const [low, high] = [first, shareAt(this, sourceEvent)].sort((a, b) => a - b);
    const [from, to] = [valueAt(this, low), valueAt(this, high)];
    // Dragging off an end leaves the interval open on that side.
    const interval = { from: low > 0 ? from : "", to: high < 1 ? to : "" };
    // No sample meets one exact value of a formula, so a click on it means "above".
    const point = { [this.closest(".computed") && !isSet(node) ? "from" : "is"]: valueAt(this, first) };
    observe(node, high - low < 0.025 || from === to ? point : interval, { node });
  });
});

startGraph(({ id }) => go({ node: id }));
for (const when of [onRedraw, onFilled]) when(() => d3.selectAll("[data-node] .chart[data-low]").call(drag));
startFollowing();

document.addEventListener("pointermove", (event) => {
  const chart = event.target.closest?.("[data-node] .chart[data-low]");
  if (!isDragging) showReading(chart, chart && shareAt(chart, event));
});

document.addEventListener("click", ({ target }) => {
  const { observe: state, number } = target.closest("[data-observe]")?.dataset ?? {};
  if (state) {
    const { node } = target.closest("[data-node]").dataset;
    return observe(node, [state, number].includes(valueOf(node)) ? {} : { is: state }, { node });
  }
  const picked = target.closest("[data-take] :is(button, [data-option])");
  if (picked) {
    const [choice, option] = [picked.closest("[data-take]").dataset.take, picked.dataset.option ?? picked.value];
    return give(choice, option === valueOf(choice) ? {} : { is: option });
  }
  if (target.dataset.as) {
    // From the address, which already has what was typed a moment ago.
    const { node } = target.closest("[data-node]").dataset;
    return valueOf(node) && give(node, { [target.dataset.as]: valueOf(node) });
  }
  const node = target.dataset.forget;
  if (node) observe(node);
  else if (node === "") go(Object.fromEntries([...parameters().keys()].filter((name) => PARTS.includes(name.split(".")[1])).map((name) => [name, ""])));
});

document.addEventListener("submit", (event) => event.target.id === "observe" && event.preventDefault());
document.addEventListener("change", ({ target }) => {
  const { form } = target;
  if (target.dataset.take) {
    settle(target, target.value);
    give(target.dataset.take, { is: target.value });
  }
  if (form?.id !== "observe") return;
  const { node } = form.dataset;
  const fields = PARTS.map((part) => form.elements[part]).filter(Boolean);
  // A value with any error, an interval and a formula's setting each replace the others.
  const kind = [["is", "sd"], ["from", "to"], ["set"]].find((names) => names.includes(target.name));
  const given = Object.fromEntries(fields.filter(({ name }) => kind.includes(name)).map(({ name, value }) => [name, value.trim()]));
  // Half a measurement waits for its other half, and one that loses a half that it needs is dropped.
  const isHalf = given.is ? !given.sd && form.elements.sd?.required : given.sd;
  if (isHalf && given[target.name]) return;
  for (const field of fields) settle(field, field.value);
  observe(node, isHalf ? {} : given);
});

// A batch's predictions stay only while the page shows the file, target, source and numbers behind them.
const dropPredictions = (...instead) => document.getElementById("predictions").replaceChildren(...instead);
const predicted = () => document.querySelector("#predictions > [data-digest]");
const batchForm = () => document.getElementById("batch-form");
let timesChanged = 0;
document.addEventListener("change", ({ target }) => {
  if (!target.form || target.form !== batchForm()) return;
  timesChanged += 1;
  dropPredictions();
});
document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (ctx.target?.id !== "predictions") return;
  ctx.timesChanged = timesChanged;
  dropPredictions();
});
document.addEventListener("htmx:before:swap", (event) => {
  const { target, timesChanged: then } = event.detail.ctx;
  if (target?.id === "predictions" && then !== timesChanged) event.preventDefault();
});
onRedraw(() => {
  const [then, now] = [predicted()?.dataset, batchForm()?.dataset];
  if (then?.source === now?.source && then?.digest !== now?.digest) dropPredictions("The model has changed since. Press Predict again.");
});
