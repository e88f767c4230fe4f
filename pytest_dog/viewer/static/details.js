// The panel: one goal's evidence, or with none selected, what decided the run.
"use strict";

const SHORTCUTS = {
  "/": "search",
  "n p": "next and previous blocking goal",
  "← ↑ → ↓": "move in the graph",
  Enter: "select",
  Space: "fold or unfold",
  "+ − 0": "zoom",
  Esc: "back to this summary",
};

function goalRow({ id, state, reason, excused }) {
  const content = [mark(state), h("b", {}, id), reason && written("small", reason)];
  return h(excused ? "li.excused" : "li", {}, goalLink(id, content));
}

const goalSection = (title, nodes, step = 20) =>
  section(title, paged(title, "ul.goals", nodes, goalRow, step));

function overview({ run, nodes, digest, ...graph }) {
  const inState = (state) => nodes.filter((node) => node.state === state);
  const marked = (flag) => nodes.filter((node) => node[flag]);
  const keys = ([names, what]) => [names.split(" ").map((name) => h("kbd", {}, name)), what];
  const hint = run
    ? "Select a goal to read its evidence."
    : "The graph as it was written. Select a goal to read it.";
  const about = facts([
    ["Id", code(run?.id)],
    ["Revision", digest && runLink({ revision: digest }, code(shortDigest(digest)))],
    ["Spent", run && (graph.spent || "No requests")],
  ]);
  return [
    h("h2", {}, run ? "Summary" : "Revision"),
    nodes.length > 0 && h("p.quiet", {}, hint),
    goalSection("Why the gate does not pass", marked("origin")),
    goalSection("Running now", inState("running")),
    goalSection("Did not pass, but does not block", marked("excused")),
    section("Waivers", bullets("waivers", graph.waivers)),
    section("Known, and mended since", findingList(graph.mended, "mended")),
    goalSection("Known to fail", inState("known"), 5),
    section(run ? "Run" : "Graph", about),
    drawer("Gaps: not shown to a verifier", bullets("all gaps", graph.gaps)),
    drawer("Keys", facts(Object.entries(SHORTCUTS).map(keys))),
  ];
}

function goalHeading(node, trail) {
  const close = { class: "close", "aria-label": "Back to the summary" };
  const tags = present([node.blocking && "blocks the gate", tagsOf(node)]).map(tag);
  const path = [node.id, ...trail.map((id) => goalLink(id))].map((each) => h("li", {}, each));
  return [
    link(within({ goal: "" }), "close", close, "×"),
    h("h2", {}, node.id),
    node.title && h("p.quiet", {}, node.title),
    h("p.badges", {}, node.state !== "written" && badge(node.state), tags),
    trail.length > 0 && h("ol.trail", { "aria-label": "Path to the root" }, path),
  ];
}

function goalPanel(node, details, tree) {
  const { evidence = {}, anchor = {}, history = [], events = [], transcript = [] } = details;
  const known = (ids = []) => present(ids.map((id) => tree.nodes.get(id)));
  const findings = evidence.findings ?? [];
  const children = known(node.children).sort((a, b) => urgency(a) - urgency(b));
  const hasPast = history.some((streak) => streak.runs > 1 || streak.run !== app.graph.run?.id);
  const streak = (each) => streakRow(each, node.id);
  const event = ([kind, at]) => [kind, `+${duration(at - secondsOf(app.graph.run.started))}`];
  const about = facts([
    ["Rule", node.rule],
    ["Script", details.script],
    ["Args", code(details.args)],
    ["Target", details.target],
    ["Context", details.context],
    ["Written at", details.place],
    ["Read", details.read < 1 && `${Math.floor(details.read * 100)}% of the object`],
    ["Changed", details.changed],
    ["Took", details.seconds && duration(details.seconds)],
    ["Spent", details.spent],
  ]);
  return [
    goalHeading(node, details.trail ?? []),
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
    goalSection("Children", children),
    goalSection("Runs after", known(node.dependsOn)),
    section("About", about),
    section("Over time", hasPast && paged("history", "ol.entries", history, streak, 5)),
    drawer("Anchor", facts(Object.entries(anchor).map(([part, digest]) => [part, code(digest)]))),
    drawer("Events", facts(events.map(event))),
    drawer("Transcript", facts(transcript.map((turn) => [turn.role, turn.text]))),
  ];
}

function voteRow(vote) {
  return h(
    "li",
    {},
    badge(STATE_OF_VERDICT[vote.verdict], vote.verdict),
    quiet(vote.by),
    prose(vote.evidence.summary),
    findingList(vote.evidence.findings, "vote findings"),
  );
}

function streakRow(streak, goal) {
  const isThisRun = streak.runs === 1 && streak.run === app.graph.run?.id;
  const runs = isThisRun ? "this run" : counted(streak.runs, "run");
  return h(
    "li",
    {},
    badge(streak.state),
    runLink({ graph: app.graph.path, run: streak.run, goal }, runs),
    streak.at && quiet(streak.by, ", ", moment(streak.at)),
    streak.reason && written("p.quiet", streak.reason),
  );
}
