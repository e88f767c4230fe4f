// Findings: one of them wherever it is shown, and the list of a run's by file.
"use strict";

/** The state that each kind of finding is drawn as. */
const STATE_OF_KIND = {
  error: "error",
  new: "failure",
  undecided: "needs_human",
  advisory: "excused",
  known: "known",
  waived: "known",
};

const whereIs = ({ file, line, page }) =>
  present([file && (line ? `${file}:${line}` : file), page && `(${page})`]).join(" ");

/** `marks` come first, and `after` follows the place. */
function findingParts(finding, marks, after) {
  const { label, quote, fix, note } = finding;
  const mend = fix ? written("ins", fix, quote ?? "") : h("i", {}, "Delete it.");
  return [
    h("p.where", {}, marks, code(whereIs(finding)), tag(label), after),
    quote && written("blockquote", quote),
    quote && typeof fix === "string" && h("div.fix", {}, h("small", {}, "Fix"), mend),
    prose(note),
  ];
}

function findingList(findings, key) {
  const row = (finding) => h("li.finding", {}, findingParts(finding));
  return paged(key, "ol", findings, row, 30);
}

/** `rows` come sorted by file. `isSearch` says whether they are only some of the run's. */
function findingsByFile(graph, rows, isSearch, selected) {
  if (!rows.length) {
    const none = graph.run.state === "running" ? "No findings so far." : "No findings.";
    return nothing(isSearch ? "No finding matches." : none);
  }
  const files = Map.groupBy(rows, (row) => row.finding.file);
  const fileHeading = (file) => {
    const kinds = Map.groupBy(files.get(file), (row) => row.kind);
    const counts = [...kinds].map(([word, alike]) => `${figure(alike.length)} ${word}`);
    return h("h2", {}, file, h("small", {}, counts.join(", ")));
  };
  const draw = (row, number) => {
    const { goal, kind, finding } = row;
    const name = goalLink(goal, app.tree.nodes.get(goal).name ?? goal);
    name.dataset.key = `finding ${number}`;
    const parts = findingParts(finding, badge(STATE_OF_KIND[kind], kind), name);
    const card = h("div.finding", { "aria-current": goal === selected && "true" }, parts);
    return h("li", {}, files.get(finding.file)[0] === row && fileHeading(finding.file), card);
  };
  const reach = rows.findIndex((row) => row.goal === selected);
  return paged("by file", "ol.by-file", rows, draw, 100, reach);
}
