// Swagger UI, inside this page's own landmarks.

const layout = ({ React: { createElement: element } }) => ({
  components: {
    Layout({ getComponent, specSelectors }) {
      if (!specSelectors.specJson().size) return null;
      const part = (name, isContainer = true) => element(getComponent(name, isContainer));
      const calls = element("div", { className: "split" }, element("h2", null, "Calls"), part("AuthorizeBtnContainer"));
      return element("div", { className: "swagger-ui" }, part("SvgAssets", false), part("InfoContainer"), calls, part("operations"));
    },
  },
});

const root = document.getElementById("reference");
// Its regular expressions look behind, which Safari can from 16.4.
root.append("This browser cannot show the reference. ", Object.assign(document.createElement("a"), { href: "/openapi.json", text: "Read it as OpenAPI" }));
window.SwaggerUIBundle?.({
  url: "/openapi.json",
  domNode: root,
  plugins: [layout],
  layout: "Layout",
  docExpansion: "none",
  syntaxHighlight: false,
  defaultModelExpandDepth: 2,
});

// It leaves these without a fitting name, or out of the keyboard's reach.
new MutationObserver(() => {
  for (const each of root.querySelectorAll(".examples-select-element")) each.ariaLabel = "Example";
  for (const each of root.querySelectorAll("textarea")) each.ariaLabel ??= "Request body";
  for (const each of root.querySelectorAll("[data-param-name] select")) each.ariaLabel = each.closest("[data-param-name]").dataset.paramName;
  for (const each of root.querySelectorAll(".close-modal")) each.ariaLabel = "Close";
  for (const each of root.querySelectorAll(".auth-btn-wrapper button")) each.ariaLabel = null;
  for (const each of root.querySelectorAll("pre")) each.tabIndex = 0;
}).observe(root, { childList: true, subtree: true });
