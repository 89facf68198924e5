// The parts of a task's page. Each gives nothing when it has nothing to show.

const NOTE_KINDS = { question: "asked", "sent-back": "sent it back" };

function workHeading(task, item, work, marks) {
  const cost = item?.cost_usd || task?.cost;
  const state = KINDS[item?.kind]?.name ?? task?.status.replace("_", " ");
  return html(
    "header",
    html("p.badges", state && plainBadge(state, item?.kind in KINDS ? "waits" : "plain"), marks.map(badge)),
    html("h2", { tabIndex: -1 }, nameOf(item ?? task)),
    html(
      "p.soft",
      dotted([
        html("code", (item ?? task).id),
        item?.branch && ["on ", html("code", item.branch)],
        item?.worktree && ["in the worktree ", html("code", { title: item.worktree }, item.worktree.split("/").pop())],
        task?.priority && `${task.priority} priority`,
        task?.severity && `${task.severity} issue`,
        task?.tags?.join(", "),
        work?.attempts > 0 && counted(work.attempts, "attempt"),
        cost > 0 && dollars(cost),
      ]),
    ),
  );
}

// A landed task's summary is how it closed, which its proof says better.
function request(item, work) {
  return (
    item.summary &&
    item.kind !== "landed" &&
    html(
      "div.request",
      { class: item.kind },
      html("strong", worded(item.summary)),
      work?.gate?.context && html("p.lines", worded(work.gate.context)),
      work?.failure && html("pre.lines", work.failure),
    )
  );
}

function noteRow(note) {
  const who = note.writer === "agent" ? "The agent" : (note.by ?? "Someone");
  return html(
    "li.quoted",
    html("small", dotted([`${who} ${NOTE_KINDS[note.kind] ?? "wrote"}`, note.at && when(note.at)])),
    h(Prose, { tree: note.text }),
  );
}

function changes({ item, diff, diff_is_cut: isCut }, commentOn) {
  if (!diff.files.length) return part("Changes", html("p.soft", "No file changed, apart from Stepwell's own records."));
  return part(
    [
      "Changes",
      html("span.soft", counted(diff.files.length + diff.more_files, "file")),
      lineCounts(diff.files),
      commentOn && commentHint(),
    ],
    (isCut || !diff.whole) &&
      html(
        "p.left-out",
        worded(
          `Some of this change is too large to show. Read the rest with ${isCut ? "git" : `\`stepwell review ${item.id}\``}.`,
        ),
      ),
    h(Diff, { diff, commentOn }),
  );
}

const taskLink = (byId, id) => (byId.has(id) ? html("a", { href: taskHash(byId.get(id)) }, nameOf(byId.get(id))) : id);

function whatWasAsked(work, detail) {
  const description = work?.description.length ? work.description : detail?.description;
  const commands = detail?.acceptance_commands?.map((command) => html("code", command));
  return [
    description?.length > 0 && part("Description", h(Prose, { tree: description })),
    commands && part("Acceptance commands", html("div.commands", commands)),
  ];
}

function whatWasSaid(work, notes) {
  const message = work?.last_message.length > 0 && html("div.quoted", h(Prose, { tree: work.last_message }));
  return [
    message && part("The agent's last message", message),
    notes.length > 0 && part("Notes", html("ul.notes", notes.map(noteRow))),
  ];
}

function sinceRejected(diff) {
  return diff && html("details.part.since", html("summary", "What changed since you sent it back"), h(Diff, { diff }));
}

function planPart(tree, commentOn) {
  const title = ["Plan", commentOn && commentHint()];
  return tree?.length > 0 && part(title, html("div.sheet", h(Prose, { tree, commentOn, name: "Plan" })));
}

function whyNoDiff(task, item) {
  const why = SAVED?.diffs ? "This copy has no diff for this task." : "This copy was saved without `--diffs`.";
  return SAVED && (item?.kind === "landed" || task?.result) && html("p.soft", worded(why));
}

function placeAndHistory(task, detail, byId) {
  const links = task?.after?.map((id) => html("li", taskLink(byId, id)));
  const moment = ([at, summary]) => html("li", html("time", { dateTime: at }, when(at)), html("span", worded(summary)));
  return [
    links && part("Waits for", html("ul", links)),
    detail?.timeline.length > 0 && part("Timeline", html("ol.timeline", detail.timeline.map(moment))),
  ];
}
