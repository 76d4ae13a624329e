// What surrounds the editor's text: the graph, the forms, the schema, and running. The server draws each panel and makes each edit.
// A control says what it does in data-op, with data-task, data-path and data-value.
"use strict";
{
  const root = byID("editor"), liveFieldMs = 350, retryMs = 2000;
  // The second half of a double click would press whatever has moved under it, or start a second run.
  const onPress = (selector, handle) => on("click", selector, (target, event) => event.detail > 1 || handle(target, event));

  // Panels

  const drawn = {}, typedIn = new Set(); // the fields that hold something which the server has yet to see
  const fields = ":is(textarea, input, select)[data-op]";

  function drawPanel(id, html) {
    const place = byID(id), fresh = place.cloneNode(), subject = (panel) => panel.firstElementChild?.dataset.shows;
    if (drawn[id] === html) return;
    fresh.innerHTML = drawn[id] = html;
    const svg = place.querySelector(".graph svg"), zoom = svg ? svg.width.baseVal.value / svg.viewBox.baseVal.width : 1;
    if (subject(place) !== subject(fresh)) Object.assign(place, { scrollTop: 0 }).replaceChildren();
    merge(place, fresh);
    for (const details of place.querySelectorAll("details[open]")) details.openedOnce = true;
    for (const side of ["width", "height"]) {
      place.querySelector(".graph svg")?.setAttribute(side, Math.floor(place.querySelector(".graph svg").viewBox.baseVal[side] * zoom));
    }
  }

  function resetFields() {
    for (const field of root.querySelectorAll(fields)) {
      const value = field.defaultValue ?? field.querySelector("[selected]")?.value ?? "";
      if (!typedIn.has(field) && field.value.trimEnd() !== value.trimEnd()) field.value = value;
    }
  }

  document.addEventListener("checked", ({ detail: answer }) => {
    const focused = document.activeElement, panel = focused.closest(".panel, #graph"), name = focused.dataset.name;
    for (const [id, html] of Object.entries(answer.panels)) drawPanel(id, html);
    resetFields();
    for (const stale of root.querySelectorAll("#graph, #outline, .adding, .panel")) stale.inert = !answer.readable;
    for (const node of root.querySelectorAll(".node")) {
      node.classList.toggle("picked", node.dataset.name === answer.selected);
    }
    if (focused.matches(".node") && (!focused.hasAttribute("tabindex") || focused.dataset.name !== name || !focused.isConnected)) {
      const nodes = [...panel.querySelectorAll(".node")], next = nodes.find((node) => node.dataset.name === name) ?? nodes.find((node) => node === focused);
      Object.assign(next ?? nodes[0] ?? panel, { tabIndex: 0 }).focus();
    } else if (!focused.isConnected) {
      panel?.querySelector(`${fields}, button`)?.focus({ preventScroll: true });
    }
  });

  function show(id) {
    for (const tab of root.querySelectorAll("[data-show]")) {
      tab.ariaPressed = tab.dataset.show === id;
      byID(tab.dataset.show).hidden = tab.dataset.show !== id;
    }
  }

  const revealPicked = () => revealNode(root.querySelector(".node.picked"));

  function select(name) {
    show("task");
    editor.inTurn(async () => {
      editor.select(name);
      await editor.ask({ typing: true });
      editor.open();
      if (editor.last().line) editor.code.reveal(editor.last().line);
      revealPicked();
    });
  }

  on("click", "[data-show]", (tab) => show(tab.dataset.show));
  on("click", "[data-select]", ({ dataset }) => {
    editor.open();
    editor.code.goTo(Number(dataset.line));
    select(dataset.select);
  });
  on("click", "[data-file]", ({ dataset }) => {
    if (!dataset.file) return;
    editor.open(dataset.file);
    if (!dataset.line) return;
    editor.code.area.focus({ preventScroll: true });
    editor.code.goTo(Number(dataset.line));
    editor.code.frame.scrollIntoView({ block: "nearest" });
  });
  on("click", "#notice button", () => editor.say(""));
  on("click", "[data-close]", (button) => button.closest("dialog").close());

  // Edits

  // edit reports whether the server heard it, and so made or refused it.
  async function edit(change, by) {
    let heard = true;
    await editor.inTurn(async () => {
      editor.say("");
      await editor.ask({ edit: change(), typing: true, by }).catch((error) => {
        heard = !error.passing;
        throw error;
      }).finally(resetFields);
    });
    return heard;
  }

  // A field stays in typedIn until its own text has come back, so that an earlier answer does not overwrite it.
  function commit(field) {
    clearTimeout(field.timer);
    if (!typedIn.has(field) || field.sending === field.value) return;
    const { op, task, path } = field.dataset, value = (field.sending = field.value);
    edit(() => ({ op, task, path, value }), path).then((heard) => {
      editor.code.area.readOnly = !heard; // typing there could move what the field's path names
      if (!heard) field.timer = setTimeout(commit, retryMs, field);
      else if (field.value === value) typedIn.delete(field);
      if (field.sending === value) field.sending = undefined;
      resetFields();
    });
  }

  const commitAll = () => [...typedIn].forEach(commit);

  on("input", fields, (field) => {
    typedIn.add(field);
    clearTimeout(field.timer);
    if (field.matches("select")) commit(field);
    else if (field.matches(".long") && field.value.trim()) field.timer = setTimeout(commit, liveFieldMs, field);
  });
  on("focusout", fields, commit);
  on("keypress", `${fields}:not(.long, select)`, (field, event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    commit(field);
  });

  // Pressing a button leaves a field, whose edit may redraw that button as another key's before the click ends.
  on("pointerdown", "button[data-op]", (button) => (button.aimedAt = button.dataset.path));
  onPress("button[data-op]", async (button, event) => {
    const { op, keyFrom, valueFrom } = button.dataset, inputs = [keyFrom, valueFrom].filter(Boolean).map(byID);
    const path = event.detail > 0 && button.aimedAt || button.dataset.path;
    const key = byID(keyFrom)?.value.trim(), value = button.dataset.value ?? byID(valueFrom)?.value;
    const empty = inputs.find((input) => !input.value.trim());
    if (empty) return empty.focus();
    commitAll();
    if (!await edit(() => ({ op, path, key, value, task: button.dataset.task }))) return; // the task may be in the midst of a rename
    for (const input of inputs) input.value = "";
    if (op !== "add-task") return;
    show("task");
    revealPicked();
    byID("task-name")?.focus();
    byID("task-name")?.select();
  });

  // The graph

  root.addEventListener("pick", (event) => select(event.detail));
  on("keydown", ".node", (node, event) => event.key === "Delete" && !event.repeat && edit(() => ({ op: "remove-task", task: node.dataset.name })));

  // Dragging from one task to another connects them. A finger scrolls instead, and connects in the form.
  on("pointerdown", ".node", (from, down) => {
    if (down.pointerType === "touch" || down.button !== 0) return;
    const svg = from.ownerSVGElement, line = document.createElementNS(svg.namespaceURI, "path"), dragging = new AbortController();
    const within = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const start = within(down), until = { signal: dragging.signal };
    line.classList.add("connecting");
    addEventListener("pointermove", (move) => {
      const end = within(move);
      line.setAttribute("d", `M${start.x} ${start.y}L${end.x} ${end.y}`);
      svg.append(line);
    }, until);
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (up) => {
        const to = up.target.closest?.(".node");
        dragging.abort();
        line.remove();
        if (type === "pointerup" && to && to !== from) edit(() => ({ op: "connect", task: to.dataset.name, value: from.dataset.name }));
      }, until);
    }
  });

  // The schema

  let lastField = editor.code.area;
  on("focusin", "textarea", (field) => (lastField = field));
  on("click", "[data-insert]", ({ dataset: { insert } }) => {
    const field = lastField.checkVisibility() ? lastField : editor.code.area;
    const opensValue = field === editor.code.area && editor.code.language === "yaml" && /\w: +$/.test(field.value.slice(0, field.selectionStart));
    field.focus({ preventScroll: field === editor.code.area });
    CodeBox.type(opensValue && /^["`]/.test(insert) ? `'${insert.replaceAll("'", "''")}'` : insert); // YAML would take those quotes for its own
  });

  // A level is asked for each time that it opens, since a run may have changed it.
  on("click", "#schema .opens", async (button) => {
    const item = button.parentNode, opening = button.ariaExpanded !== "true", names = [];
    button.ariaExpanded = opening;
    item.querySelector("ul")?.remove();
    if (!opening) return;
    for (let above = item; above; above = above.parentNode.closest("li")) names.unshift(above.dataset.name);
    const list = item.appendChild(document.createElement("ul"));
    const note = (text, className) => list.replaceChildren(element("li", { className }, text));
    note("Loading…", "muted");
    try {
      list.innerHTML = await editor.call(`schema?${new URLSearchParams(names.map((name, i) => [i ? "path" : "datasource", name]))}`);
    } catch (error) {
      note(error.message, "problem");
    }
  });

  // Saving and running

  const save = () => (commitAll(), editor.inTurn(editor.save));
  onPress("#save", save);
  addEventListener("beforeunload", (event) => (editor.unsaved() || typedIn.size > 0) && event.preventDefault());
  addEventListener("keydown", (event) => {
    const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
    const inField = event.target.matches("input, textarea") && event.target !== editor.code.area; // it has an undo of its own
    if (document.querySelector("dialog[open]")) return;
    if (key === "s") save();
    else if ((key === "z" || key === "y") && !inField) byID(key === "y" || event.shiftKey ? "redo" : "undo").click();
    else return;
    event.preventDefault();
  });

  const asking = byID("asking"), askingForm = asking.querySelector("form"), askingNote = asking.querySelector("[role=alert].note");
  const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

  // ask opens the dialog. Its button sends these fields, with the parameters unless it is a yes.
  function ask(title, sent, question = "") {
    byID("asking-title").textContent = title;
    byID("parameters").hidden = askingForm.noValidate = Boolean(sent.pending);
    askingForm.querySelector(".lead").textContent = sent.pending ? "Yes" : "Run";
    Object.assign(askingNote, { textContent: question, hidden: !question });
    askingForm.onsubmit = (event) => {
      event.preventDefault();
      const parameters = Object.fromEntries(new FormData(askingForm));
      editor.inTurn(() => asking.open && act(title, { ...parameters, ...sent }).catch((error) => ask(title, sent, error.message)));
    };
    if (!asking.open) asking.showModal();
  }

  async function act(title, sent) {
    const { text, pending } = await editor.call("do", { method: "POST", body: new URLSearchParams(sent) });
    if (pending) return ask(title, { pending }, text);
    asking.close();
    editor.say(text);
    await editor.ask();
  }

  // What runs is what is on the screen: it is saved first, and refused if the file has changed since.
  onPress("[data-run]", (button) => {
    commitAll();
    editor.inTurn(async () => {
      if (editor.saved()) await editor.ask({ typing: true });
      else if (!await editor.save()) return;
      const { run, task = "" } = button.dataset, job = editor.job();
      const title = { job: `Run ${job}`, task: `Run ${task}`, downstream: `Run from ${task}`, upstream: `Run through ${task}` }[run];
      const sent = { [run]: "on", verb: "run", job, task, job_version: editor.last().job_version ?? "", key: newKey() };
      if (byID("parameters").querySelector("[name]")) ask(title, sent);
      else await act(title, sent);
    });
  });
  onPress("[data-command]", ({ dataset, textContent }) => editor.inTurn(() => act(textContent, { command: dataset.command, key: newKey() })));

  editor.check();
}
