// The view of the whole project: what is next, the phases, the tasks by status, and what is amiss.

const COLUMNS = {
  "To review": ["gate", "question", "landed"],
  "In progress": ["in_progress", "claimed"],
  Ready: ["ready"],
  Waiting: ["waiting"],
  Blocked: ["blocked", "parked"],
  Finished: ["done", "dropped"],
};
const NEXT = {
  gate: "Approve or reject",
  resume: "Go on with",
  blocker: "Fix the blocker",
  start: "Start",
  "fix-checks": "Fix the checks.",
  "close-phase": "Close the phase.",
  blocked: "Nothing is ready:",
};
const FIRST_STEPS = [
  ['stepwell add "Title"', "adds one task."],
  ["stepwell import PATH", "brings in the tasks that you have, such as a Markdown checklist."],
  ["stepwell plan apply FILE", "turns a plan into phases and steps."],
];

// Landed work is still pending on this branch, but what matters is that it waits for a person.
const stateOf = (task) => task.review ?? task.status;

function ProjectView({ board, query, clearQuery }) {
  const { project, byId } = board;
  const { tasks, isUsed, isComplete } = useFiltered(board, query);
  const isEmpty = project.next.action === "bootstrap";
  return html(
    "div.project",
    isUsed
      ? html(
          "p.matches",
          { role: "status" },
          tasks.length
            ? `${count(tasks.length)} of ${counted(project.tasks.length, "task")} match.`
            : isComplete
              ? `No task matches “${query.trim()}”.`
              : "Searching…",
          html("button.quiet", { onClick: clearQuery }, "Clear the filter"),
        )
      : [
          isEmpty ? firstSteps() : nextStep(board),
          project.phases.length > 0 && h(Phases, { phases: project.phases }),
          panels(board),
        ],
    tasks.length > 0 && columns(tasks, board),
    h(Graph, { tasks, byId }),
  );
}

const firstSteps = () =>
  html(
    "section.box.first",
    { id: "next" },
    html("h2", "Nothing is planned yet"),
    html("p", "Tell your agent what you want to build and ask it to plan the work, or type one of these:"),
    html(
      "ul",
      FIRST_STEPS.map(([command, does]) => html("li", html("code", command), ` ${does}`)),
    ),
  );

function nextStep({ project: { next }, items, byId }) {
  // What has landed is not started again, whatever this branch says.
  const isReview = items.length > 0 && (!next.task || byId.get(next.task)?.review);
  return html(
    "p.box",
    { id: "next" },
    html("span.label", "Next"),
    isReview && next.action !== "fix-checks"
      ? html(
          "a",
          { href: "#review" },
          `Review the ${items.length === 1 ? "item that waits" : `${count(items.length)} items that wait`} for you`,
        )
      : [
          html("span", NEXT[next.action], " ", next.task && taskLink(byId, next.task), " ", worded(next.reason)),
          next.command && html("code", next.command),
        ],
  );
}

// A long plan is shown from just before its current phase.
function Phases({ phases }) {
  const [all, setAll] = useState(false);
  const current = phases.findIndex((phase) => phase.state === "current");
  const start = Math.max(0, Math.min(current < 0 ? Infinity : current - 1, phases.length - 5));
  return html(
    "section.phases",
    { "aria-label": "Phases" },
    html(
      "ul",
      (all ? phases : phases.slice(start, start + 5)).map(({ number, title, state, done, total }) =>
        html(
          "li.box",
          { key: number, class: state },
          html("strong", `Phase ${number}: ${title}`),
          html("progress", { value: done, max: total || 1, "aria-label": `Phase ${number}` }),
          html("small", `${count(done)} of ${counted(total, "step")} · ${state}`),
        ),
      ),
    ),
    phases.length > 5 &&
      html(
        "button.more",
        { onClick: () => setAll(!all) },
        all ? "Show fewer phases" : `Show all ${count(phases.length)} phases`,
      ),
  );
}

function panels({ project, byId }) {
  const panel = (title, items, draw) =>
    items.length > 0 &&
    html(
      "section.box",
      { key: title },
      html("h2", `${title} · ${count(items.length)}`),
      h(ShortList, { items, first: 4, draw }),
    );
  return html(
    "div.panels",
    panel("Held", project.claims, (claim) => [
      taskLink(byId, claim.task),
      html(
        "small",
        dotted([
          `${claim.owner} in ${claim.worktree}`,
          `since ${when(claim.since)}`,
          claim.expired && "expired",
          claim.stage,
        ]),
      ),
    ]),
    panel("Drift", project.findings, (finding) => [
      plainBadge(finding.level, finding.level === "alarm" ? "unchecked" : "plain"),
      ` ${finding.type}`,
      html("small", `Expected ${finding.expected}; found ${finding.actual}. `, html("code", finding.fix)),
    ]),
    panel("Unreadable", project.problems, worded),
    panel("Documents", project.documents, (each) => [
      each.path.split("/").pop(),
      html("small", each.waits ?? each.status),
    ]),
  );
}

function columns(tasks, { items }) {
  const waiting = new Map(items.map((item) => [item.id, item]));
  return html(
    "div.columns",
    Object.entries(COLUMNS).map(([title, states]) => {
      const found = tasks.filter((task) => states.includes(stateOf(task)));
      return (
        found.length > 0 &&
        html(
          "section",
          { key: title },
          html("h2", `${title} · ${count(found.length)}`),
          h(ShortList, {
            items: found,
            first: 12,
            name: (task) => task.id,
            draw: (task) => card(task, waiting.get(task.id)),
          }),
        )
      );
    }),
  );
}

function card(task, item) {
  const marks = item?.kind === "landed" ? marksOfItem(item) : marksOfTask(task);
  const state = KINDS[task.review]?.name ?? (["claimed", "parked", "dropped"].includes(task.status) && task.status);
  const facts = [task.priority, task.severity, task.halt && "halt", ...(task.tags ?? [])].filter(Boolean);
  return html(
    "a.card",
    { href: taskHash(task), class: `${stateOf(task)} ${marks[0]?.tone ?? ""}` },
    html("strong", nameOf(task)),
    html(
      "span.badges",
      state && plainBadge(state, item ? "waits" : "plain"),
      marks.map(badge),
      facts.map((fact) => plainBadge(fact)),
    ),
    html(
      "small",
      dotted([task.why && task.review !== "landed" ? worded(task.why) : task.id, task.cost && dollars(task.cost)]),
    ),
  );
}
