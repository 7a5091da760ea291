// What every page shares. A request that fails replaces nothing, so what was typed stays.

import "./links.js";
import { offered, withChosen } from "./choices.js";
import { settle, unsavedFields, valueOf } from "./drafts.js";
import { NO_REPLY, announce, clearProblems, readProblem, showProblem, wentThrough } from "./messages.js";
import { once, watched } from "./sending.js";
import { recall, remember, signOut } from "./storage.js";
import { say } from "./words.js";

// Someone who may only read sees a form's values, and cannot type in it.
for (const field of document.querySelectorAll(".reading form[data-edits] :is(input, select, textarea)")) field.disabled = true;

// A page that the browser has kept for Back is out of date, and may still wait for a reply.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

if (recall("notice")) announce(recall("notice"));
remember("notice", null);

/** Safari before 16 has no `requestSubmit`. */
export function submit(form, submitter = form.appendChild(Object.assign(document.createElement("button"), { hidden: true }))) {
  submitter.click();
  if (submitter.hidden) submitter.remove();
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
  source.matches("form") ? submit(source, request.submitter?.isConnected ? request.submitter : undefined) : source.click();
  source.removeEventListener("htmx:config:request", prepare);
}

const valuesIn = (form) => JSON.stringify([...(form?.elements ?? [])].filter(({ name }) => name).map(valueOf));

function report(ctx, problem) {
  const source = ctx.sourceElement;
  if (ctx.isRedraw || source.matches("[data-quiet]")) return; // each tries again by itself
  if (problem.status === 0 && source.matches("[hx-trigger]")) return; // a preview
  const form = source.closest("form");
  if (form === source && !problem.choices && [413, 422].includes(problem.status) && form.querySelector("#preview .warning")) {
    return form.querySelector("#preview").scrollIntoView({ block: "center" }); // it says why
  }
  const stillChosen = () => (valuesIn(form) === ctx.values ? ctx.chosen : undefined); // further typing withdraws a choice
  const choices = offered(problem, form, stillChosen(), (chosen) => repeat(ctx, chosen));
  const reload = (problem.changed || problem.revision) && [[say("Show it"), () => location.reload()]];
  const retry = source.matches("form, button") && (problem.status === 0 || problem.status >= 500) && [[say("Try again"), () => repeat(ctx, stillChosen())]];
  showProblem(problem, form, choices || reload || retry || [])?.scrollIntoView({ block: "nearest" });
}

const busy = new WeakSet(); // forms and buttons, from a click until the page shows its outcome

document.addEventListener("htmx:config:request", (event) => busy.has(event.target) && event.preventDefault());

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  const source = ctx.sourceElement;
  if (!source.matches("[data-quiet]")) ctx.fetch = watched;
  if (source.matches("form, form button")) clearProblems(source.closest("form"));
  if (ctx.request.method === "GET" || source.matches("[hx-trigger]")) return;
  // A sign-in whose reply was lost has to be done again, and a password leaves no checksum behind.
  if (!source.querySelector("[type=password]")) ctx.fetch = (url, options) => once(url, options, ctx.typed.length > 0);
  busy.add((ctx.clicked = source));
  const forms = source.matches("form") ? [source, ...document.querySelectorAll(source.getAttribute("hx-include") ?? null)] : [];
  ctx.typed = forms.flatMap((form) => unsavedFields(form)).map((field) => [field, valueOf(field)]);
  ctx.values = valuesIn(source.closest("form"));
});

/** Shows the page again, or the one that `data-then` names. A live page redraws itself in place. */
async function moveOn(source, notice = null) {
  const { then } = source.dataset;
  const detail = {};
  if (!then) document.dispatchEvent(new CustomEvent("beliefvine:changed", { detail }));
  if (!detail.redrawn) {
    remember("notice", notice);
    return then ? location.assign(then) : location.reload();
  }
  if (notice) announce(notice);
  await detail.redrawn;
  if (source.matches("form") && !unsavedFields(source).length) source.reset(); // even if the redraw failed
  busy.delete(source);
}

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  const { sourceElement: source, response, target } = ctx;
  const problem = response.status >= 400 && readProblem(response.status, ctx.text);
  if (problem && !wentThrough(problem)) return report(ctx, problem);
  for (const [field, value] of ctx.typed ?? []) settle(field, value);
  if (source.id === "sign-out") signOut();
  if (target?.matches("main")) ctx.target = document.querySelector("main"); // another form's reply may have replaced it
  const mustMove = problem || "then" in source.dataset;
  if (mustMove || ctx.hx.redirect) ctx.clicked = null; // and so stays busy
  if (mustMove) moveOn(source, problem ? problem.detail : null);
});

// A part that keeps itself up to date, such as the projector's, says so once it cannot.
const SILENCE_MS = 5000;
let silence = null;
const showSilence = (text) => Object.assign(document.getElementById("outdated"), { hidden: !text, textContent: text });
document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.matches("[data-quiet]")) silence ??= setTimeout(() => showSilence(say("This page is not being updated. Check the connection, or reload it.")), SILENCE_MS);
});
document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (!ctx.sourceElement.matches("[data-quiet]") || ctx.response.status >= 400) return;
  clearTimeout(silence);
  silence = null;
  showSilence("");
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => ctx && report(ctx, NO_REPLY));
document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => busy.delete(ctx.clicked));
