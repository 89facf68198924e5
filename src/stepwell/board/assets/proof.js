// What was shown about a piece of work, and what was not. What is doubtful comes first.

function ProofBox({ marks, proof, remarks, evidence, verdict }) {
  const flags = proof?.flags ?? [];
  const row = (mark, ...text) => html("li", mark, html("div", ...text));
  const names = (tests) => h(ShortList, { items: tests, first: 5, draw: (test) => html("code", test) });
  const flagged = (mark) => flags.filter((flag) => flag.kind === mark.word);
  const isDoubt = (mark) => mark.tone === "doubtful" || mark.tone === "unchecked";
  const doubts = marks.filter((mark) => isDoubt(mark) && !flagged(mark).length);
  const said = [...new Set([...remarks, ...(proof?.remarks ?? [])])];
  const rows = [
    said.length > 0 &&
      row(
        doubts.length ? html("span.badges", doubts.map(badge)) : html("span.label", "Note"),
        said.map((remark) => html("p.lines", worded(remark))),
      ),
    ...marks
      .filter((mark) => flagged(mark).length)
      .map((mark) =>
        row(
          badge(mark),
          flagged(mark).map((flag) => html("p", worded(flag.detail))),
        ),
      ),
    ...marks
      .filter((mark) => !isDoubt(mark))
      .map((mark) => row(badge(mark), mark.meaning, mark.word === "proven" && proof && names(proof.by))),
    verdict &&
      row(
        plainBadge(
          verdict.verdict === "approve" ? "reviewer approves" : "changes asked",
          verdict.verdict === "approve" && !verdict.by_author ? "checked" : "doubtful",
        ),
        html("p.lines", verdict.notes),
        verdict.by_author && html("small", "The session that did the work wrote this verdict."),
      ),
    evidence.length > 0 &&
      row(
        html("span.label", "Checks"),
        evidence.map((check) => html("p.check", { class: /^[^:]*: red/.test(check) && "red" }, check)),
      ),
  ].filter(Boolean);
  return rows.length > 0 && part("Proof", html("ul.proof", { class: marks[0]?.tone }, rows));
}
