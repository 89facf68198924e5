// Accepting all landed work. The dialog lists it, and only those versions are accepted.

function AcceptAll({ items, onClose, onDone }) {
  const [{ works, doing, error }, setState] = useState({});
  async function load() {
    const found = [];
    for (const item of items) found.push(JSON.parse(await ask(workAddress(item.id))).work);
    setState({ works: found.filter((work) => work?.item.kind === "landed") });
  }
  useEffect(() => void load().catch((refusal) => setState({ error: refusal.message })), []);

  async function accept() {
    if (doing) return;
    setState({ works, doing: true });
    const shown = Object.fromEntries(works.map((work) => [work.item.id, work.digest]));
    onDone(
      await send({ verb: "accept-all", shown }).then(
        (text) => ({ text, ids: Object.keys(shown) }),
        (refusal) => ({ text: refusal.message, refused: true }),
      ),
    );
  }
  const row = ({ item }) =>
    html(
      "li",
      html("span", nameOf(item)),
      writtenComments(drafts.of(item.id)).length > 0 && plainBadge("has unsent comments", "doubtful"),
      marksOfItem(item).map(badge),
    );
  return h(
    Modal,
    { label: "Accept all landed work", onClose },
    html("h2", "Accept all landed work"),
    html("ul.accepting", works?.map(row)),
    refusalShown(error),
    html("p.soft", { role: "status" }, doing ? VERBS.accept.doing : !works && !error && "Loading…"),
    works &&
      html(
        "button.primary",
        { "aria-disabled": Boolean(doing), onClick: accept },
        `Accept ${counted(works.length, "task")}`,
      ),
  );
}
