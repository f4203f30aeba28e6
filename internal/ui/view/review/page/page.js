
// The list, its filters and the selected change. All of the plan reaches the page as text nodes.
(() => {
  const ROW_HEIGHT = 48, MOST_LINES = 2000, MOST_CAUSES = 300, MOST_UNFOLDED = 50, MOST_USERS = 8;
  const byId = id => document.getElementById(id);
  const plan = JSON.parse(byId("plan").textContent);
  const list = byId("list"), search = byId("search"), moduleChoice = byId("module"), detail = byId("detail");
  const number = n => n.toLocaleString("en");
  const total = plan.rows.reduce((sum, row) => sum + row.changes.length, 0);
  const users = plan.blocks.map(() => []);
  // A row of objects that are lost starts unfolded, since its pattern does not say which they are. A long one would bury the next.
  const actions = new Set(), unfolded = new Set(plan.rows.filter(row => row.grave && row.changes.length <= MOST_UNFOLDED));
  let matches = []; // { row, changes } for each row that passes the filters
  let lines = []; // { match, change }, where a folded row has no change of its own
  let selected = 0, firstDrawn = 0, graph;
  let reading = false; // Enter has led to the diff, so the arrows scroll that
  const narrow = matchMedia("(max-width: 820px)");
  const fit = shortener(plan.rows.flatMap(row => [row.name, ...row.changes.map(change => change.address)]));
  const noteOf = row => (row.attributes ? row.attributes + " " : "") + "← " + row.cause;
  const actionsOf = row => row.also ? [row.action, row.also] : [row.action];

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    if (className) node.className = className;
    node.append(...children);
    return node;
  }

  function inModule(row, wanted) {
    const module = plan.blocks[row.block]?.module ?? "";
    return wanted === "*" || module === wanted || module.startsWith(wanted.endsWith(":") ? wanted : wanted + ".");
  }

  // finder returns whether a change's row or detail has a word. Causes and blocks are shared, so each is searched once.
  function finder(word) {
    const has = (...texts) => texts.join("\n").toLowerCase().includes(word), inCause = new Map(), inUsers = new Map();
    // Chains may be long, so a find is passed back along the links, with no recursion.
    const effects = plan.causes.map(() => []);
    plan.causes.forEach(({ because = [] }, id) => because.forEach((link, i) => {
      effects[link.cause].push(id);
      if (has(...wordsOf(link, plan.causes[link.cause], i > 0 && because[i - 1].certainty))) inCause.set(id, true);
    }));
    for (const id of inCause.keys()) effects[id].forEach(effect => inCause.set(effect, true));
    const isUser = block => {
      if (!inUsers.has(block)) inUsers.set(block, (users[block] ?? []).some(user => has(picture.addressOf(plan.blocks[user]))));
      return inUsers.get(block);
    };
    return (row, change) => inCause.has(change.why) || isUser(row.block) ||
      (change.text ??= [row.action, row.name, noteOf(row), change.address, change.lastRun, change.diff].join("\n").toLowerCase()).includes(word);
  }

  // With stay set, here and below, the picture is left as it is.
  function filter(stay) {
    const finders = search.value.toLowerCase().split(/\s+/).filter(Boolean).map(finder);
    matches = [];
    for (const row of plan.rows) {
      if (actions.size && !actionsOf(row).some(action => actions.has(action)) || !inModule(row, moduleChoice.value)) continue;
      const changes = finders.length ? row.changes.filter(change => finders.every(finds => finds(row, change))) : row.changes;
      if (changes.length) matches.push({ row, changes });
    }
    const count = matches.reduce((sum, match) => sum + match.changes.length, 0);
    byId("count").textContent = (count === total ? "" : number(count) + " of ") + number(total) + (total === 1 ? " change" : " changes");
    list.scrollTop = 0;
    layOut();
    if (!stay) drawGraph();
    select(0, stay);
  }

  function layOut() {
    lines = [];
    for (const match of matches) {
      const single = match.changes.length === 1;
      lines.push({ match, change: single ? match.changes[0] : null, level: 1 });
      if (!single && unfolded.has(match.row)) for (const change of match.changes) lines.push({ match, change, level: 2 });
    }
    byId("rows").style.height = lines.length * ROW_HEIGHT + "px";
  }

  // drawRows makes only the rows in view, so that the size of the plan does not matter.
  const firstToDraw = () => Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT / 10) * 10 - 10);
  function drawRows() {
    const first = firstDrawn = firstToDraw();
    const shown = lines.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 30);
    const rows = shown.map((line, i) => drawRow(line, first + i));
    byId("rows").replaceChildren(...rows);
    // All are measured before any is changed, so that the page is laid out once.
    const column = byId("ruler").getBoundingClientRect().width / byId("ruler").textContent.length;
    const names = rows.map(row => row.querySelector(".name")).map(name => [name, Math.floor(name.clientWidth / column)]);
    for (const [name, columns] of names) name.textContent = fit(name.textContent, columns);
  }

  function drawRow({ match: { row, changes }, change, level }, position) {
    const name = change?.address ?? row.name, note = noteOf(row);
    const node = element("div", "row " + row.action, element("span", "badge", row.action), element("span", "name", name), element("span", "note", note));
    if (!change) {
      node.append(element("span", "many", (unfolded.has(row) ? "▾ " : "▸ ") + number(changes.length)));
      node.setAttribute("aria-expanded", unfolded.has(row));
    }
    Object.assign(node, { id: "row-" + position, role: "treeitem", ariaLevel: level, ariaSelected: position === selected, title: name + "\n" + note });
    node.style.top = position * ROW_HEIGHT + "px";
    node.addEventListener("click", event => {
      const toggles = !change && (position === selected || event.target.matches(".many"));
      select(position);
      list.focus({ preventScroll: true });
      if (toggles) fold(unfolded.has(row));
      else if (narrow.matches) detail.scrollIntoView();
    });
    return node;
  }

  function select(position, stay) {
    selected = Math.max(0, Math.min(position, lines.length - 1));
    const top = selected * ROW_HEIGHT, line = lines[selected];
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
    drawRows();
    list.setAttribute("aria-activedescendant", line ? "row-" + selected : "");
    detail.replaceChildren(...line ? describe(line) : [element("p", "quiet", total ? "No change passes these filters." : plan.warnings[0]?.label === "Error:" ? "Nothing was planned." : "This plan changes nothing.")]);
    detail.scrollTop = 0;
    const block = line?.match.row.block ?? -1;
    if (!graph.highlight(block, stay) && block >= 0 && !stay) drawGraph(block), graph.highlight(block);
  }

  function fold(closed) {
    const match = lines[selected]?.match;
    if (!match || match.changes.length === 1 || closed !== unfolded.has(match.row)) return;
    closed ? unfolded.delete(match.row) : unfolded.add(match.row);
    layOut();
    select(lines.findIndex(line => line.match === match));
  }

  function describe({ match: { row, changes }, change: own }) {
    const change = own ?? changes[0];
    return [
      element("h2", row.action, element("span", "badge", row.action), change.address),
      ...own ? [] : [element("p", "quiet", `The first of ${number(changes.length)} that change alike. Unfold the row for the others.`)],
      ...change.lastRun ? [element("p", "quiet last-run", change.lastRun)] : [],
      element("h3", "", "Why"), explain(change.why),
      element("h3", "", "Diff"), drawDiff(change),
      ...users[row.block]?.length ? [listUsers(users[row.block])] : [],
    ];
  }

  // listUsers names all that use a block, since the picture may not have room for them. A long list is made when it is opened.
  function listUsers(blocks) {
    const names = element("ul", "");
    const whole = element("details", "users", element("summary", "", `Used by ${number(blocks.length)} ${blocks.length > 1 ? "blocks" : "block"}`), names);
    function fill() {
      for (const block of names.children.length ? [] : blocks) {
        const address = picture.addressOf(plan.blocks[block]), { action } = plan.blocks[block];
        const name = element(action ? "button" : "span", "", address);
        if (action) name.addEventListener("click", () => (pick(block, false), list.focus({ preventScroll: true })));
        names.append(element("li", action, name, " ", element("span", "quiet", action ?? "unchanged")));
      }
    }
    whole.firstChild.addEventListener("click", fill);
    if (whole.open = blocks.length <= MOST_USERS) fill();
    return whole;
  }

  // explain indents only where a cause has several, so that a long chain stays at the margin.
  function explain(first) {
    const told = new Set(), whole = element("ul", "why");
    function branches(id, into) {
      const { because = [], omitted = 0 } = plan.causes[id];
      told.add(id);
      if (told.size > MOST_CAUSES) return into.append(element("li", "possible", "… loam explain has the rest"));
      // The less likely causes are folded away, where there are better ones.
      const unlikely = because[0]?.certainty === 2 ? [] : because.filter(link => link.certainty === 2);
      const others = element("ul", ""), count = unlikely.length + omitted;
      because.forEach((link, i) => {
        const within = unlikely.includes(link) ? others : into;
        const cause = plan.causes[link.cause], again = told.has(link.cause) && cause.because;
        const item = clause(link, cause, i > 0 && because[i - 1].certainty, again);
        const branch = because.length > 1 && cause.because && !again ? element("ul", "", item) : null;
        within.append(branch ? element("li", "branch", branch) : item);
        if (because.length > 1 && !branch) item.classList.add("branch");
        if (!again) branches(link.cause, branch ?? within);
      });
      if (omitted) others.append(element("li", "branch", `or one of ${omitted} more, which loam explain -json lists`));
      if (count) into.append(element("li", "branch possible", element("details", "", element("summary", "", `or ${count} less likely ${count > 1 ? "causes" : "cause"}`), others)));
    }
    branches(first, whole);
    return whole;
  }

  // wordsOf returns the parts of a clause.
  function wordsOf({ certainty = 0, via, more }, cause, alternative, again) {
    const notes = [cause.at, via && "through " + via, more && `and ${number(more)} more alike`, again && "as above"].filter(Boolean);
    return [(alternative ? "or " : "") + ["because ", "probably because ", "possibly because "][certainty], cause.text, cause.values, notes.join(" · ")];
  }

  function clause(link, cause, alternative, again) {
    const [word, text, values, notes] = wordsOf(link, cause, alternative, again), { certainty } = link;
    return element("li", certainty === 2 ? "possible" : "",
      element("span", certainty === 1 ? "unsure" : "word", word), element("span", cause.because || certainty === 2 ? "" : "root", text),
      ...values ? [" ", element("code", "", values)] : [], " ", element("span", "quiet", notes));
  }

  function drawDiff(change, most = MOST_LINES) {
    const all = change.diff.split("\n"), kinds = { "+": "plus", "-": "minus", "~": "tilde" };
    const block = element("pre", "");
    for (const [i, line] of all.slice(0, most).entries()) {
      const [, body, forces] = line.match(/^(.*?)( # forces replacement)?$/s);
      block.append(element("div", kinds[change.signs[i]] ?? (/^ *# /.test(body) ? "comment" : ""), body, ...forces ? [element("span", "forces", forces)] : []));
    }
    if (all.length > most) {
      const rest = element("button", "", `Show ${number(all.length - most)} more lines`);
      rest.addEventListener("click", () => block.replaceWith(drawDiff(change, Infinity)));
      block.append(element("div", "", rest));
    }
    return block;
  }

  function drawGraph(...first) {
    const listed = [...first, ...matches.map(match => match.row.block).filter(block => block >= 0)];
    graph = picture.draw(byId("graph"), plan.blocks, users, listed, block => pick(block, true));
    byId("drawn").textContent = (graph.drawn < graph.of ? `${graph.drawn} of ${number(graph.of)} blocks; search or filter for others · ` : "") + "an arrow leads to what depends on a block";
  }

  function pick(block, stay) {
    const find = () => lines.findIndex(line => line.match.row.block === block);
    if (find() < 0) clear(stay);
    select(find(), stay);
  }

  // clear keeps the selection.
  function clear(stay) {
    const was = lines[selected];
    search.value = "";
    moduleChoice.value = "*";
    actions.clear();
    for (const button of byId("actions").children) button.ariaPressed = false;
    filter(stay);
    const same = lines.findIndex(line => line.change && line.change === was?.change);
    select(same >= 0 ? same : lines.findIndex(line => line.match.row === was?.match.row), stay);
  }

  // The keys act wherever the focus is, short of what has a use of its own for them.
  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const inList = work => () => (list.focus({ preventScroll: true }), work());
    const page = Math.floor(list.clientHeight / ROW_HEIGHT), step = by => inList(() => select(selected + by));
    const keys = { Escape: inList(clear) }, { target } = event;
    if (target === search) {
      keys.ArrowDown = keys.ArrowUp = keys.Enter = step(0);
    } else if (target !== moduleChoice) {
      Object.assign(keys, { "/": () => (search.focus(), search.select()), j: step(1), k: step(-1) });
    }
    if (target !== search && target !== moduleChoice && !reading && !target.matches("#warnings:focus-visible, #notes:focus-visible")) {
      Object.assign(keys, {
        ArrowDown: step(1), ArrowUp: step(-1), PageDown: step(page), PageUp: step(-page), Home: step(-lines.length), End: step(lines.length),
        ArrowRight: inList(() => fold(false)), ArrowLeft: inList(() => fold(true)),
      });
    }
    if (target === list || target === document.body) {
      keys.Enter = keys[" "] = () => lines[selected]?.change ? detail.focus() : fold(unfolded.has(lines[selected]?.match.row));
    }
    if (keys[event.key]) event.preventDefault(), keys[event.key]();
  }

  function addFilters() {
    const counts = new Map(), modules = new Set();
    plan.blocks.forEach((block, i) => block.uses.forEach(used => users[used].push(i)));
    for (const row of plan.rows) {
      for (const action of actionsOf(row)) counts.set(action, (counts.get(action) ?? 0) + row.changes.length);
      const block = plan.blocks[row.block];
      if (!block) continue;
      // A block is drawn as its gravest action, and rows come in that order.
      if ((block.action ??= row.action) === row.action) block.count = (block.count ?? 0) + row.changes.length;
      else block.mixed = true;
      for (let path = block.module; path && !modules.has(path); path = path.replace(/\.?module\.[^.]*$/, "")) {
        modules.add(path);
      }
    }
    for (const [action, count] of counts) {
      const button = element("button", action, action, element("b", "", number(count)));
      Object.assign(button, { type: "button", ariaPressed: false });
      button.addEventListener("click", () => {
        actions.delete(action) || actions.add(action);
        button.ariaPressed = actions.has(action);
        filter();
      });
      byId("actions").append(button);
    }
    moduleChoice.append(new Option("All modules", "*"), new Option("Root module", ""));
    for (const path of [...modules].sort()) moduleChoice.append(new Option(path, path));
  }

  byId("time").textContent = plan.time;
  for (const warning of plan.warnings) byId("warnings").append(element("li", "", element("b", "", warning.label + " "), warning.text));
  byId("warnings").hidden = !plan.warnings.length;
  Object.assign(byId("notes"), { textContent: plan.notes.join(" "), hidden: !plan.notes.length });
  byId("theme").addEventListener("click", () => {
    const root = document.documentElement.dataset;
    root.theme = (root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "light" : "dark";
  });
  byId("enlarge").addEventListener("click", ({ target }) => {
    target.ariaPressed = byId("picture").classList.toggle("large");
    select(selected);
  });
  addFilters();
  search.addEventListener("input", () => filter());
  moduleChoice.addEventListener("change", () => filter());
  // A click focuses the detail too, and must leave the arrows to the list.
  let pointing = false;
  document.addEventListener("pointerdown", () => (pointing = true, reading = false));
  document.addEventListener("keydown", () => pointing = false, true);
  detail.addEventListener("focus", () => reading = !pointing);
  detail.addEventListener("blur", () => reading = false);
  // A row that is drawn anew under the pointer loses its click, so a short scroll draws nothing.
  list.addEventListener("scroll", () => firstToDraw() === firstDrawn || drawRows());
  document.addEventListener("keydown", onKey);
  filter();
  // For the same reason, a new size waits until a row that is being pressed has had its click.
  let pressing = false, resized = false;
  byId("rows").addEventListener("pointerdown", () => pressing = true);
  const release = () => setTimeout(() => {
    if (pressing && resized) drawRows();
    pressing = resized = false;
  });
  for (const end of ["pointerup", "pointercancel"]) document.addEventListener(end, release);
  new ResizeObserver(() => pressing ? resized = true : drawRows()).observe(list);
})();
