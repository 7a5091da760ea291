// What a tab remembers across pages and reloads. It ends with the tab, or with its user's sign-in.

const unstored = new Map(); // what found no room, and so ends with the page

/** A browser's storage may be full, or blocked altogether. */
export function attempt(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

export const recall = (name, otherwise) => JSON.parse(unstored.get(name) ?? attempt(() => sessionStorage.getItem(name))) ?? otherwise;

export function remember(name, value) {
  unstored.set(name, JSON.stringify(value));
  attempt(() => {
    sessionStorage.removeItem(name); // if there is no room, an older value would mislead
    sessionStorage.setItem(name, unstored.get(name));
    unstored.delete(name);
  });
}

function forget() {
  unstored.clear();
  attempt(() => sessionStorage.clear());
}

/** Forgets everything, in every tab. */
export function signOut() {
  attempt(() => localStorage.setItem("signed-out", Date.now()));
  forget();
  checkOwner();
}

function checkOwner() {
  const before = recall("owner", {});
  const owner = { user: document.body.dataset.user ?? before.user, since: attempt(() => localStorage.getItem("signed-out")) };
  if (owner.since !== before.since || (before.user && owner.user !== before.user)) forget();
  remember("owner", owner);
}

checkOwner();
addEventListener("storage", checkOwner);
