// Lights up a box's edges, and lets the reader find, zoom and walk a graph. The server lays it out.
// A box that is picked sends a "pick" event, which bubbles and has its name as its detail.
"use strict";

// revealNode centres a box that is out of sight. It scrolls the graph alone, and not the page.
function revealNode(node) {
  if (!node) return;
  const frame = node.closest(".scroll"), inner = node.getBoundingClientRect(), outer = frame.getBoundingClientRect();
  if (inner.left < outer.left || inner.right > outer.right) frame.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  if (inner.top < outer.top || inner.bottom > outer.bottom) frame.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
}

{
  const graphOf = (part) => part.closest(".graph");
  const nodesOf = (graph) => [...graph.querySelectorAll(".node")];
  const placeOf = (node) => node.transform.baseVal[0].matrix;

  function linksOf(node) {
    const graph = graphOf(node), nodes = nodesOf(graph), own = nodes.indexOf(node);
    const links = { edges: [], after: [], before: [] };
    for (const edge of graph.querySelectorAll(`[data-ends^="${own} "], [data-ends$=" ${own}"]`)) {
      const [from, to] = edge.dataset.ends.split(" ").map(Number);
      links.edges.push(edge);
      if (to === own) links.after.push(nodes[from]);
      else links.before.push(nodes[to]);
    }
    return links;
  }

  function light(graph, node) {
    for (const lit of graph.querySelectorAll(".lit")) lit.classList.remove("lit");
    graph.classList.toggle("tracing", Boolean(node));
    if (!node) return;
    const { edges, after, before } = linksOf(node);
    for (const part of [node, ...edges, ...after, ...before]) part.classList.add("lit");
  }

  function describe(node) {
    const { after, before } = linksOf(node);
    const jump = (other) => element("button", { type: "button", className: "plain", onclick: () => go(other) }, other.dataset.name);
    const list = (label, others) => (others.length ? [element("span", {}, `${label}: `, ...others.map(jump))] : []);
    const about = node.querySelector("title")?.textContent;
    const name = element("span", {}, element("b", {}, node.dataset.name), about ? ` · ${about}` : "");
    graphOf(node).querySelector("figcaption").replaceChildren(name, ...list("After", after), ...list("Before", before));
  }

  function pick(node) {
    const graph = graphOf(node);
    for (const other of nodesOf(graph)) {
      other.classList.toggle("picked", other === node);
      other.tabIndex = other === node ? 0 : -1; // a graph is one stop for Tab
    }
    node.focus({ preventScroll: true });
    light(graph, node);
    describe(node);
    node.dispatchEvent(new CustomEvent("pick", { bubbles: true, detail: node.dataset.name }));
  }

  function go(node) {
    pick(node);
    revealNode(node);
  }

  // Left and right follow an edge, and up and down stay in the column.
  function neighbour(node, key) {
    const here = placeOf(node), { after, before } = linksOf(node);
    const column = (side) => nodesOf(graphOf(node)).filter((n) => placeOf(n).e === here.e && Math.sign(placeOf(n).f - here.f) === side);
    const candidates = { ArrowLeft: after, ArrowRight: before, ArrowUp: column(-1), ArrowDown: column(1) }[key];
    const distance = (n) => Math.abs(placeOf(n).f - here.f) + Math.abs(placeOf(n).e - here.e);
    return candidates && (candidates.sort((a, b) => distance(a) - distance(b))[0] ?? node);
  }

  function zoom(graph, how) {
    const svg = graph.querySelector("svg"), frame = svg.parentNode, { width, height } = svg.viewBox.baseVal;
    const was = svg.getBoundingClientRect().width / width, fits = Math.min(1, frame.clientWidth / width, frame.clientHeight / height);
    const scale = { in: Math.min(1.5, was * 1.5), out: Math.max(fits, was / 1.5), fit: was > fits + 0.01 ? fits : 1 }[how];
    const x = (frame.scrollLeft + frame.clientWidth / 2) / was, y = (frame.scrollTop + frame.clientHeight / 2) / was;
    svg.setAttribute("width", Math.floor(width * scale));
    svg.setAttribute("height", Math.floor(height * scale));
    frame.scrollTo(x * scale - frame.clientWidth / 2, y * scale - frame.clientHeight / 2);
  }

  on("pointerover", ".graph .node", (node) => light(graphOf(node), node));
  on("pointerout", ".graph .node", (node) => light(graphOf(node), graphOf(node).querySelector(".picked")));
  on("focusin", ".graph .node", (node) => light(graphOf(node), node));
  on("click", ".graph .node", pick);
  on("click", ".graph [data-zoom]", (button) => zoom(graphOf(button), button.dataset.zoom));
  on("keydown", ".graph .node", (node, event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const next = neighbour(node, event.key);
    if (next) go(next);
    else if (event.key === "Enter" && node.dataset.page) location.assign(node.dataset.page);
    else if (event.key === "Enter" || event.key === " ") pick(node);
    else if (event.key === "Escape") light(graphOf(node), null);
    else return;
    event.preventDefault();
  });
  on("input", ".graph .tools input", (input) => {
    const graph = graphOf(input), wanted = input.value.trim().toLowerCase();
    for (const node of nodesOf(graph)) node.classList.toggle("found", wanted !== "" && node.dataset.name.toLowerCase().includes(wanted));
    revealNode(graph.querySelector(".found"));
  });
  on("keydown", ".graph .tools input", (input, event) => {
    const found = [...graphOf(input).querySelectorAll(".found")];
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (found.length) go(found.find((node) => node.dataset.name === input.value.trim()) ?? found[0]);
  });

  for (const graph of document.querySelectorAll(".graph")) revealNode(graph.querySelector(".subject") ?? graph.querySelector(".s-failed"));
}
