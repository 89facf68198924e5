
const COLUMNS = {
  "In progress": ["in_progress", "claimed"],
  Ready: ["ready"],
  Waiting: ["waiting"],
  Blocked: ["blocked", "parked"],
  Finished: ["done", "dropped"],
};
const FIRST_CARDS = 12;
const FIRST_ROWS = 4;
const POLL_MILLISECONDS = 2000;

let { project, details } = JSON.parse(document.getElementById("data").textContent);
let byId = new Map();
const lengths = new Map();
const filter = document.getElementById("filter");
const dialog = document.getElementById("detail");

function link(id, place) {
  const task = byId.get(id);
  return task ? html("a", { href: hashOf(task), id: `${place}-${id}` }, nameOf(task)) : id;
}

// Only the first items are drawn, so the page costs the same at ten tasks and at ten thousand.
function list(name, items, first, draw) {
  const length = lengths.get(name) ?? first;
  const more = html("button", { id: `more-${name}` }, `Show more (${count(items.length - length)} left)`);
  more.onclick = () => {
    lengths.set(name, length + 100);
    render();
  };
  return [html("ul", {}, items.slice(0, length).map((item) => html("li", {}, draw(item)))), items.length > length && more];
}

function card(task) {
  const tags = [task.priority, task.severity, task.halt && "halt", task.result, task.cost && dollars(task.cost)];
  if (["claimed", "parked", "dropped"].includes(task.status)) tags.unshift(task.status);
  return html("a", { class: `card ${task.status}`, href: hashOf(task), id: `card-${task.id}` },
    nameOf(task),
    html("small", {}, tags.filter(Boolean).map((tag) => html("span", { class: "tag" }, tag)), task.why ?? task.id));
}

function panel(title, items, draw) {
  return items.length > 0 && html("section", { class: "box" },
    html("h2", {}, `${title} · ${count(items.length)}`), list(title, items, FIRST_ROWS, draw));
}

function panels() {
  return [
    panel("Waiting for you", project.gates, (gate) =>
      [gate.question, html("small", {}, html("code", {}, `stepwell approve ${gate.target}`))]),
    panel("Held", project.claims, (claim) => [
      link(claim.task, "claim"),
      html("small", {}, `${claim.owner} in ${claim.worktree}, since ${when(claim.since)}`, claim.expired && " (expired)"),
      claim.stage && html("small", {}, claim.stage),
    ]),
    panel("Drift", project.findings, (finding) => [
      html("span", { class: `tag ${finding.level}` }, finding.level), finding.type,
      html("small", {}, `Expected ${finding.expected}; found ${finding.actual}. `, html("code", {}, finding.fix)),
    ]),
    panel("Unreadable", project.problems, (problem) => problem),
    panel("Documents", project.documents, (each) =>
      [each.path.split("/").pop(), html("small", {}, each.waits ?? each.status)]),
  ];
}

function phase({ number, title, state, done, total }) {
  return html("div", { class: `box ${state}` },
    html("strong", {}, `Phase ${number}: ${title}`),
    html("progress", { value: done, max: total || 1, "aria-label": `Phase ${number}` }),
    html("small", {}, `${count(done)} of ${count(total)} steps · ${state}`));
}

function render() {
  const focused = document.activeElement?.id;
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const tasks = project.tasks.filter((task) =>
    words.every((word) => `${task.id} ${nameOf(task)} ${task.status} ${task.priority ?? ""}`.toLowerCase().includes(word)));
  const { next } = project;
  byId = new Map(project.tasks.map((task) => [task.id, task]));
  document.title = `${project.name} · Stepwell`;
  show("name", project.name);
  show("facts", [project.branch ?? "detached HEAD", `${count(project.tasks.length)} tasks`,
    project.cost && `${dollars(project.cost)} spent unattended`, project.paused && "paused"].filter(Boolean).join(" · "));
  show("next", html("strong", {}, `Next: ${next.action} `), next.task && link(next.task, "next"), ` ${next.reason}`);
  show("phases", project.phases.map(phase));
  show("panels", panels());
  show("columns", Object.entries(COLUMNS).map(([title, statuses]) => {
    const found = tasks.filter((task) => statuses.includes(task.status));
    return html("section", {}, html("h2", {}, `${title} · ${count(found.length)}`), list(title, found, FIRST_CARDS, card));
  }));
  show("graph", graph(tasks, byId));
  if (focused) document.getElementById(focused)?.focus();
}

async function showDetail() {
  const hash = location.hash;
  const task = project.tasks.find((each) => hashOf(each) === hash);
  if (!task) return dialog.open && dialog.close();
  const detail = details ? details[task.id] : await (await fetch(`/tasks/${encodeURIComponent(task.id)}`)).json();
  if (hash !== location.hash) return;
  const part = (title, items) =>
    items.length > 0 && html("section", {}, html("h3", {}, title), html("ul", {}, items.map((item) => html("li", {}, item))));
  const close = html("button", {}, "Close");
  close.onclick = () => dialog.close();
  show("detail", close,
    html("h2", { id: "detail-title" }, nameOf(task)),
    html("small", {}, [statusOf(task), task.result, task.why, detail.path].filter(Boolean).join(" · ")),
    part("Description", detail.body ? [html("pre", {}, detail.body)] : []),
    part("Waits for", (task.after ?? []).map((id) => link(id, "after"))),
    part("Evidence", detail.evidence),
    part("Cost", task.cost ? [dollars(task.cost)] : []),
    part("Timeline", detail.timeline.map(([at, summary]) => [html("time", { datetime: at }, when(at)), summary])));
  if (!dialog.open) dialog.showModal();
  close.focus();
}

async function keepCurrent(last) {
  const started = performance.now();
  try {
    const response = document.hidden ? null : await fetch("/project.json");
    const text = response ? await response.text() : last;
    if (response && !response.ok) throw new Error(text);
    if (text !== last) {
      project = JSON.parse(text);
      render();
      showDetail();
    }
    last = text;
    show("freshness", "Live");
  } catch (error) {
    show("freshness", `Not current: ${error.message}`);
  }
  // A large project is asked less often, so that watching it costs little.
  setTimeout(keepCurrent, Math.max(POLL_MILLISECONDS, 5 * (performance.now() - started)), last);
}

let opener = null;
filter.oninput = render;
addEventListener("click", (event) => {
  if (!dialog.open) opener = event.target.closest("a")?.id;
});
addEventListener("hashchange", showDetail);
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filter && !dialog.open) {
    event.preventDefault();
    filter.focus();
  }
});
dialog.onclose = () => {
  history.replaceState(null, "", location.pathname);
  document.getElementById(opener)?.focus();
};
render();
showDetail();
if (details) show("freshness", "A saved copy");
else keepCurrent();
