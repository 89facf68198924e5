// How far a piece of work can be trusted. Each mark has a sign and a word, so colour is never the only difference.

const MARKS = {
  proven: ["proven", "✓", "A test fails without this change and passes with it."],
  verified: ["checked", "✓", "The checks were green on exactly this content."],
  waived: ["unchecked", "!", "It closed without one of its checks."],
  unverified: ["unchecked", "!", "No check ran on it."],
  partial: ["doubtful", "!", "The checks ran with files that were left out of the commit."],
  "no-changes": ["doubtful", "∅", "It closed without changing anything."],
  imported: ["plain", "", "It was already done when it was imported."],
};
const TONES = ["unchecked", "doubtful", "proven", "checked", "plain"]; // the worst first

function markOf(word) {
  const [tone, sign, meaning] = Object.hasOwn(MARKS, word)
    ? MARKS[word]
    : ["doubtful", "⚑", "Flagged for a closer look."];
  return { word, tone, sign, meaning };
}

// `verified` goes without saying beside `proven`, and would mislead beside `no-changes`.
function marksFrom(words) {
  const found = new Set(words.filter(Boolean));
  if (found.has("proven") || found.has("no-changes")) found.delete("verified");
  const marks = [...found].map(markOf).sort((a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));
  // Only work without any doubt gets the solid green badge.
  return marks.map((mark, index) => (mark.tone === "proven" && index > 0 ? { ...mark, tone: "checked" } : mark));
}

const marksOfTask = (task) => marksFrom([task.result, ...(task.marks ?? [])]);
const marksOfItem = (item) =>
  marksFrom([
    item.result,
    ...(item.doubts ?? []),
    ...(item.proof?.flags ?? []).map((flag) => flag.kind),
    item.proof?.proven && "proven",
  ]);

const badge = ({ word, tone, sign, meaning }) =>
  html("span.badge", { class: tone, title: meaning }, sign && html("span", { "aria-hidden": true }, sign), word);
const plainBadge = (word, tone = "plain") => html("span.badge", { class: tone }, word);
