// A private link holds its token in the fragment. This hands it to the server in a request body,
// and takes it out of the address bar and the history.

addEventListener("load", () => {
  const form = document.getElementById("open-link");
  form.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  htmx.process(form); // htmx may not have got to it yet
  form.requestSubmit();
});
addEventListener("hashchange", () => location.reload());
