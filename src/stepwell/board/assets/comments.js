// Comments on the lines of a plan or a diff. A line is `{place, quote}`: where it is, and what it says.

// The text is part of it, so a comment never moves to another line when the work changes.
const anchorOf = (line) => `${line.place}\n${line.quote}`;
const commentBox = (line) =>
  [...document.querySelectorAll(".comment textarea")].find((box) => box.dataset.anchor === anchorOf(line));

const useAnchors = (id, prefix) =>
  new Set(useDraft(id, (draft) => Object.keys(draft.comments).filter((anchor) => anchor.startsWith(prefix))));

// Only a plan's or a file's first line is a stop for Tab. The arrow keys reach the others.
function commentButton(id, line, isFirst) {
  function open() {
    if (!drafts.of(id).comments[anchorOf(line)]) drafts.comment(id, anchorOf(line), { ...line, text: "" });
    queueMicrotask(() => commentBox(line)?.focus()); // after it is drawn
  }
  return html("button.add", { tabIndex: isFirst ? 0 : -1, "aria-label": `Comment on ${line.place}`, onClick: open });
}

const commentHint = () => html("span.hint", "Click the margin of a line to comment");

function moveBetweenLines(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !event.target.matches(".add")) return;
  const buttons = [...event.currentTarget.querySelectorAll(".add")];
  buttons[buttons.indexOf(event.target) + step]?.focus();
  event.preventDefault();
}

function Comment({ id, line }) {
  const anchor = anchorOf(line);
  const text = useDraft(id, (draft) => draft.comments[anchor]?.text ?? "");
  function leave(event, remove) {
    event.target.closest(".comment").previousElementSibling.querySelector(".add").focus();
    if (remove) drafts.comment(id, anchor, null);
    event.preventDefault();
  }
  return html(
    "div.comment",
    html("textarea", {
      value: text,
      rows: Math.max(2, text.split("\n").length),
      "data-anchor": anchor,
      "aria-label": `Your comment on ${line.place}`,
      placeholder: "What should change here?",
      onInput: (event) => drafts.comment(id, anchor, { ...line, text: event.target.value }),
      onKeyDown: (event) => event.key === "Escape" && leave(event, !text.trim()),
    }),
    html("small", "The agent gets it if you send this back."),
    html("button.quiet", { onClick: (event) => leave(event, true) }, "Remove"),
  );
}

// All that will be sent, including comments on lines that the work no longer has.
function CommentList({ id }) {
  const comments = useDraft(id, writtenComments);
  return (
    comments.length > 0 &&
    html(
      "details.comments",
      html("summary", `${counted(comments.length, "comment")} to send back`),
      html(
        "ul",
        comments.map(([anchor, comment]) =>
          html(
            "li",
            { key: anchor },
            html("span", html("code", comment.place), " ", comment.text),
            html("button.quiet", { onClick: () => drafts.comment(id, anchor, null) }, "Remove"),
          ),
        ),
      ),
    )
  );
}
