// Shows a problem beside the field that caused it, or else at the foot of the window.

export const OFFLINE = { detail: "The server could not be reached, so this was not saved.", status: 0 };

export function readProblem(status, text) {
  try {
    return JSON.parse(text);
  } catch {
    return { detail: `The server answered with error ${status}.`, status };
  }
}

export function clearProblems(scope = document) {
  for (const message of scope.querySelectorAll("[data-problem]")) message.remove();
  for (const field of scope.querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
}

// A question is about what was sent, so further typing withdraws it.
document.addEventListener("input", ({ target }) => target.form?.querySelector("[data-problem] .choices") && clearProblems(target.form));

/** Each of `actions` is a [label, function], such as a way to try again. Returns a message in a form. */
export function showProblem(problem, form, actions = []) {
  const message = Object.assign(document.createElement("p"), { className: "error", role: "alert" });
  message.dataset.problem = "";
  message.textContent = problem.detail.replace(new RegExp(`^In ${problem.field}: (.)`), (_, first) => first.toUpperCase());
  if (problem.status === 401 && !location.pathname.startsWith("/interview/")) {
    message.textContent = "Your sign-in has ended. ";
    message.append(Object.assign(document.createElement("a"), { href: "/sign-in", target: "_blank", text: "Sign in again in a new tab" }));
  }
  const holder = problem.choices ? message.appendChild(Object.assign(document.createElement("span"), { className: "buttons choices" })) : message;
  for (const [label, act] of actions) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: problem.choices ? "" : "link", textContent: label });
    button.onclick = () => (message.remove(), act());
    holder.append(button);
  }
  if (!form?.isConnected) return toast(message, actions.length || problem.status === 401 ? 60 : 9);

  clearProblems(form);
  const field = form.elements.namedItem(problem.field ?? "");
  const buttons = form.querySelector(":scope > .buttons");
  if (field?.closest?.(".field")) {
    field.ariaInvalid = "true";
    // A message in a folded section would not be seen.
    for (const details of document.querySelectorAll("details")) details.open ||= details.contains(field);
    const place = field.closest(".columns") ?? field.closest(".field");
    place.matches(".columns") ? place.after(message) : place.append(message);
  } else {
    buttons ? buttons.before(message) : form.append(message);
  }
  return message;
}

let fading;
function toast(message, seconds) {
  document.getElementById("toast").replaceChildren(message);
  clearTimeout(fading);
  fading = setTimeout(() => message.remove(), seconds * 1000);
}
