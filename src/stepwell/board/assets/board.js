// The page as a whole. This file comes last, and starts it.

function Board() {
  const [{ round, outcome }, setActed] = useState({ round: 0 });
  const known = useBoard(round);
  const [settled, setSettled] = useState({});
  // What was just decided leaves the list at once, before the server's next answer.
  const items = inListOrder(known.items).filter(
    (item) => settled.from !== known.items || !settled.ids.includes(item.id),
  );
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
  const notices = noticesOf(board.stale, outcome, dismiss);
  return [
    html("div.top", bar(board, place.view, query, onQuery), !place.task && notices),
    html(
      "main",
      html(
        "div",
        { hidden: place.view !== "review" },
        h(ReviewView, { board, current: place.view === "review" && current, chosen: Boolean(place.chosen), onDone }),
      ),
      html(
        "div",
        { hidden: place.view !== "project" },
        h(ProjectView, { board, query, clearQuery: () => setQuery("") }),
      ),
    ),
    place.task &&
      h(
        Modal,
        {
          label: "Task",
          wide: true,
          onClose: () => replace(place.chosen ? reviewHash(place.chosen) : `#${place.view}`),
        },
        html("div.top", notices),
        h(Work, { key: place.task, id: place.task, board, onDone }),
      ),
  ];
}

render(h(Board), document.getElementById("board"));
