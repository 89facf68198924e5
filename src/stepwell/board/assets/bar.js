// What stays at the top of the window: the views, the filter, and what a person must not miss.

function bar({ project, items, stale }, view, query, onQuery) {
  const tab = (name, ...children) =>
    html("a", { href: `#${name}`, "aria-current": view === name && "page" }, ...children);
  const live = EMBEDDED.may_act ? "Live" : "Live, read-only";
  const freshness = stale ? "Not current" : live;
  return html(
    "header.bar",
    html("h1", project.name),
    html(
      "nav",
      { "aria-label": "Views" },
      tab("review", "Review", items.length > 0 && html("span.total", count(items.length))),
      tab("project", "Project"),
    ),
    html(
      "p.facts",
      dotted([
        project.branch ?? "detached HEAD",
        counted(project.tasks.length, "task"),
        project.cost && `${dollars(project.cost)} spent unattended`,
        project.paused && "paused",
      ]),
    ),
    SAVED
      ? html("p", { id: "freshness" }, `Saved ${when(SAVED.at)}`)
      : html("p", { id: "freshness", class: stale ? "lost" : "live" }, freshness),
    html("input", {
      id: "filter",
      type: "search",
      value: query,
      "aria-label": "Filter tasks",
      placeholder: "Filter tasks  /",
      onInput: (event) => onQuery(event.target.value),
    }),
  );
}

function noticesOf(stale, outcome, dismiss) {
  return [
    stale &&
      html(
        "p.notice.stale",
        { role: "alert" },
        html("strong", `Not current since ${when(stale.since)}. `),
        worded(stale.why),
      ),
    html(
      "div",
      { role: "status" },
      outcome &&
        html(
          "p.notice.outcome",
          { class: outcome.refused && "refused" },
          html("span.lines", worded(outcome.text)),
          html("button.quiet", { onClick: dismiss }, "Dismiss"),
        ),
    ),
  ];
}
