// The panel: one goal's evidence, or with none selected, what decided the run.
"use strict";

function goalRow(node) {
  return h(
    node.excused ? "li.excused" : "li",
    {},
    goalLink(
      node.id,
      mark(node.state),
      h("b", {}, node.id),
      node.reason && written("small", node.reason),
    ),
  );
}

function overview(graph) {
  const origins = graph.nodes.filter((node) => node.origin);
  const excused = graph.nodes.filter((node) => node.excused);
  const known = graph.nodes.filter((node) => node.state === "known");
  const running = graph.nodes.filter((node) => node.state === "running");
  const keys = [
    ["/", "search"],
    ["n p", "next and previous blocking goal"],
    ["← ↑ → ↓", "move in the graph"],
    ["Enter", "select"],
    ["Space", "fold or unfold"],
    ["+ − 0", "zoom"],
    ["Esc", "back to this summary"],
  ];
  return [
    h("h2", {}, graph.run ? "Summary" : "Revision"),
    graph.nodes.length > 0 &&
      h(
        "p.quiet",
        {},
        graph.run
          ? "Select a goal to read its evidence."
          : "The graph as it was written. Select a goal to read it.",
      ),
    section("Why the gate does not pass", paged("origins", "ul.goals", origins, goalRow, 20)),
    section("Running now", paged("running", "ul.goals", running, goalRow, 20)),
    section("Did not pass, but does not block", paged("excused", "ul.goals", excused, goalRow, 20)),
    section("Waivers", bullets("waivers", graph.waivers)),
    section("Known, and mended since", findingList(graph.mended, "mended")),
    section("Gaps: not shown to a verifier", bullets("all gaps", graph.gaps)),
    section("Known to fail", paged("known", "ul.goals", known, goalRow, 5)),
    section(
      graph.run ? "Run" : "Graph",
      facts([
        ["Id", graph.run && h("code", {}, graph.run.id)],
        [
          "Revision",
          graph.digest &&
            runLink({ revision: graph.digest }, h("code", {}, shortDigest(graph.digest))),
        ],
        ["Spent", graph.run && (graph.spent || "No requests")],
      ]),
    ),
    drawer(
      "Keys",
      facts(keys.map(([key, what]) => [key.split(" ").map((each) => h("kbd", {}, each)), what])),
    ),
  ];
}

function goalPanel(node, details, tree) {
  const { evidence = {}, anchor, trail = [] } = details;
  const known = (ids) => (ids ?? []).map((id) => tree.nodes.get(id)).filter(Boolean);
  const findings = evidence.findings ?? [];
  const { history = [] } = details;
  const hasPast = history.some((streak) => streak.runs > 1 || streak.run !== app.graph.run?.id);
  return [
    h(
      "a.close",
      { href: within({ goal: "" }), "aria-label": "Back to the summary", "data-key": "close" },
      "×",
    ),
    h("h2", {}, node.id),
    node.title && h("p.quiet", {}, node.title),
    h(
      "p.badges",
      {},
      node.state !== "written" && badge(node.state),
      present([node.blocking && "blocks the gate", tagsOf(node)]).map((word) =>
        h("span.tag", {}, word),
      ),
    ),
    trail.length > 0 &&
      h(
        "ol.trail",
        { "aria-label": "Path to the root" },
        h("li", {}, node.id),
        trail.map((id) => h("li", {}, goalLink(id))),
      ),
    section(node.rule ? "Assertion" : "Instruction", prose(details.instruction)),
    section(
      node.state === "error" ? "Error" : details.verdict ? `Verdict: ${details.verdict}` : "Reason",
      prose(details.reason),
      evidence.summary !== details.reason && prose(evidence.summary),
      details.provenance && h("p.quiet", {}, details.provenance),
    ),
    section(counted(findings.length, "finding"), findingList(findings, "findings")),
    section("Waived", bullets("goal waivers", details.waivers)),
    section("Known, and mended since", findingList(details.mended, "goal mended")),
    section("Data", facts(evidence.data ?? [])),
    section("Votes", paged("votes", "ol.entries", details.votes, voteRow)),
    section("Gaps: not shown to its verifier", bullets("gaps", details.gaps)),
    section("Looked up in the context", bullets("lookups", details.lookups)),
    section(
      "Children",
      paged(
        "children",
        "ul.goals",
        known(node.children).sort((a, b) => urgency(a) - urgency(b)),
        goalRow,
        20,
      ),
    ),
    section("Runs after", paged("dependencies", "ul.goals", known(node.dependsOn), goalRow, 20)),
    section(
      "About",
      facts([
        ["Rule", node.rule],
        ["Script", details.script],
        ["Args", details.args && h("code", {}, details.args)],
        ["Target", details.target],
        ["Context", details.context],
        ["Written at", details.place],
        ["Read", details.read < 1 && `${Math.floor(details.read * 100)}% of the object`],
        ["Changed", details.changed],
        ["Took", details.seconds && duration(details.seconds)],
        ["Spent", details.spent],
      ]),
    ),
    section(
      "Over time",
      hasPast && paged("history", "ol.entries", history, (streak) => streakRow(streak, node.id), 5),
    ),
    drawer(
      "Anchor",
      anchor &&
        facts(Object.entries(anchor).map(([part, digest]) => [part, h("code", {}, digest)])),
    ),
    drawer(
      "Events",
      facts(
        (details.events ?? []).map(([kind, at]) => [
          kind,
          `+${duration(at - secondsOf(app.graph.run.started))}`,
        ]),
      ),
    ),
    drawer("Transcript", facts((details.transcript ?? []).map((turn) => [turn.role, turn.text]))),
  ];
}

function voteRow(vote) {
  return h(
    "li",
    {},
    badge(STATE_OF_VERDICT[vote.verdict], vote.verdict),
    h("span.quiet", {}, vote.by),
    prose(vote.evidence.summary),
    findingList(vote.evidence.findings, "vote findings"),
  );
}

function streakRow(streak, goal) {
  const runs =
    streak.runs > 1
      ? `${figure(streak.runs)} runs`
      : streak.run === app.graph.run?.id
        ? "this run"
        : "1 run";
  return h(
    "li",
    {},
    badge(streak.state),
    runLink({ graph: app.graph.path, run: streak.run, goal }, runs),
    streak.at && h("span.quiet", {}, streak.by, ", ", moment(streak.at)),
    streak.reason && written("p.quiet", streak.reason),
  );
}
