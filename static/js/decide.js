// Decide comes with its question, and the answers follow it part by part.

import { startFollowing } from "./pending.js";

startFollowing();
