// What every page shares. A request that fails replaces nothing, so what was typed stays.

import { offered, withChosen } from "./choices.js";
import { OFFLINE, clearProblems, readProblem, showProblem } from "./messages.js";

// Someone who may only read sees a form's values, and cannot type in it.
for (const field of document.querySelectorAll(".reading form[data-edits] :is(input, select, textarea)")) field.disabled = true;

/** Draw and Explore redraw in place, and say so by cancelling this event. */
function refresh(source) {
  if (source.dispatchEvent(new Event("beliefvine:changed", { bubbles: true, cancelable: true }))) location.reload();
}

/** Sends a request again, by the same button and without a second confirmation. */
function repeat({ sourceElement: source, request }, chosen) {
  const prepare = ({ detail: { ctx } }) => {
    Object.assign(ctx, { chosen, confirm: null });
    const url = new URL(ctx.request.action, location);
    withChosen(url.pathname.startsWith("/api/") ? url.searchParams : ctx.request.body, chosen);
    ctx.request.action = url.pathname + url.search;
  };
  source.addEventListener("htmx:config:request", prepare);
  source.matches("form") ? source.requestSubmit(request.submitter) : source.click();
  source.removeEventListener("htmx:config:request", prepare);
}

function report(ctx, problem) {
  const source = ctx.sourceElement;
  if (source.matches("[data-quiet]")) return; // a poll, which will try again
  if (problem.status === 0 && source.matches("[hx-trigger]")) return; // a preview
  const form = source.closest("form");
  if (form === source && !problem.choices && [413, 422].includes(problem.status) && form.querySelector("#preview .warning")) {
    return form.querySelector("#preview").scrollIntoView({ block: "center" }); // it says why
  }
  const choices = offered(problem, form, ctx.chosen, (chosen) => repeat(ctx, chosen));
  const reload = (problem.changed || problem.revision) && [["Show it", () => location.reload()]];
  const retry = source.matches("form, button") && (problem.status === 0 || problem.status >= 500) && [["Try again", () => repeat(ctx, ctx.chosen)]];
  showProblem(problem, form, choices || reload || retry || [])?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.matches("form, form button")) clearProblems(ctx.sourceElement.closest("form"));
});

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  const { then } = ctx.sourceElement.dataset;
  if (ctx.response.status >= 400) report(ctx, readProblem(ctx.response.status, ctx.text));
  else if (then !== undefined) then ? location.assign(then) : refresh(ctx.sourceElement);
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => ctx && report(ctx, OFFLINE));

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset?.copy) return;
  const field = document.querySelector(target.dataset.copy);
  field.select();
  // Without HTTPS there is no clipboard, and the selection is the next best thing.
  await navigator.clipboard?.writeText(field.value).then(() => (target.textContent = "Copied"));
});
