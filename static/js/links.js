// The server shows a new link once. Its page keeps it in this tab, for as long as the link works.

import { recall, remember } from "./storage.js";

const name = `links ${location.pathname}`;
const linksIn = (scope) => [...(scope?.querySelectorAll("[data-link]") ?? [])].map(({ value }) => value);
const section = () => document.getElementById("links");
let latest = null;

async function showLinks() {
  const shown = linksIn(document);
  const all = [...new Set([...recall(name, []), ...shown])];
  if (all.length) remember(name, all);
  if (all.length === shown.length) return;
  const listed = all.filter((link) => !shown.includes(link) || linksIn(section()).includes(link));
  const request = (latest = fetch("/links", { method: "POST", body: new URLSearchParams({ links: listed.join("\n") }) }));
  const html = await request.then((response) => (response.ok ? response.text() : null)).catch(() => null);
  if (html === null || request !== latest) return;
  section()?.remove();
  document.querySelector("main > .box")?.insertAdjacentHTML("beforebegin", html);
  remember(name, all.filter((link) => linksIn(document).includes(link)));
}

document.addEventListener("htmx:after:settle", ({ target }) => target.matches?.("main") && showLinks());
showLinks();

document.addEventListener("click", async ({ target }) => {
  if (target.id === "forget-links") {
    section().remove();
    remember(name, linksIn(document));
  }
  if (!target.dataset?.copy) return;
  const field = document.querySelector(target.dataset.copy);
  field.select();
  // Without HTTPS there is no `clipboard`.
  const isCopied = navigator.clipboard ? await navigator.clipboard.writeText(field.value).then(() => true, () => false) : document.execCommand("copy");
  if (isCopied) target.textContent = "Copied";
});
