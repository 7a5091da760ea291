// Shows a problem beside the field that caused it, or else at the foot of the window.

import { isTranslated, say } from "./words.js";

export const NO_REPLY = { detail: say("The server did not reply, so this is probably not saved. Trying again is safe."), status: 0 };

export function readProblem(status, text) {
  try {
    return JSON.parse(text);
  } catch {
    return { detail: say("The server answered with error {status}.", { status }), status };
  }
}

/** Whether a request made its change in spite of its problem: at an earlier try, or before its reply failed. */
export const wentThrough = (problem) => Boolean(problem.is_repeat || problem.is_saved);

const standing = new Map(); // by form, how to show its problem again

export function clearProblems(scope = document) {
  for (const form of standing.keys()) if (scope.contains(form)) standing.delete(form);
  for (const message of scope.querySelectorAll("[data-problem]")) message.remove();
  for (const field of scope.querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
}

// A question is about what was sent, so further typing withdraws it.
document.addEventListener("input", ({ target }) => target.form?.querySelector("[data-problem] .choices") && clearProblems(target.form));

// What was refused stays in its field through redraws, and so must the reason.
document.addEventListener("htmx:after:settle", ({ target }) => {
  if (target.matches?.("main")) for (const [form, show] of [...standing]) form.isConnected ? show() : standing.delete(form);
});

// A browser's own complaint about a field would be in the browser's language.
document.addEventListener(
  "invalid",
  (event) => {
    const { target: field } = event;
    if (!isTranslated || !field.form) return;
    event.preventDefault();
    if (field !== field.form.querySelector(":is(input, select, textarea):invalid")) return;
    showProblem({ field: field.name, detail: say("Please check this field.") }, field.form);
    field.focus();
  },
  true,
);

/** Each of `actions` is a [label, function]. */
export function addButtons(parent, actions, className = "link") {
  for (const [textContent, onclick] of actions) {
    parent.append(Object.assign(document.createElement("button"), { type: "button", className, textContent, onclick }));
  }
}

/** `actions` are the problem's choices, or a way to try again. Returns a message in a form. */
export function showProblem(problem, form, actions = []) {
  const message = Object.assign(document.createElement("p"), { className: "error" });
  message.setAttribute("role", "alert");
  message.dataset.problem = "";
  message.textContent = problem.reason ?? problem.detail;
  if (problem.status === 401 && !location.pathname.startsWith("/interview/")) {
    message.textContent = "Your sign-in has ended. ";
    message.append(Object.assign(document.createElement("a"), { href: "/sign-in", target: "_blank", text: "Sign in again in a new tab" }));
  }
  const closing = actions.map(([label, act]) => [label, () => (clearProblems(message.closest("form, #toast")), act())]);
  if (problem.choices) addButtons(message.appendChild(Object.assign(document.createElement("span"), { className: "buttons choices" })), closing, "");
  else addButtons(message, closing);
  if (!form?.isConnected) return toast(message, actions.length || problem.status === 401 ? 60 : 9);

  clearProblems(form);
  standing.set(form, () => showProblem(problem, form, actions));
  const field = form.elements.namedItem(problem.field ?? "");
  const buttons = form.querySelector(":scope > .buttons");
  if (field?.closest?.(".field")) {
    field.ariaInvalid = "true";
    unfold(field);
    const place = field.closest(".columns") ?? field.closest(".field");
    place.matches(".columns") ? place.after(message) : place.append(message);
  } else {
    buttons ? buttons.before(message) : form.append(message);
  }
  return message;
}

/** Opens the folded sections around a field. */
export function unfold(field) {
  for (let details = field; (details = details.parentNode.closest("details")); ) details.open = true;
}

/** Tells of something that is no fault. */
export function announce(text, actions = []) {
  const message = Object.assign(document.createElement("p"), { textContent: text });
  addButtons(message, actions.map(([label, act]) => [label, () => (message.remove(), act())]));
  toast(message, 12);
}

let fading;
function toast(message, seconds) {
  document.getElementById("toast").replaceChildren(message);
  clearTimeout(fading);
  fading = setTimeout(() => message.remove(), seconds * 1000);
}
