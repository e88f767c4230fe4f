// A run's other two views: when its verifiers ran, and what differs from the run before.
"use strict";

const PART_WORDS = {
  object: "its files",
  judgment: "its instruction or script",
  judge: "its judge",
};

const goalCell = (node) =>
  h("td", {}, goalLink(node.id, mark(node.state), h("span", { title: node.id }, node.id)));

function table(key, headings, rows, draw) {
  const [body, more] = paged(key, "tbody", rows, draw, 200);
  return [
    h(
      `table.${key}`,
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          headings.map((heading) => h("th", { scope: "col" }, heading)),
        ),
      ),
      body,
    ),
    more,
  ];
}

function timeline(graph, nodes, selected) {
  const timed = nodes.filter((node) => node.queued ?? node.started);
  if (!timed.length)
    return h(
      "p.nothing",
      {},
      "No verifier ran for these goals. Their verdicts were known already, or are still to come.",
    );
  const begun = secondsOf(graph.run.started);
  const latest = graph.nodes.reduce(
    (most, node) => Math.max(most, node.ended ?? node.started ?? node.queued ?? 0),
    begun,
  );
  const end =
    graph.run.state === "running"
      ? Math.max(latest, Date.now() / 1000)
      : Math.max(latest, secondsOf(graph.run.finished) || 0);
  const span = Math.max(end - begun, 0.001);
  const bar = (kind, from, to, state) =>
    h(`span.bar.${kind}`, {
      "data-state": state,
      title: `${kind} ${duration(to - from)}`,
      style: { left: `${(100 * (from - begun)) / span}%`, width: `${(100 * (to - from)) / span}%` },
    });
  const row = (node) =>
    h(
      isExcused(node) ? "tr.excused" : "tr",
      { "aria-current": node.id === selected && "true" },
      goalCell(node),
      h(
        "td",
        {},
        h(
          "div.track",
          {},
          node.queued && bar("queued", node.queued, node.started ?? node.ended ?? end),
          node.started && bar("ran", node.started, node.ended ?? end, node.state),
        ),
      ),
      h(
        "td.quiet",
        {},
        node.started ? duration((node.ended ?? end) - node.started) : stateWord(node.state),
      ),
    );
  const axis = h("div.axis", {}, h("span", {}, "0"), h("span", {}, duration(span)));
  const rest = nodes.length - timed.length;
  return [
    table(
      "timeline",
      ["Goal", axis, "Took"],
      timed.sort((a, b) => (a.started ?? end) - (b.started ?? end)),
      row,
    ),
    h(
      "p.quiet",
      {},
      "A thin line is time in the queue. ",
      rest > 0 && `No verifier has run for ${counted(rest, "other goal")}.`,
    ),
  ];
}

function changes(graph, tree, matches, selected) {
  if (!graph.previous)
    return h("p.nothing", {}, "There is no earlier run of this graph to compare with.");
  const found = matches && new Set(matches.map((node) => node.id));
  const rows = graph.changes.filter((change) => !found || found.has(change.id));
  const side = (state) =>
    h("td", {}, state ? badge(state) : h("span.quiet", {}, "not in the graph"));
  const row = ({ id, before, after, parts }) =>
    h(
      "tr",
      { "aria-current": id === selected && "true" },
      after ? goalCell(tree.nodes.get(id)) : h("td", {}, id),
      side(before),
      side(after),
      h("td.quiet", {}, parts.map((part) => PART_WORDS[part]).join(", ")),
    );
  return [
    h(
      "p",
      {},
      "Since the run of ",
      runLink({ run: graph.previous.id }, moment(graph.previous.started)),
      ` (${graph.previous.answer}).`,
      graph.previous.digest !== graph.digest && " The graph was edited in between.",
    ),
    rows.length
      ? table(
          "changes",
          ["Goal", "Before", "Now", "What differs"],
          rows.sort((a, b) => (a.before === a.after) - (b.before === b.after)),
          row,
        )
      : h("p.nothing", {}, found ? "None of these goals changed." : "No goal changed."),
  ];
}
