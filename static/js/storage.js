// What a tab remembers across pages and reloads. It ends with the tab, or with its user's sign-in.

export const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;

export function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(name); // there is no room, and an older value would mislead
  }
}

/** Forgets everything, in every tab. */
export function signOut() {
  localStorage.setItem("signed-out", Date.now());
  checkOwner();
}

function checkOwner() {
  const before = recall("owner", {});
  const owner = { user: document.body.dataset.user ?? before.user, since: localStorage.getItem("signed-out") };
  if (owner.since !== before.since || (before.user && owner.user !== before.user)) sessionStorage.clear();
  remember("owner", owner);
}

checkOwner();
addEventListener("storage", checkOwner);
