// What all the scripts share. page.py joins them into one, in the order of its list.

const { Fragment, h, render } = preact;
const { useEffect, useLayoutEffect, useMemo, useRef, useState } = preactHooks;

// html("p.soft", {title}, ...children); the attributes may be left out.
// Strings become text nodes, so users' text is never read as markup.
function html(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return h(
    tag,
    { ...attributes, class: [...classes, attributes.class].filter(Boolean).join(" ") || null },
    ...children,
  );
}

const nameOf = (task) => (task.step ? `${task.step} ${task.title}` : task.title);
const isOpen = (task) => task.status !== "done" && task.status !== "dropped";
const reviewHash = (id) => `#review=${encodeURIComponent(id)}`;
const taskHash = (task) => (task.review ? reviewHash(task.id) : `#task=${encodeURIComponent(task.id)}`);
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const dollars = (amount) => `$${amount.toFixed(2)}`;
const when = (stamp) => new Date(stamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const dotted = (parts) => parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));

// Stepwell's own messages put commands in backticks.
const worded = (text) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? html("code", part) : part));

// A refusal can quote a check's output, which would push its hint out of view.
function refusalShown(text = "") {
  const [message, hint] = text.split(/\nHint: (?![^]*\nHint: )/);
  const [first, ...output] = message.split("\n");
  return html(
    "div.error",
    { role: "alert" },
    first ? html("p", worded([first, hint].filter(Boolean).join(" "))) : null,
    output.length > 0 && html("pre.lines", output.join("\n")),
  );
}

const part = (title, ...children) => html("section.part", html("h3", title), ...children);

// Only the first items are drawn, so the page costs the same at ten tasks and at ten thousand.
function ShortList({ items, first, draw, name = (item, index) => index }) {
  const [length, setLength] = useState(first);
  return [
    html(
      "ul",
      items.slice(0, length).map((item, index) => html("li", { key: name(item, index) }, draw(item))),
    ),
    items.length > length &&
      html(
        "button.more",
        { onClick: () => setLength(length + 100) },
        `Show more (${count(items.length - length)} left)`,
      ),
  ];
}

// It is in the page only while it is open. Closing it gives the focus back to what had it.
function Modal({ label, onClose, wide, children }) {
  const dialog = useRef();
  useLayoutEffect(() => dialog.current.showModal(), []);
  const close = () => dialog.current.close();
  return html(
    "dialog",
    { ref: dialog, class: wide && "wide", "aria-label": label, onClose },
    html("button.close", { onClick: close }, "Close"),
    children,
  );
}
