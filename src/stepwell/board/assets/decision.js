// The bar in which a person decides. Each action carries the digest of what the page is showing.

const VERBS = {
  approve: { label: "Approve", doing: "Approving…", look: "primary" },
  accept: { label: "Accept", doing: "Checking and accepting…", look: "primary" },
  reopen: { label: "Try again", doing: "Sending…", look: "primary", sendsText: true },
  note: { label: "Add note", doing: "Sending…", needsText: true },
  reject: { label: "Reject", doing: "Sending it back…", look: "danger", needsText: true },
  undo: {
    label: "Undo",
    doing: "Taking it back…",
    look: "danger",
    sendsText: true,
    confirm: "This makes a commit that takes the task's changes back.",
  },
};
const ANSWER = { ...VERBS.note, label: "Answer", look: "primary" };
const canAct = (item) => Boolean(EMBEDDED.may_act) && (item.verbs ?? []).some((verb) => verb in VERBS);
const takesComments = (item) => canAct(item) && item.verbs.some((verb) => verb === "reject" || verb === "undo");

function whyReadOnly() {
  if (SAVED) return "This is a saved copy. To decide, type:";
  if (!HAS_WORK) return "To see the work and decide here, open the address that `stepwell board` printed. Or type:";
  if (EMBEDDED.may_act) return "The work could not be loaded, so nothing can be decided here. To decide, type:";
  return "This board only reads, since no person started it in a terminal. To decide, type:";
}

function Commands({ item }) {
  return (
    item.actions.length > 0 &&
    html(
      "footer.decision",
      html("small", worded(whyReadOnly())),
      html(
        "div.commands",
        item.actions.map((command) => html("code", command)),
      ),
    )
  );
}

// The landed tasks that this one waits for, which accepting it brings in too.
function comingAlong(id, byId) {
  const ids = new Set([id]);
  for (const each of ids) {
    for (const before of byId.get(each)?.after ?? []) if (byId.get(before)?.review === "landed") ids.add(before);
  }
  return [...ids].slice(1).map((each) => nameOf(byId.get(each)));
}

// `blocked` says why nothing can be decided just now.
function Decision({ work: { item, digest }, byId, blocked, onDone }) {
  const draft = useDraft(item.id);
  const [{ doing, error, asking }, setState] = useState({});
  const field = useRef();
  const comments = writtenComments(draft).map(([, comment]) => comment);
  const isQuestion = item.kind === "question";
  const verbs = Object.keys(VERBS).filter((verb) => item.verbs.includes(verb));
  const verbOf = (verb) => (verb === "note" && isQuestion ? ANSWER : VERBS[verb]);

  async function act(verb) {
    if (doing || blocked) return;
    const { needsText, sendsText, confirm } = verbOf(verb);
    const hasText = draft.text.trim() || comments.length > 0;
    if (needsText && !hasText) {
      field.current.focus();
      return setState({
        error:
          verb === "reject"
            ? "Say what should change, here or on a line. The agent reads it first."
            : "Write it here first.",
      });
    }
    const along = verb === "accept" ? comingAlong(item.id, byId) : [];
    const warning = [
      confirm,
      along.length > 0 && `This also accepts what it waits for: ${along.join(", ")}.`,
      hasText && !needsText && !sendsText && "What you wrote will not be sent.",
    ]
      .filter(Boolean)
      .join(" ");
    if (warning && asking?.verb !== verb) return setState({ asking: { verb, warning } });
    setState({ doing: verbOf(verb).doing });
    try {
      const text = await send({ verb, shown: { [item.id]: digest }, text: draft.text, comments });
      drafts.clear(item.id);
      setState({});
      onDone({ text, ids: verb === "note" && !isQuestion ? [] : [item.id] });
    } catch (refusal) {
      if (field.current) setState({ error: refusal.message });
      else onDone({ text: `${nameOf(item)}: ${refusal.message}`, refused: true }); // the person has moved on
    }
  }

  const textVerb = isQuestion ? "note" : ["reject", "note"].find((verb) => verbs.includes(verb));
  const prompt = isQuestion
    ? "Your answer"
    : ({ reject: "What should change?", note: "A note for the agent" }[textVerb] ?? "Why it should be undone");
  // aria-disabled, unlike disabled, lets a button keep the focus.
  const button = (verb) =>
    html(
      "button",
      { class: verbOf(verb).look, "aria-disabled": Boolean(doing || blocked), onClick: () => act(verb) },
      verbOf(verb).label,
      asking?.verb === verb && " anyway",
    );
  return html(
    "footer.decision",
    blocked,
    refusalShown(error),
    html("p.soft", { role: "status" }, doing ?? (asking && `${asking.warning} Press the button again to go on.`)),
    h(CommentList, { id: item.id }),
    html(
      "div.controls",
      html("textarea", {
        ref: field,
        value: draft.text,
        readOnly: Boolean(doing),
        rows: Math.min(6, draft.text.split("\n").length),
        "aria-label": prompt,
        placeholder: prompt,
        onInput: (event) => drafts.change(item.id, { text: event.target.value }),
        onKeyDown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && textVerb && act(textVerb),
      }),
      verbs.reverse().map(button),
    ),
  );
}
