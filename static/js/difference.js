import { go, headers, onRedraw } from "./address.js";
import { startGraph } from "./graph.js";

startGraph(async ({ key }) => {
  await go({ node: key });
  // Beside the graph, the outcomes may have pushed it out of sight.
  const [sidebar, effect] = ["sidebar", "effect"].map((id) => document.getElementById(id));
  if (sidebar.scrollHeight > sidebar.clientHeight) effect?.scrollIntoView({ block: "nearest" });
});

// The page comes with its quick numbers. Once any is pending, redraws wait for the rare ones too.
onRedraw(() => {
  if (headers["Beliefvine-Wait"] || !document.querySelector("[data-pending]")) return;
  headers["Beliefvine-Wait"] = "true";
  go();
});
