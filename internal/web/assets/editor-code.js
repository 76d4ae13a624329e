// A box for YAML and SQL: a plain textarea, over a coloured copy of its lines. The colours are a guide; the server decides what the text means.
"use strict";

class CodeBox {
  static words = "add all alter and anti as asc begin between by call case cast commit create cross date default delete desc distinct drop else end " +
    "except exists false from full group having if in inner insert intersect interval into is join left like limit matched merge not null on or " +
    "order outer over partition qualify replace right select semi set table temporary then timestamp true truncate union update using values " +
    "view when where with";

  // Each group's name is the class of what it matches.
  static patterns = {
    yaml: new RegExp([
      /(?<comment>(?:^|\s)#.*)/, /(?<value>\{\{.*?\}\})/, /(?<name>[\w.-]+(?=:(?:\s|$)))/,
      /(?<=^|[\s[{,])(?:(?<text>"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')|(?<number>(?:-?\d[\d.]*|true|false|null|[&*][\w-]+)(?=\s*(?:$|[#,\]}]))))/,
    ].map((part) => part.source).join("|"), "g"),
    sql: new RegExp([
      /(?<comment>--.*|\/\*.*?\*\/)/, /(?<value>\{\{.*?\}\})/, /(?<text>'(?:[^']|'')*')/, /(?<number>\b\d[\d.]*\b)/,
      { source: `(?<![.\\w])(?<word>${CodeBox.words.replaceAll(" ", "|")})\\b` },
    ].map((part) => part.source).join("|"), "gi"),
  };

  #painted = [];
  #leaving = false;

  constructor(frame) {
    this.frame = frame;
    this.area = frame.querySelector("textarea");
    this.lines = frame.querySelector(".lines");
    this.gutter = frame.querySelector(".gutter");
    this.area.addEventListener("input", () => this.#paint());
    this.area.addEventListener("keydown", (event) => this.#press(event));
    this.area.addEventListener("beforeinput", (event) => event.inputType === "insertLineBreak" && this.#keepIndent(event));
    // The frame scrolls, so that the copy moves with the text.
    this.area.addEventListener("scroll", () => {
      frame.scrollBy(this.area.scrollLeft, this.area.scrollTop);
      this.area.scrollTo(0, 0);
    });
  }

  // show changes only the part that differs, so the caret stays where it was. It returns where that part begins.
  show(text, language) {
    const [start, oldEnd, newEnd] = CodeBox.difference(this.area.value, text);
    this.language = language;
    if (start < oldEnd || start < newEnd) this.area.setRangeText(text.slice(start, newEnd), start, oldEnd, "preserve");
    this.#paint();
    return start < oldEnd || start < newEnd ? { line: text.slice(0, start + 1).split("\n").length, end: newEnd } : null;
  }

  // difference gives the range outside which two texts or lists are alike.
  static difference(before, after) {
    let start = 0, oldEnd = before.length, newEnd = after.length;
    while (start < oldEnd && start < newEnd && before[start] === after[start]) start++;
    while (oldEnd > start && newEnd > start && before[oldEnd - 1] === after[newEnd - 1]) oldEnd--, newEnd--;
    return [start, oldEnd, newEnd];
  }

  mark(marks) {
    for (const line of this.lines.querySelectorAll(".fault, .warning")) line.className = "";
    for (const { line, warning } of marks) this.lines.children[line - 1]?.classList.add(warning ? "warning" : "fault");
  }

  reveal(number) {
    const line = this.lines.children[number - 1];
    if (!line) return;
    const below = line.offsetTop - this.frame.scrollTop;
    if (below < 0 || below > this.frame.clientHeight - 3 * line.offsetHeight) this.frame.scrollTo(0, line.offsetTop - 2 * line.offsetHeight);
  }

  goTo(number) {
    const lines = this.area.value.split("\n").slice(0, Math.max(number, 1));
    const at = lines.join("\n").length - lines.at(-1).trimStart().length;
    this.area.setSelectionRange(at, at);
    this.reveal(number);
  }

  // languages tells the lines of a | or > block, which hold SQL.
  #languages(lines) {
    let owner = null; // the column of the key or dash that the block belongs to
    return lines.map((line) => {
      if (this.language === "sql" || owner !== null && (line.trim() === "" || line.search(/\S/) > owner)) return "sql";
      const opening = /^(\s*(?:- +)*?)(?:[\w.-]+:|-) +[|>][+\-\d]*\s*(?:#.*)?$/.exec(line);
      owner = opening ? opening[1].length : null;
      return "yaml";
    });
  }

  #paint() {
    const lines = this.area.value.split("\n"), languages = this.#languages(lines), wanted = lines.map((line, i) => `${languages[i]} ${line}`);
    const [start, oldEnd, newEnd] = CodeBox.difference(this.#painted, wanted);
    const next = this.lines.children[oldEnd] ?? null, fresh = new DocumentFragment();
    for (const line of Array.prototype.slice.call(this.lines.children, start, oldEnd)) line.remove();
    for (let i = start; i < newEnd; i++) fresh.append(CodeBox.colour(lines[i], languages[i]));
    this.lines.insertBefore(fresh, next);
    if (wanted.length !== this.#painted.length) this.gutter.textContent = lines.map((_, i) => i + 1).join("\n");
    this.#painted = wanted;
  }

  static colour(text, language) {
    const line = document.createElement("div"), longestColoured = 2000;
    let done = 0;
    for (const match of text.slice(0, longestColoured).matchAll(CodeBox.patterns[language])) {
      const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
      line.append(text.slice(done, match.index), element("span", { className: `t-${kind}` }, match[0]));
      done = match.index + match[0].length;
    }
    line.append(text.slice(done));
    return line;
  }

  #keepIndent(event) {
    const before = this.area.value.slice(0, this.area.selectionStart).split("\n").at(-1), [lead] = /^ *(?:- +(?=[\w.-]+:))?/.exec(before);
    const indent = lead.length + (this.language === "yaml" && /(?::|[:-] [|>][+-]?)$/.test(before) ? 2 : 0);
    if (indent === 0) return;
    event.preventDefault();
    CodeBox.type("\n" + " ".repeat(indent));
  }

  #press(event) {
    const { value, selectionStart: start, selectionEnd: end } = this.area, lineStart = value.slice(0, start).lastIndexOf("\n") + 1;
    const leaving = this.#leaving;
    this.#leaving = event.key === "Escape" || leaving && event.key === "Shift";
    if (event.ctrlKey || event.metaKey || event.altKey || event.key !== "Tab" || leaving) return;
    if (start === end && !event.shiftKey) {
      CodeBox.type("  ");
    } else {
      const lineEnd = (value + "\n").indexOf("\n", Math.max(start, end - 1)), lines = value.slice(lineStart, lineEnd);
      const moved = event.shiftKey ? lines.replace(/^ {1,2}/gm, "") : lines.replace(/^(?=.)/gm, "  ");
      this.area.setSelectionRange(lineStart, lineEnd);
      CodeBox.type(moved);
      const caret = Math.max(lineStart, start + moved.length - lines.length);
      this.area.setSelectionRange(...(start === end ? [caret, caret] : [lineStart, lineStart + moved.length]));
    }
    event.preventDefault();
  }

  // type enters text in the focused field as a key would, with its events and its scrolling.
  static type(text) { document.execCommand("insertText", false, text); }
}
