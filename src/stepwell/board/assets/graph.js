// The dependency graph. dagre places the boxes in columns, and keeps a lane free for each edge that crosses a column.

const GRAPH = { tasks: 80, edges: 200, width: 184, height: 34, across: 56, down: 14 };

// The first open tasks that wait or are waited for, with what they directly wait for.
function graphParts(tasks, byId) {
  const awaited = new Set(tasks.filter(isOpen).flatMap((task) => task.after ?? []));
  const linked = tasks.filter((task) => isOpen(task) && (task.after || awaited.has(task.id)));
  const ids = [...new Set(linked.flatMap((task) => [task.id, ...(task.after ?? [])]))]
    .filter((id) => byId.has(id))
    .slice(0, GRAPH.tasks);
  const edgesAmong = (drawn) =>
    [...drawn].flatMap((id) =>
      (byId.get(id).after ?? []).filter((each) => each !== id && drawn.has(each)).map((each) => [each, id]),
    );
  // Boxes go rather than edges, since a missing edge would say that a task does not wait.
  while (edgesAmong(new Set(ids)).length > GRAPH.edges) ids.pop();
  return { ids, edges: edgesAmong(new Set(ids)), leftOut: linked.filter((task) => !ids.includes(task.id)).length };
}

function graphLayout(ids, edges) {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: GRAPH.across, nodesep: GRAPH.down, edgesep: 10, marginx: 12, marginy: 12 });
  // By number, since dagre keeps its nodes in plain objects, where an id such as `constructor` is taken.
  const key = (id) => String(ids.indexOf(id));
  ids.forEach((id) => graph.setNode(key(id), { width: GRAPH.width, height: GRAPH.height }));
  edges.forEach(([from, to]) => graph.setEdge(key(from), key(to), {}));
  dagre.layout(graph);
  const boxes = ids.map((id) => graph.node(key(id)));
  const columns = new Set(boxes.map((box) => Math.round(box.x)));
  const paths = edges.map(([from, to]) => {
    const lanes = graph
      .edge(key(from), key(to))
      .points.slice(1, -1)
      .filter((point) => columns.has(Math.round(point.x)));
    return edgePath([graph.node(key(from)), ...lanes, graph.node(key(to))]);
  });
  return { ...graph.graph(), boxes, paths };
}

// An edge bends only between columns and runs level through them, so it never passes behind a box.
function edgePath(stops) {
  const half = (Math.sign(stops.at(-1).x - stops[0].x) * GRAPH.width) / 2;
  const bends = stops.slice(1).map((to, index) => {
    const from = stops[index];
    const middle = (from.x + to.x) / 2;
    return `${index ? "L" : "M"}${from.x + half} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x - half} ${to.y}`;
  });
  return bends.join("");
}

function Graph({ tasks, byId }) {
  const { ids, edges, leftOut } = useMemo(() => graphParts(tasks, byId), [tasks]);
  const layout = useMemo(() => ids.length > 0 && graphLayout(ids, edges), [JSON.stringify([ids, edges])]);
  const [pointed, point] = useState(null);
  if (!layout) return null;
  function box(id, index) {
    const task = byId.get(id);
    const { x, y } = layout.boxes[index];
    const [enter, leave] = [() => point(id), () => point(null)];
    return html(
      "a.node",
      {
        key: id,
        href: taskHash(task),
        class: stateOf(task),
        title: `${nameOf(task)} (${stateOf(task).replace("_", " ")})`,
        style: {
          left: `${x - GRAPH.width / 2}px`,
          top: `${y - GRAPH.height / 2}px`,
          width: `${GRAPH.width}px`,
          height: `${GRAPH.height}px`,
        },
        onMouseEnter: enter,
        onFocus: enter,
        onMouseLeave: leave,
        onBlur: leave,
      },
      nameOf(task),
    );
  }
  return html(
    "section",
    { id: "graph" },
    html("h2", "Dependencies"),
    html(
      "div.box.canvas",
      { class: pointed && "pointing" },
      html(
        "svg",
        { width: layout.width, height: layout.height, "aria-hidden": true },
        html(
          "marker",
          {
            id: "arrow",
            markerUnits: "userSpaceOnUse",
            markerWidth: 8,
            markerHeight: 8,
            refX: 8,
            refY: 4,
            orient: "auto",
          },
          html("path", { d: "M1 1L8 4L1 7Z" }),
        ),
        layout.paths.map((d, index) =>
          html("path.edge", { d, class: edges[index].includes(pointed) && "lit", "marker-end": "url(#arrow)" }),
        ),
      ),
      ids.map(box),
    ),
    leftOut > 0 && html("small", `${count(leftOut)} more are not drawn; the filter narrows the graph.`),
  );
}
