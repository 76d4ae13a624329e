// What every page needs before it is drawn: helpers for the other scripts, the reader's zone, and a guard against double clicks.
"use strict";

const byID = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// on listens on the document, so what is drawn afresh needs no setting up.
const on = (type, selector, handle) => document.addEventListener(type, (event) => {
  const target = event.target.closest?.(selector);
  if (target) handle(target, event);
});

{
  const { home, timed } = document.documentElement.dataset;
  const zone = `bot_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  const zoneIsSet = () => document.cookie.split("; ").includes(zone);
  if (!zoneIsSet()) {
    document.cookie = `${zone}; Path=${home.replace(/(.)\/$/, "$1")}; Max-Age=31536000; SameSite=Lax`;
    if (timed !== undefined && zoneIsSet()) location.reload();
  }

  // The page that a press leads to may have another button in the same place, which the second half of a double click must not press.
  const doubleClickMs = 600, samePlacePx = 12;
  let click = null;
  addEventListener("click", (event) => {
    click = event.detail > 0 ? { at: Date.now(), x: event.clientX, y: event.clientY } : null;
    const press = JSON.parse(sessionStorage.getItem("press"));
    if (!click || !press || Math.abs(click.at - press.at) > doubleClickMs || Math.hypot(click.x - press.x, click.y - press.y) > samePlacePx) return;
    sessionStorage.setItem("press", JSON.stringify(click));
    event.preventDefault();
    event.stopPropagation();
  }, true);
  addEventListener("submit", (event) => {
    if (!event.defaultPrevented && event.target.getAttribute("method") === "post") sessionStorage.setItem("press", JSON.stringify(click));
  });

  // A date is typed as text. The browser's calendar beside it only fills that in.
  on("pointerdown", ".entry [type=date]", (calendar) => {
    const typed = calendar.previousElementSibling.value;
    calendar.value = /^\d{4}-\d\d-\d\d$/.test(typed) ? typed : "";
  });
  on("change", ".entry [type=date]", (calendar) => (calendar.previousElementSibling.value = calendar.value));
}
