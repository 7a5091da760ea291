import { go } from "./address.js";
import { startGraph } from "./graph.js";

startGraph(({ dataset }) => go({ node: dataset.key }));
