// The page: its bar, its two views, the address that says what is open, and the keys.

function readAddress() {
  const [name, id] = location.hash.slice(1).split("=");
  try {
    return { name, id: id && decodeURIComponent(id) };
  } catch {
    return { name };
  }
}

// The address is `#review`, `#review=ID`, `#project` or `#task=ID`. A task opens over the view that was there.
function usePlace(items) {
  const placeAfter = (old) => {
    const { name, id } = readAddress();
    const view = name === "review" || name === "project" ? name : old.view;
    return { view, task: name === "task" && id, chosen: name === "review" ? id : name === "task" && old.chosen };
  };
  const [place, setPlace] = useState(() => placeAfter({ view: items.length && readAddress().name !== "task" ? "review" : "project" }));
  useLayoutEffect(() => addEventListener("hashchange", () => setPlace(placeAfter)), []);
  function replace(hash) {
    history.replaceState(null, "", hash);
    setPlace(placeAfter);
  }
  return [place, replace];
}

// No update puts another item in the place of the one that is being read, where a click would then decide it.
function useCurrentItem(place, items) {
  const last = useRef();
  return useMemo(() => {
    last.current = place.chosen || (items.some((item) => item.id === last.current) ? last.current : items[0]?.id);
    return last.current;
  }, [place, items.length > 0]);
}

function Board() {
  const [{ round, outcome }, setActed] = useState({ round: 0 });
  const known = useBoard(round);
  const [settled, setSettled] = useState({});
  // What was just decided leaves the list at once, before the server's next answer.
  const items = inListOrder(known.items).filter((item) => settled.from !== known.items || !settled.ids.includes(item.id));
  const board = { ...known, items, round };
  const [place, replace] = usePlace(items);
  const [query, setQuery] = useState("");
  const current = useCurrentItem(place, items);
  const position = items.findIndex((item) => item.id === current);

  // An action can take minutes, so what follows it depends on where the person is by then.
  const afterAction = useRef();
  const onDone = (result) => afterAction.current(result);
  afterAction.current = ({ text, ids = [], refused }) => {
    setActed({ round: round + 1, outcome: { text, refused } });
    setSettled({ from: known.items, ids });
    if (place.task || place.view !== "review" || !ids.includes(current)) return;
    const next = [...items.slice(position + 1), ...items].find((item) => !ids.includes(item.id));
    replace(next ? reviewHash(next.id) : "#review");
  };
  const dismiss = () => setActed((old) => ({ round: old.round }));
  useLayoutEffect(() => addEventListener("hashchange", dismiss), []);
  function move(step) {
    if (!items[position + step]) return;
    dismiss();
    replace(reviewHash(items[position + step].id));
  }
  useKeys(place.view === "review" && move);
  useEffect(() => {
    document.title = `${items.length ? `(${items.length}) ` : ""}${board.project.name} · Stepwell`;
  });
  useLayoutEffect(() => {
    scrollTo(0, 0);
    document.querySelector('.item[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
    if (place.chosen) document.querySelector(".pane h2")?.focus({ preventScroll: true });
  }, [place.view, place.chosen]);

  function onQuery(text) {
    setQuery(text);
    if (place.view !== "project") replace("#project");
  }
  const notices = [
    board.stale && html("p.notice.stale", { role: "alert" }, html("strong", `Not current since ${when(board.stale.since)}. `), worded(board.stale.why)),
    html("div", { role: "status" }, outcome && html("p.notice.outcome", { class: outcome.refused && "refused" },
      html("span.lines", worded(outcome.text)),
      html("button.quiet", { onClick: dismiss }, "Dismiss"))),
  ];
  return [
    html("div.top", bar(board, place.view, query, onQuery), !place.task && notices),
    html("main",
      html("div", { hidden: place.view !== "review" }, h(ReviewView, { board, current, chosen: Boolean(place.chosen), onDone })),
      html("div", { hidden: place.view !== "project" }, h(ProjectView, { board, query, clearQuery: () => setQuery("") }))),
    place.task && h(Modal, { label: "Task", wide: true, onClose: () => replace(place.chosen ? reviewHash(place.chosen) : `#${place.view}`) },
      html("div.top", notices), h(Work, { key: place.task, id: place.task, board, onDone })),
  ];
}

function bar({ project, items, stale }, view, query, onQuery) {
  const tab = (name, ...children) => html("a", { href: `#${name}`, "aria-current": view === name && "page" }, ...children);
  const freshness = SAVED ? `Saved ${when(SAVED.at)}` : stale ? "Not current" : EMBEDDED.may_act ? "Live" : "Live, read-only";
  return html("header.bar",
    html("h1", project.name),
    html("nav", { "aria-label": "Views" }, tab("review", "Review", items.length > 0 && html("span.total", count(items.length))), tab("project", "Project")),
    html("p.facts", dotted([project.branch ?? "detached HEAD", counted(project.tasks.length, "task"),
      project.cost && `${dollars(project.cost)} spent unattended`, project.paused && "paused"])),
    html("p", { id: "freshness", class: SAVED ? null : stale ? "lost" : "live" }, freshness),
    html("input", { id: "filter", type: "search", value: query, "aria-label": "Filter tasks", placeholder: "Filter tasks  /", onInput: (event) => onQuery(event.target.value) }));
}

// No single key decides anything: `a` only goes to the button.
function useKeys(move) {
  useLayoutEffect(() => {
    function onKey(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const dialog = document.querySelector("dialog");
      if (event.target.matches("input, textarea")) {
        if (event.key === "Escape" && !dialog && event.target.matches(".controls *")) document.querySelector(".pane h2").focus({ preventScroll: true });
        return;
      }
      const focus = (selector) => () => (dialog ?? document).querySelector(selector)?.focus();
      const keys = { "/": focus("#filter"), c: focus(".add"), r: focus(".decision textarea"), a: focus(".decision .primary") };
      if (move && !dialog) Object.assign(keys, { j: () => move(1), k: () => move(-1) });
      if (!(event.key in keys)) return;
      event.preventDefault();
      keys[event.key]();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}

render(h(Board), document.getElementById("board"));
