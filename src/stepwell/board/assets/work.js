// One task or gate in full: what is asked, the proof, the plan, the diff and the history, with the decision below.

const KINDS = {
  gate: { name: "Needs approval", group: "Approvals" },
  question: { name: "Question", group: "Questions" },
  landed: { name: "Landed", group: "Landed" },
  parked: { name: "Parked", group: "Parked" },
};
const NOTE_KINDS = { question: "asked", "sent-back": "sent it back" };

// Work that changes while a person judges it is not swapped under their eyes: they ask for the new version.
function useShownWork(latest) {
  const held = useRef();
  const [, redraw] = useState();
  const waits = (work) => work && work.item.kind in KINDS;
  if (!(waits(held.current) && waits(latest)) || held.current.digest === latest.digest) held.current = latest;
  return [held.current, held.current !== latest && (() => redraw((held.current = latest)))];
}

function Work({ id, board, onDone }) {
  const task = board.byId.get(id);
  const detail = useTask(task, board.round);
  const { work: latest, plan: taskPlan, notes = [], evidence, loading, error } = useWork(id, board.round);
  const [work, showLatest] = useShownWork(latest);
  const item = work?.item ?? board.items.find((each) => each.id === id);
  if (!item && !task) return html("p.empty", loading ? "Loading…" : "This no longer waits for you.");

  const marks = item?.result || item?.proof ? marksOfItem(item) : task ? marksOfTask(task) : [];
  const commentOn = work && takesComments(item) ? id : null;
  const description = work?.description.length ? work.description : detail?.description;
  const plan = work?.plan ?? taskPlan;
  const blocked = showLatest
    ? html("p.changed", { role: "alert" }, "This has changed since you opened it. ", html("button", { onClick: showLatest }, "Show the new version"))
    : board.stale && html("p.error", "The page is not current, so nothing can be decided.");
  return html("article.work", { "aria-busy": loading },
    workHeading(task, item, work, marks),
    error && !board.stale && html("p.lines.error", { role: "alert" }, worded(error)),
    loading ? html("p.soft", "Loading…") : html("div.parts",
      item?.kind in KINDS ? request(item, work) : task?.why && html("p.request", worded(task.why)),
      work?.rejected_for && part("You sent it back before", html("p.lines.quoted", work.rejected_for)),
      h(ProofBox, {
        marks, proof: item?.proof ?? detail?.proof, verdict: work?.verdict,
        remarks: work?.remarks ?? item?.remarks ?? detail?.remarks ?? [], evidence: evidence ?? detail?.evidence ?? [],
      }),
      description?.length > 0 && part("Description", h(Prose, { tree: description })),
      detail?.acceptance_commands && part("Acceptance commands", html("div.commands", detail.acceptance_commands.map((each) => html("code", each)))),
      work?.last_message.length > 0 && part("The agent's last message", html("div.quoted", h(Prose, { tree: work.last_message }))),
      notes.length > 0 && part("Notes", html("ul.notes", notes.map(noteRow))),
      work?.since_rejected && html("details.part.since", html("summary", "What changed since you sent it back"), h(Diff, { diff: work.since_rejected })),
      plan?.length > 0 && part(["Plan", commentOn && commentHint()], html("div.sheet", h(Prose, { tree: plan, commentOn, name: "Plan" }))),
      work?.diff && changes(work, commentOn),
      SAVED && !work?.diff && (item?.kind === "landed" || task?.result) && html("p.soft", worded(
        SAVED.diffs ? "This copy has no diff for this task." : "This copy was saved without `--diffs`.")),
      task?.after && part("Waits for", html("ul", task.after.map((each) => html("li", taskLink(board.byId, each))))),
      detail?.timeline.length > 0 && part("Timeline", html("ol.timeline", detail.timeline.map(([at, summary]) =>
        html("li", html("time", { dateTime: at }, when(at)), html("span", worded(summary))))))),
    item && !loading && (work && canAct(item) ? h(Decision, { work, byId: board.byId, blocked, onDone }) : h(Commands, { item })));
}

function workHeading(task, item, work, marks) {
  const cost = item?.cost_usd || task?.cost;
  const state = KINDS[item?.kind]?.name ?? task?.status.replace("_", " ");
  return html("header",
    html("p.badges", state && plainBadge(state, item?.kind in KINDS ? "waits" : "plain"), marks.map(badge)),
    html("h2", { tabIndex: -1 }, nameOf(item ?? task)),
    html("p.soft", dotted([
      html("code", (item ?? task).id),
      item?.branch && ["on ", html("code", item.branch)],
      item?.worktree && ["in the worktree ", html("code", { title: item.worktree }, item.worktree.split("/").pop())],
      task?.priority && `${task.priority} priority`,
      task?.severity && `${task.severity} issue`,
      task?.tags?.join(", "),
      work?.attempts > 0 && counted(work.attempts, "attempt"),
      cost > 0 && dollars(cost),
    ])));
}

// A landed task's summary is how it closed, which its proof says better.
function request(item, work) {
  return item.summary && item.kind !== "landed" && html("div.request", { class: item.kind },
    html("strong", worded(item.summary)), work?.gate?.context && html("p.lines", worded(work.gate.context)));
}

function noteRow(note) {
  const who = note.writer === "agent" ? "The agent" : note.by ?? "Someone";
  return html("li.quoted", html("small", dotted([`${who} ${NOTE_KINDS[note.kind] ?? "wrote"}`, note.at && when(note.at)])), h(Prose, { tree: note.text }));
}

function changes({ item, diff, diff_is_cut: isCut }, commentOn) {
  if (!diff.files.length) return part("Changes", html("p.soft", "No file changed, apart from Stepwell's own records."));
  return part(["Changes", html("span.soft", counted(diff.files.length + diff.more_files, "file")), lineCounts(diff.files), commentOn && commentHint()],
    (isCut || !diff.whole) && html("p.left-out", worded(
      `Some of this change is too large to show. Read the rest with ${isCut ? "git" : `\`stepwell review ${item.id}\``}.`)),
    h(Diff, { diff, commentOn }));
}

const taskLink = (byId, id) => (byId.has(id) ? html("a", { href: taskHash(byId.get(id)) }, nameOf(byId.get(id))) : id);
