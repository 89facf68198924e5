
const GRAPH = { limit: 80, width: 176, height: 30, across: 44, down: 12, letters: 25 };

// The first open tasks that wait or are waited for, with what they directly wait for.
function graphNodes(tasks, byId) {
  const awaited = new Set(tasks.filter(isOpen).flatMap((task) => task.after ?? []));
  const linked = tasks.filter((task) => isOpen(task) && (task.after || awaited.has(task.id)));
  const nodes = new Map();
  for (const task of linked) {
    for (const id of [task.id, ...(task.after ?? [])]) {
      if (byId.has(id) && nodes.size < GRAPH.limit) nodes.set(id, byId.get(id));
    }
  }
  return { nodes, leftOut: linked.filter((task) => !nodes.has(task.id)).length };
}

// A task stands one column to the right of the furthest task that it waits for.
function graphPlaces(nodes) {
  const places = new Map();
  const filled = [];
  const visiting = new Set();
  function place(id) {
    if (places.has(id) || visiting.has(id)) return places.get(id);
    visiting.add(id);
    const before = (nodes.get(id).after ?? []).filter((each) => nodes.has(each)).map(place).filter(Boolean);
    const column = Math.max(-1, ...before.map((each) => each.column)) + 1;
    const row = Math.max(filled[column] ?? 0, before.length ? Math.min(...before.map((each) => each.row)) : 0);
    filled[column] = row + 1;
    const [x, y] = [column * (GRAPH.width + GRAPH.across) + 4, row * (GRAPH.height + GRAPH.down) + 4];
    places.set(id, { column, row, x, y });
    return places.get(id);
  }
  [...nodes.keys()].forEach(place);
  return places;
}

function graphEdge(from, to) {
  const [x1, y1, x2, y2] = [from.x + GRAPH.width, from.y + GRAPH.height / 2, to.x - 2, to.y + GRAPH.height / 2];
  return svg("path", { d: `M${x1} ${y1}C${x1 + 26} ${y1} ${x2 - 26} ${y2} ${x2} ${y2}`, "marker-end": "url(#arrow)" });
}

function graphNode(task, { x, y }) {
  const letters = [...nameOf(task)];
  const label = letters.length > GRAPH.letters ? `${letters.slice(0, GRAPH.letters - 1).join("")}…` : nameOf(task);
  return svg("a", { href: hashOf(task), class: task.status, id: `node-${task.id}` },
    svg("title", {}, `${nameOf(task)} (${statusOf(task)})`),
    svg("rect", { x, y, width: GRAPH.width, height: GRAPH.height, rx: 6 }),
    svg("text", { x: x + 8, y: y + 19 }, label));
}

function graph(tasks, byId) {
  const { nodes, leftOut } = graphNodes(tasks, byId);
  if (!nodes.size) return [];
  const places = graphPlaces(nodes);
  const size = (axis, extent) => Math.max(...[...places.values()].map((each) => each[axis])) + extent + 4;
  const edges = [...nodes.values()].flatMap((task) =>
    (task.after ?? []).filter((id) => nodes.has(id)).map((id) => graphEdge(places.get(id), places.get(task.id))));
  const arrow = svg("marker", { id: "arrow", markerWidth: 7, markerHeight: 7, refX: 6, refY: 3.5, orient: "auto" },
    svg("path", { d: "M1 1L6 3.5L1 6Z" }));
  return [
    html("h2", {}, "Dependencies"),
    html("div", { class: "box scroll" },
      svg("svg", { width: size("x", GRAPH.width), height: size("y", GRAPH.height) },
        arrow, edges, [...nodes.values()].map((task) => graphNode(task, places.get(task.id))))),
    leftOut && html("small", {}, `${count(leftOut)} more are not drawn; the filter narrows the graph.`),
  ];
}
