// What every screen shares.

export const $ = (id) => document.getElementById(id);

export function show(screen) {
  for (const section of document.querySelectorAll("main > section")) section.hidden = section.id !== screen;
  $("to-overview").hidden = !["task", "report"].includes(screen);
  $("where").textContent = "";
}

export function complain(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

let busy = false;

/** Run one action at a time, so that a double tap does nothing twice, and show why one failed. */
export function on(id, action, type = "click") {
  $(id).addEventListener(type, async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    complain("");
    try {
      await action(event);
    } catch (error) {
      complain(error.message);
    } finally {
      busy = false;
    }
  });
}
