// The editor's files: their texts, undoing, and asking the server to check, edit and save them. editor-panels.js is what surrounds them.
"use strict";

const editor = (() => {
  const home = document.documentElement.dataset.home, opened = JSON.parse(byID("editor").dataset.opened);
  const code = new CodeBox(byID("code"));
  const pauseMs = 120, pollMs = 600, noticeMs = 10000, oneUndoMs = 700, mostUndos = 200;

  // A file has its text as `source`, and as `base` the text of the `version` that it began as.
  // Its `arrival` is new whenever it takes in someone else's save, and not for our own.
  const fileOf = ({ path = "", source, version }) => ({ path, source, version, base: source, arrival: Symbol() });
  const changed = (file) => file.source !== file.base;
  let files = [opened, ...(opened.files ?? [])].map(fileOf), current = files[0];
  let job = opened.job ?? "", selected = "", last = { marks: [] };

  // An error is `passing` if the same request may well work later.
  async function call(path, options) {
    const failure = (message, passing = true) => Object.assign(new Error(message), { passing });
    const response = await fetch(`${home}editor/${path}`, options).catch(() => {
      throw failure("The bot cannot be reached. Your changes are still here.");
    });
    if (response.redirected || response.status === 401) throw failure("You were signed out. Sign in from another tab; your changes are still here.");
    const body = await response.json().catch(() => ({ detail: `The bot answered ${response.status}. Your changes are still here.` }));
    if (!response.ok) throw failure(body.detail, response.status === 429 || response.status > 500);
    return body;
  }

  // say takes one line of good news away by itself.
  function say(text, bad = false) {
    const notice = byID("notice");
    notice.hidden = !text;
    notice.classList.toggle("bad", bad);
    notice.firstElementChild.textContent = text;
    clearTimeout(notice.timer);
    if (text && !bad && !text.includes("\n")) notice.timer = setTimeout(say, noticeMs, "");
  }

  // Requests go one at a time, so that each sees what the one before it did.
  let queue = Promise.resolve(), waiting = 0;
  function inTurn(work) {
    byID("editor").ariaBusy = ++waiting > 0;
    queue = queue.then(work).catch((error) => say(error.message, true)).finally(() => (byID("editor").ariaBusy = --waiting > 0));
    return queue;
  }

  function draw() {
    const unsaved = files.some(changed) || !files[0].version;
    byID("state").textContent = unsaved ? "Not saved" : "Saved";
    byID("state").className = `badge s-${unsaved ? "warning" : "completed"}`;
    byID("revert").hidden = !changed(current);
    byID("undo").disabled = past.length === 0;
    byID("redo").disabled = future.length === 0;
    const tabs = byID("files").cloneNode();
    for (const file of files) {
      const tab = element("button", { textContent: file.path + (changed(file) ? " •" : ""), ariaPressed: file === current });
      tab.dataset.file = file.path;
      tabs.append(tab);
    }
    merge(byID("files"), tabs);
    if (job) {
      const page = `${home}jobs/${encodeURIComponent(job)}`;
      Object.assign(byID("job-link"), { textContent: job, href: page });
      Object.assign(byID("history-link"), { hidden: false, href: `${page}/history` });
    }
    return code.show(current.source, current === files[0] ? "yaml" : "sql");
  }

  const drawMarks = () => code.mark(last.marks.filter((mark) => mark.path === current.path));

  function open(path = files[0].path) {
    const file = files.find((other) => other.path === path) ?? current;
    if (file === current) return;
    current.place = { caret: code.area.selectionStart, top: code.frame.scrollTop };
    current = file;
    draw();
    drawMarks();
    const { caret = 0, top = 0 } = file.place ?? {};
    code.area.setSelectionRange(caret, caret);
    code.frame.scrollTo(0, top);
  }

  // One history covers typing, the graph and the forms, in every file. A step holds whole files, so undoing a merge brings its clash back.
  let past = [], future = [], lastStep = {};
  const snapshot = () => ({ current, files: files.map((file) => [file, { ...file }]) });
  function remember(by) {
    if (!by || by !== lastStep.by || Date.now() - lastStep.at > oneUndoMs) past = [...past.slice(1 - mostUndos), snapshot()];
    lastStep = { by, at: Date.now() };
    future = [];
  }

  function travel(from, to) {
    const step = from.pop();
    if (!step) return;
    to.push(snapshot());
    lastStep = {};
    for (const [file, { source, base, version, arrival }] of step.files) {
      Object.assign(file, arrival === file.arrival ? { source } : { source, base, version, arrival });
      if (!files.includes(file)) files = [...files.filter((other) => other.path !== file.path), file];
    }
    current = files.includes(step.current) ? step.current : files[0];
    const change = draw();
    if (change) {
      code.area.setSelectionRange(change.end, change.end);
      code.reveal(change.line);
    }
    check();
  }

  const draft = (more, each = () => {}) => JSON.stringify({
    job, selected, ...more,
    files: files.map((file) => ({ path: file.path, source: file.source, version: file.version, changed: changed(file), ...each(file) })),
  });

  // adopt takes in the SQL files that the job now names. One that has been changed stays, whether or not it is named.
  function adopt(named) {
    const [own, ...others] = files, fresh = new Map(named.map((file) => [file.path, file]));
    files = [own, ...others.filter((file) => changed(file) || fresh.has(file.path) || !last.readable)];
    for (const onDisk of named) {
      const known = files.find((file) => file.path === onDisk.path);
      if (!known) files.push(fileOf(onDisk));
      else if (!changed(known) && known.version !== onDisk.version) Object.assign(known, fileOf(onDisk));
    }
    if (!files.includes(current)) current = own;
  }

  let timer;
  async function ask({ edit, typing, by } = {}) {
    clearTimeout(timer);
    let answer, sent;
    do { // an edit is made again on whatever was typed meanwhile
      sent = draft({ edit, typing });
      answer = await call("draft", { method: "PUT", body: sent });
    } while (edit && sent !== draft({ edit, typing }));
    if (sent !== draft({ edit, typing })) return;
    const edited = Object.entries(answer.edited ?? {}).filter(([i, source]) => files[i].source !== source);
    if (edited.length) remember(by);
    for (const [i, source] of edited) files[i].source = source;
    last = answer;
    selected = answer.selected;
    files[0].path = answer.path;
    adopt(answer.files ?? []);
    const change = draw();
    if (change && edit) code.reveal(change.line);
    drawMarks();
    document.dispatchEvent(new CustomEvent("checked", { detail: answer }));
    if (answer.live && !document.hidden) timer = setTimeout(check, pollMs, true);
  }

  const check = (typing) => inTurn(() => ask({ typing }));

  // save reports whether all is on disk.
  async function save() {
    const sent = files.filter(changed);
    const { saved, merged, clash } = await call("save", { method: "POST", body: draft({}, (file) => ({ base: file.base })) }).catch((error) => {
      if (!error.passing) check(); // a fault may have come from another job, since the last check
      throw error;
    });
    if (!saved) {
      byID("clash").innerHTML = clash;
      byID("merge").onclick = () => takeMerged(merged);
      byID("clashing").showModal();
      return false;
    }
    for (const { path, source, version } of [saved, ...(saved.files ?? [])]) {
      const file = path === saved.path ? files[0] : sent.find((other) => other.path === path);
      if (file) Object.assign(file, { base: source, version });
    }
    if (job !== saved.job) history.replaceState(null, "", `${home}jobs/${encodeURIComponent(saved.job)}/edit`);
    job = saved.job;
    document.title = `Edit ${job} · Medallion Bot`;
    draw();
    say([saved.commit ? `Saved as commit ${saved.commit.slice(0, 7)}.` : "Saved.", ...(saved.notes ?? [])].join("\n"));
    await ask();
    return true;
  }

  function takeMerged(merged) {
    remember();
    for (const { path, source, base, version } of merged) {
      Object.assign(files.find((file) => file.path === path), { source, base, version, arrival: Symbol() });
    }
    byID("clashing").close();
    const change = draw();
    if (change) code.reveal(change.line);
    say("Merged. Look it over, and save.");
    check();
  }

  code.area.addEventListener("input", () => {
    remember("typing");
    current.source = code.area.value;
    draw();
    say("");
    clearTimeout(timer);
    timer = setTimeout(check, pauseMs, true);
  });
  code.area.addEventListener("beforeinput", (event) => {
    const way = { historyUndo: [past, future], historyRedo: [future, past] }[event.inputType];
    if (!way) return;
    event.preventDefault();
    travel(...way);
  });
  byID("undo").onclick = () => travel(past, future);
  byID("redo").onclick = () => travel(future, past);
  byID("revert").onclick = () => {
    remember();
    current.source = current.base;
    draw();
    code.area.focus({ preventScroll: true });
    check();
  };
  document.addEventListener("visibilitychange", () => document.hidden || check());

  draw();
  code.area.setSelectionRange(0, 0);
  say((opened.notes ?? []).join("\n"), true);
  return {
    code, call, say, inTurn, ask, check, save, open,
    select(name) { selected = name; },
    job: () => job,
    last: () => last,
    unsaved: () => files.some(changed),
    saved: () => files[0].version && !files.some(changed),
  };
})();
