// Decide comes with its question, and the answers follow it part by part.

import { onFilled, startFollowing } from "./pending.js";

// A link may lead to a part that is still to come. It stays in view until the reader takes over.
let anchor = location.hash.slice(1);
for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, () => (anchor = ""), { once: true, passive: true });
onFilled(() => anchor && document.getElementById(anchor)?.scrollIntoView());

startFollowing();
