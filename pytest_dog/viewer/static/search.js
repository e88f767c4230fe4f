// What the search box and the filter find.
"use strict";

const FILTERS = {
  "All goals": null,
  Blocking: (node) => node.blocking,
  "Not passed": (node) => node.state !== "success",
  Known: (node) => node.state === "known",
  Passed: (node) => node.state === "success",
  Errors: (node) => node.state === "error",
  Running: (node) => node.state === "running",
  "Judged now": (node) => node.queued ?? node.started,
  Inherited: (node) => node.source === "inherited",
  Recorded: (node) => node.source === "recorded",
  Reviewed: (node) => node.source === "reviewed",
};

const searchable = (...texts) => present(texts).join("\n").normalize("NFKC").toLowerCase();

/**
 * The `nodes` and `findings` that match, or null if neither control is in use.
 * A finding is searched together with its goal's name and state, and a goal is found by any of its
 * findings.
 */
function matching(graph, tree) {
  const words = present(searchable(byId("search").value).split(/\s+/));
  const filter = FILTERS[byId("filter").value];
  if (!words.length && !filter) return null;
  const matches = (node, ...texts) => {
    if (filter && !filter(node)) return false;
    const { id, title, state } = node;
    const text = searchable(id, title, state, stateWord(state), tagsOf(node), texts);
    return words.every((word) => text.includes(word));
  };
  const textsOf = (each) => [whereIs(each), each.label, each.quote, each.note, each.fix];
  const findings = graph.findings.filter(({ goal, kind, finding }) =>
    matches(tree.nodes.get(goal), kind, textsOf(finding)),
  );
  const found = new Set(findings.map(({ goal }) => goal));
  const nodes = graph.nodes.filter(
    (node) => found.has(node.id) || matches(node, node.target, node.reason),
  );
  return { nodes, findings };
}
