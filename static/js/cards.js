// The cards of the room.

document.addEventListener("click", ({ target }) => target.id === "print" && print());
