// A private link holds its token in the fragment. This hands it to the server in a request body,
// and takes it out of the address. Until the link has served, a reload finds it in the history's state.

import { submit } from "./forms.js";

const token = location.hash.slice(1) || (history.state?.token ?? "");
history.replaceState({ token }, "", location.pathname);

addEventListener("load", () => {
  const form = document.getElementById("open-link");
  form.token.value = token;
  htmx.process(form); // htmx may not have got to it yet
  submit(form);
});
document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => ctx.hx.redirect && history.replaceState(null, ""));
addEventListener("hashchange", () => location.reload());
