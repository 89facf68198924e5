// Markdown, from the tree that prose.py makes. With `commentOn`, an item's id, each block takes a comment.

function Prose({ tree, commentOn, name }) {
  const anchors = useAnchors(commentOn ?? "", `${name} line `);
  let blocks = 0;
  function draw(node) {
    if (typeof node === "string") return node;
    const [tag, attributes, ...children] = node;
    if (tag !== "block") return h(tag, attributes, ...children.map(draw));
    const line = { place: `${name} line ${attributes.line}`, quote: attributes.quote };
    return h(
      Fragment,
      null,
      html("div.block", commentOn && commentButton(commentOn, line, blocks++ === 0), children.map(draw)),
      commentOn && anchors.has(anchorOf(line)) && h(Comment, { id: commentOn, line }),
    );
  }
  return html("div.prose", { class: commentOn && "commentable", onKeyDown: moveBetweenLines }, tree.map(draw));
}
