// Two views of a run: when its verifiers ran, and how its goals have changed.
"use strict";

const PART_WORDS = {
  object: "its files",
  judgment: "its instruction or script",
  judge: "its judge",
};

const goalCell = (node) => h("td", {}, goalLink(node.id, mark(node.state), h("span", {}, node.id)));

function table(key, headings, rows, draw, selected) {
  const reach = rows.findIndex((row) => row.id === selected);
  const [earlier, body, more] = paged(key, "tbody", rows, draw, 200, reach);
  const cells = headings.map((heading) => h("th", { scope: "col" }, heading));
  return [earlier, h(`table.${key}`, {}, h("thead", {}, h("tr", {}, cells)), body), more];
}

function timeline(graph, nodes, selected) {
  const timed = nodes.filter((node) => node.queued ?? node.started);
  if (!timed.length)
    return nothing(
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
  const row = (node) => {
    const { queued, started, state } = node;
    const bars = [
      queued && bar("queued", queued, started ?? (isWaiting(node) ? end : queued)),
      started && bar("ran", started, started + took(node), state),
    ];
    const time = started ? duration(took(node)) : isWaiting(node) ? stateWord(state) : "–";
    return h(
      node.excused ? "tr.excused" : "tr",
      { "aria-current": node.id === selected && "true" },
      goalCell(node),
      h("td", {}, h("div.track", {}, bars)),
      h("td.quiet", {}, time),
    );
  };
  const axis = h("div.axis", {}, h("span", {}, "0"), h("span", {}, duration(span)));
  const others = nodes.length - timed.length;
  const rest = others > 0 && `No verifier has run for ${counted(others, "other goal")}.`;
  timed.sort((a, b) => (a.started ?? end) - (b.started ?? end));
  return [
    table("timeline", ["Goal", axis, "Took"], timed, row, selected),
    h("p.quiet", {}, "A thin line is time in the queue. ", rest),
  ];
}

function changes(graph, matches, selected) {
  if (!graph.changes) return nothing("There is no earlier run of this graph to compare with.");
  const found = matches && new Set(matches.map((node) => node.id));
  const rows = graph.changes.filter((change) => !found || found.has(change.id));
  const side = (state) => (state ? badge(state) : quiet("not in the graph"));
  const listed = (findings, state, word) =>
    findings.map((finding) => h("div.finding", {}, findingParts(finding, badge(state, word))));
  const row = ({ id, before, after, run, started, parts, gained, lost }) => {
    const since = run && runLink({ graph: graph.path, run, goal: id }, moment(started));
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
        differs && quiet(`Changed: ${differs}`),
        since && h("span.quiet.since", {}, "since ", since),
      ),
      listed(gained, "failure", "gained"),
      listed(lost, "success", "lost"),
    );
  };
  rows.sort((a, b) => (a.before === a.after) - (b.before === b.after));
  const edited = graph.edited && " The graph was edited in between.";
  const reach = rows.findIndex((change) => change.id === selected);
  return [
    h("p.quiet", {}, "Each goal is compared with its own last record.", edited),
    paged("changes", "ol.changes", rows, row, 100, reach) ??
      nothing(found ? "None of these goals changed." : "No goal changed."),
  ];
}
