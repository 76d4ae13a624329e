// Keeps a run's or back-fill's page current. The server draws it; this only merges the result in.
"use strict";

// merge changes no more than it must, which keeps the reader's focus, selection, scrolling and opened tasks.
function merge(shown, fresh) {
  if (shown.isEqualNode(fresh) || shown.nodeName === "FORM" && shown.innerHTML === fresh.innerHTML) return;
  if (shown.nodeType !== Node.ELEMENT_NODE || shown.nodeName !== fresh.nodeName || shown.nodeName === "FORM") {
    shown.replaceWith(fresh);
    return;
  }
  for (const name of shown.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name === "open" && shown.openedOnce) continue;
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  shown.openedOnce ||= fresh.hasAttribute("open");
  const old = [...shown.childNodes];
  const now = [...fresh.childNodes];
  now.forEach((node, i) => (i < old.length ? merge(old[i], node) : shown.append(node)));
  old.slice(now.length).forEach((node) => node.remove());
}

const content = byID("content");
const offline = byID("offline");
let stream, pointer;

for (const type of ["pointerover", "pointermove", "pointerdown"]) addEventListener(type, (event) => (pointer = [event.clientX, event.clientY]));
const formUnderPointer = () => pointer && document.elementFromPoint(...pointer)?.closest("form");

// A hidden tab lets go of its stream, since a browser allows a site only six connections.
function follow() {
  stream?.close();
  if (!content?.dataset.live || document.hidden) return;
  stream = new EventSource(content.dataset.live);
  stream.addEventListener("error", () => (offline.hidden = false));
  stream.addEventListener("page", (event) => {
    const { title, html } = JSON.parse(event.data);
    offline.hidden = true;
    document.title = `${title} · Medallion Bot`;
    const aimedAt = formUnderPointer();
    merge(content, new DOMParser().parseFromString(html, "text/html").getElementById("content"));
    // A click that was meant for the button which has just gone must not press the one in its place.
    if (formUnderPointer() !== aimedAt) formUnderPointer()?.classList.add("settling");
    if (!content.dataset.live) stream.close();
  });
}

for (const task of document.querySelectorAll("details[open]")) task.openedOnce = true;
document.addEventListener("visibilitychange", follow);
follow();
