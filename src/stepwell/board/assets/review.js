// The view that the board opens on: what waits for a person, beside the item that they are judging.

const inListOrder = (items) => Object.keys(KINDS).flatMap((kind) => items.filter((item) => item.kind === kind));
const KEYS = [
  ["j k", "next and previous item"],
  ["c", "go to the lines"],
  ["↑ ↓ ⏎", "pick one, and comment"],
  ["r", "write a reason"],
  ["a", "go to Approve or Accept"],
];

// `chosen` is true when the address names the item. A narrow window then shows it instead of the list.
function ReviewView({ board, current, chosen, onDone }) {
  const [accepting, setAccepting] = useState(false);
  if (!board.items.length && !chosen) {
    return html(
      "div.empty",
      html("h2", "Nothing waits for you"),
      html("p", worded("Plans to approve, questions, and the work of `stepwell run` appear here.")),
      html("a", { href: "#project" }, "See the project"),
    );
  }
  function group([kind, { group: title }]) {
    const items = board.items.filter((item) => item.kind === kind);
    return (
      items.length > 0 &&
      html(
        "section",
        { key: kind },
        html(
          "header",
          html("h2", `${title} · ${count(items.length)}`),
          kind === "landed" &&
            items.length > 1 &&
            EMBEDDED.may_act &&
            html("button.quiet", { onClick: () => setAccepting(true) }, "Accept all…"),
        ),
        html(
          "ul",
          items.map((item) => html("li", { key: item.id }, inboxRow(item, item.id === current))),
        ),
      )
    );
  }
  function accepted(result) {
    setAccepting(false);
    onDone(result);
  }
  return html(
    "div.review",
    { class: chosen && "chosen" },
    html(
      "nav.inbox",
      { "aria-label": "What waits for you" },
      Object.entries(KINDS).map(group),
      EMBEDDED.may_act &&
        html(
          "dl.keys",
          KEYS.map(([keys, does]) => [
            html(
              "dt",
              keys.split(" ").map((key) => html("kbd", key)),
            ),
            html("dd", does),
          ]),
        ),
    ),
    html(
      "div.pane",
      html("a.back", { href: "#review" }, `← All that waits (${count(board.items.length)})`),
      current && h(Work, { key: current, id: current, board, onDone }),
    ),
    accepting &&
      h(AcceptAll, {
        items: board.items.filter((item) => item.kind === "landed"),
        onClose: () => setAccepting(false),
        onDone: accepted,
      }),
  );
}

function inboxRow(item, isCurrent) {
  const marks = item.kind === "parked" ? [] : marksOfItem(item);
  return html(
    "a.item",
    { href: reviewHash(item.id), "aria-current": isCurrent },
    html("strong", nameOf(item)),
    item.summary && item.kind !== "landed" && html("small", worded(item.summary)),
    marks.length > 0 && html("span.badges", marks.map(badge)),
  );
}
