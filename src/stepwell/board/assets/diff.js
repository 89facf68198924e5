// A diff, from the rows that diffs.py makes. With `commentOn`, an item's id, each line takes a comment.

const ROW_KINDS = { "+": "added", "-": "removed" };
const FILES_WITH_A_LIST = 5;

function Diff({ diff, commentOn }) {
  // Each update of the project draws the page again, and a diff can have thousands of rows.
  return useMemo(
    () =>
      html(
        "div.diff",
        diff.files.length >= FILES_WITH_A_LIST && fileList(diff.files),
        diff.files.map((file, index) => h(DiffFile, { key: `${index} ${file.path}`, file, commentOn })),
        diff.more_files > 0 && html("p.left-out", `Not shown: ${counted(diff.more_files, "more file")}.`),
        !diff.files.length && html("p.soft", "Nothing."),
      ),
    [diff, commentOn],
  );
}

function fileList(files) {
  function goTo(event, index) {
    const heading = event.target.closest(".diff").querySelectorAll(".file > summary")[index];
    heading.scrollIntoView();
    heading.focus();
  }
  return html(
    "details.files",
    html("summary", "Go to a file"),
    html(
      "ul",
      files.map((file, index) =>
        html(
          "li",
          html("button.quiet", { onClick: (event) => goTo(event, index) }, html("code", file.path)),
          lineCounts([file]),
        ),
      ),
    ),
  );
}

function lineCounts(files) {
  const sum = (key) => count(files.reduce((total, file) => total + file[key], 0));
  return html("span.counts", html("span.plus", `+${sum("added")}`), " ", html("span.minus", `−${sum("removed")}`));
}

function DiffFile({ file, commentOn }) {
  const anchors = useAnchors(commentOn ?? "", `${file.path}:`);
  function draw(row) {
    const place = row.new ? `${file.path}:${row.new}` : `${file.path}:${row.old} (removed)`;
    const line = { place, quote: row.pieces.map(([, text]) => text).join("") };
    const takesComment = commentOn && Boolean(row.old || row.new);
    return h(
      Fragment,
      null,
      html(
        "div.row",
        { class: ROW_KINDS[row.sign] },
        takesComment && commentButton(commentOn, line, row === file.hunks[0].rows[0]),
        html("span.number", row.old),
        html("span.number", row.new),
        html("span.sign", ROW_KINDS[row.sign] && row.sign),
        html(
          "code",
          row.pieces.map(([colour, text]) => (colour ? h("span", { class: colour }, text) : text)),
        ),
      ),
      takesComment && anchors.has(anchorOf(line)) && h(Comment, { id: commentOn, line }),
    );
  }
  // The browser lays a file out only when it comes into view, and until then keeps this much room for it.
  const height = 36 + 20 * file.hunks.reduce((rows, hunk) => rows + hunk.rows.length + 1, 0);
  return html(
    "details.file",
    { open: true, style: { containIntrinsicHeight: `auto ${height}px` }, onKeyDown: moveBetweenLines },
    html(
      "summary",
      html("code", file.path),
      file.facts.map((fact) => plainBadge(fact)),
      lineCounts([file]),
    ),
    file.hunks.map((hunk, index) => [
      (index > 0 || hunk.start > 1) && html("div.gap", html("code", `⋯ ${hunk.section}`)),
      hunk.rows.map(draw),
    ]),
    file.left_out && html("p.left-out", file.left_out),
  );
}
