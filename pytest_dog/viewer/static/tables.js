// Two views of a run: when its verifiers ran, and how its goals have changed.
"use strict";

const PART_WORDS = {
  object: "its files",
  judgment: "its instruction or script",
  judge: "its judge",
};

const goalCell = (node) => h("td", {}, goalLink(node.id, mark(node.state), h("span", {}, node.id)));

function table(key, headings, rows, draw, selected) {
  const [earlier, body, more] = paged(
    key,
    "tbody",
    rows,
    draw,
    200,
    rows.findIndex((row) => row.id === selected),
  );
  return [
    earlier,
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
    (most, node) => Math.max(most, (node.started ?? node.queued ?? 0) + (node.seconds ?? 0)),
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
  // Once a goal has settled, its own record says how long it took, as in the panel and in pytest.
  const took = (node) => node.seconds ?? end - node.started;
  const isWaiting = (node) => ["queued", "waiting", "cancelled"].includes(node.state);
  const row = (node) =>
    h(
      node.excused ? "tr.excused" : "tr",
      { "aria-current": node.id === selected && "true" },
      goalCell(node),
      h(
        "td",
        {},
        h(
          "div.track",
          {},
          node.queued &&
            bar("queued", node.queued, node.started ?? (isWaiting(node) ? end : node.queued)),
          node.started && bar("ran", node.started, node.started + took(node), node.state),
        ),
      ),
      h(
        "td.quiet",
        {},
        node.started ? duration(took(node)) : isWaiting(node) ? stateWord(node.state) : "–",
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
      selected,
    ),
    h(
      "p.quiet",
      {},
      "A thin line is time in the queue. ",
      rest > 0 && `No verifier has run for ${counted(rest, "other goal")}.`,
    ),
  ];
}

function changes(graph, matches, selected) {
  if (!graph.changes)
    return h("p.nothing", {}, "There is no earlier run of this graph to compare with.");
  const found = matches && new Set(matches.map((node) => node.id));
  const rows = graph.changes.filter((change) => !found || found.has(change.id));
  const side = (state) => (state ? badge(state) : h("span.quiet", {}, "not in the graph"));
  const listed = (findings, state, word) =>
    findings.map((finding) => h("div.finding", {}, findingParts(finding, badge(state, word))));
  const row = ({ id, before, after, run, started, parts, gained, lost }) => {
    const link = run && runLink({ graph: graph.path, run, goal: id }, moment(started));
    const differs = parts.map((part) => PART_WORDS[part]).join(", ");
    return h(
      "li",
      { "aria-current": id === selected && "true" },
      h("h2", {}, after ? goalLink(id) : id),
      h(
        "p.badges",
        {},
        side(before),
        h("span.quiet", { "aria-label": "and now" }, "→"),
        side(after),
        differs && h("span.quiet", {}, `Changed: ${differs}`),
        link && h("span.quiet.since", {}, "since ", link),
      ),
      listed(gained, "failure", "gained"),
      listed(lost, "success", "lost"),
    );
  };
  rows.sort((a, b) => (a.before === a.after) - (b.before === b.after));
  const reach = rows.findIndex((change) => change.id === selected);
  return [
    h(
      "p.quiet",
      {},
      "Each goal is compared with its own last record.",
      graph.edited && " The graph was edited in between.",
    ),
    paged("changes", "ol.changes", rows, row, 100, reach) ??
      h("p.nothing", {}, found ? "None of these goals changed." : "No goal changed."),
  ];
}
