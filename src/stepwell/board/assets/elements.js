"use strict";

// Children that are strings become text nodes, so users' text is never read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.replaceChildren(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const show = (id, ...children) => fill(document.getElementById(id), {}, children);

const hashOf = (task) => `#task=${encodeURIComponent(task.id)}`;
const nameOf = (task) => (task.step ? `${task.step} ${task.title}` : task.title);
const statusOf = (task) => task.status.replace("_", " ");
const isOpen = (task) => task.status !== "done" && task.status !== "dropped";
const count = (number) => number.toLocaleString("en");
const dollars = (amount) => `$${amount.toFixed(2)}`;
const when = (stamp) => new Date(stamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
