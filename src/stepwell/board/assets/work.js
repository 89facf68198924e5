// One task or gate in full: what is asked, the proof, the plan, the diff and the history, with the decision below.

const KINDS = {
  gate: { name: "Needs approval", group: "Approvals" },
  question: { name: "Question", group: "Questions" },
  landed: { name: "Landed", group: "Landed" },
  parked: { name: "Parked", group: "Parked" },
};

// Work that changes while a person judges it is not swapped under their eyes: they ask for the new version.
function useShownWork(latest) {
  const held = useRef();
  const [, redraw] = useState();
  const waits = (work) => work && work.item.kind in KINDS;
  if (!(waits(held.current) && waits(latest)) || held.current.digest === latest.digest) held.current = latest;
  return [held.current, held.current !== latest && (() => redraw((held.current = latest)))];
}

function whyBlocked(showLatest, stale) {
  if (!showLatest) return stale && html("p.error", "The page is not current, so nothing can be decided.");
  const button = html("button", { onClick: showLatest }, "Show the new version");
  return html("p.changed", { role: "alert" }, "This has changed since you opened it. ", button);
}

// `task` is its card, `detail` what any reader may know of it, and `work` what needs the secret. Each may be missing.
function Work({ id, board: { byId, items, round, stale }, onDone }) {
  const task = byId.get(id);
  const detail = useTask(task, round);
  const { work: latest, plan, notes = [], evidence, loading, error } = useWork(id, round);
  const [work, showLatest] = useShownWork(latest);
  const item = work?.item ?? items.find((each) => each.id === id);
  if (!item && !task) return html("p.empty", loading ? "Loading…" : "This no longer waits for you.");

  const marks = item?.result || !task ? marksOfItem(item) : marksOfTask(task);
  const commentOn = work && takesComments(item) ? id : null;
  const parts = [
    item?.kind in KINDS ? request(item, work) : task?.why && html("p.request", worded(task.why)),
    work?.rejected_for && part("You sent it back before", html("p.lines.quoted", work.rejected_for)),
    h(ProofBox, {
      marks,
      proof: item?.proof ?? detail?.proof,
      verdict: work?.verdict,
      remarks: work?.remarks ?? item?.remarks ?? detail?.remarks ?? [],
      evidence: evidence ?? detail?.evidence ?? [],
    }),
    whatWasAsked(work, detail),
    whatWasSaid(work, notes),
    sinceRejected(work?.since_rejected),
    planPart(work?.plan ?? plan, commentOn),
    work?.diff ? changes(work, commentOn) : whyNoDiff(task, item),
    placeAndHistory(task, detail, byId),
  ];
  const blocked = whyBlocked(showLatest, stale);
  const decision = work && canAct(item) ? h(Decision, { work, byId, blocked, onDone }) : item && h(Commands, { item });
  return html(
    "article.work",
    { "aria-busy": loading },
    workHeading(task, item, work, marks),
    error && !stale && html("p.lines.error", { role: "alert" }, worded(error)),
    loading ? html("p.soft", "Loading…") : [html("div.parts", parts), decision],
  );
}
