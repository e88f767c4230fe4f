// Keeps the page in step with its address, its controls and the store.
"use strict";

const POLL_MILLISECONDS = 700;
/** A large run is looked at less often, so that watching it takes little from the gate. */
const REST_PER_WORK = 2;
const FILTERS = {
  "All goals": null,
  Blocking: (node) => node.blocking,
  "Not passed": (node) => node.state !== "success",
  Passed: (node) => node.state === "success",
  Errors: (node) => node.state === "error",
  Running: (node) => node.state === "running",
  "Judged now": (node) => node.started,
  Inherited: (node) => node.source === "inherited",
  Recorded: (node) => node.source === "recorded",
  Reviewed: (node) => node.source === "reviewed",
};

const app = { graph: null, tree: null, selected: null, shown: [], runsListed: 8, requests: 0 };
const canvas = new Canvas(byId("canvas"), drawStage);

/** The run or revision that an address means. With none named, it is the latest. */
function subjectOf(place, index) {
  if (place.revision) return ["revision", place.revision];
  if (place.run) return ["run", place.run];
  const latest = index
    .filter(({ path }) => !place.graph || path === place.graph)
    .flatMap(({ runs }) => runs.slice(0, 1));
  if (source.live) latest.sort((a, b) => b.started.localeCompare(a.started));
  return ["run", latest[0]?.id];
}

async function load(place, isDue) {
  if (place.agent && source.live) return { agent: await source.agent() };
  const index = await source.index(app.runsListed);
  const [kind, id] = subjectOf(place, index);
  if (!id) return { index };
  try {
    const known = app.graph;
    const isKnown = known && (known.run?.id ?? known.digest) === id;
    // A live run is read again when it is due, and not each time that the reader selects a goal.
    const isStale = isKnown && isDue && known.run?.state === "running";
    const graph = isKnown && !isStale ? known : await source.graph(kind, id);
    const node = graph.nodes.find((node) => node.id === place.goal);
    if (!node) return { index, graph };
    // A goal's details change only with its state.
    const key = JSON.stringify([id, node.id, node.state]);
    if (key === app.details?.key) return { index, graph, details: app.details };
    return { index, graph, details: { ...(await source.details(kind, id, node.id)), key } };
  } catch (error) {
    if (error instanceof NotFound) return { index, trouble: error.message };
    throw error;
  }
}

async function refresh(isDue = false) {
  const [request, place] = [++app.requests, route()];
  const loaded = await load(place, isDue).catch((error) => ({ trouble: error.message }));
  if (request !== app.requests) return;
  byId("trouble").textContent = loaded.trouble ?? "";
  byId("trouble").hidden = !loaded.trouble;
  // What was shown before stays, so a page that lost its server can still be read.
  if (loaded.trouble && !loaded.index) return;
  const { index, graph, details, agent } = loaded;
  const shown = [location.hash, index, graph, details, agent];
  if (shown.some((each, at) => each !== app.shown[at])) draw(place, loaded);
  else if (place.view === "timeline" && graph?.run?.state === "running") drawStage();
  app.shown = shown;
}

function draw(place, { index = [], graph, details, agent, trouble }) {
  const showOlder = () => {
    app.runsListed += 50;
    refresh();
  };
  fill(
    byId("side"),
    sideBar(place, agent ? agentList(agent, place.agent) : graphList(index, graph, showOlder)),
  );
  byId("graph-view").hidden = !graph;
  byId("sheet").hidden = Boolean(graph || trouble);
  document.title = present([graph?.title, graph?.run?.answer, "pytest-dog"]).join(" · ");
  if (graph) drawGraph(graph, details && place.goal, details);
  else if (agent) fill(byId("sheet"), agentSheet(agent, place.agent));
  else if (source.live)
    fill(
      byId("sheet"),
      welcome("No runs yet", "A run appears here as soon as it starts:", "pytest article.dog.yaml"),
    );
  else
    fill(
      byId("sheet"),
      welcome(
        "No graph ran",
        "A graph was invalid, or none was selected. See the output of",
        "pytest",
      ),
    );
}

function drawGraph(graph, selected, details) {
  const isOther = graph.digest !== app.graph?.digest || graph.run?.id !== app.graph?.run?.id;
  const hasMoved = isOther || selected !== app.selected;
  if (details && details !== app.details) addHistory(graph, selected, details);
  if (isOther) canvas.reset();
  if (graph !== app.graph) app.tree = new Tree(graph.nodes);
  Object.assign(app, { graph, selected, details });
  if (hasMoved && selected) {
    canvas.folding.reveal(app.tree, selected);
    canvas.anchor = selected;
  }
  fill(byId("head"), heading(graph));
  drawStage();
  drawPanel();
  if (hasMoved) byId("panel").scrollTo(0, 0);
  // On a narrow screen the panel is beneath the graph.
  if (hasMoved && selected) byId("panel").scrollIntoView({ block: "nearest" });
}

/** It can take long, so the evidence is shown without waiting for it. */
async function addHistory(graph, goal, details) {
  // The next look at the server reports whatever went wrong.
  details.history = await source.history(graph, goal).catch(() => []);
  if (details === app.details) drawPanel();
}

function drawPanel() {
  const { graph, selected, details } = app;
  const hadFocus = byId("panel").contains(document.activeElement);
  fill(
    byId("panel"),
    selected ? goalPanel(app.tree.nodes.get(selected), details, app.tree) : overview(graph),
  );
  if (hadFocus && document.activeElement === document.body) byId("panel").focus();
}

/** The goals that the search and the filter find, or null if neither is in use. */
function matching() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const filter = FILTERS[byId("filter").value];
  if (!words.length && !filter) return null;
  return app.graph.nodes.filter((node) => {
    const text = present([node.id, node.title, node.role, node.reason]).join("\n").toLowerCase();
    return (!filter || filter(node)) && words.every((word) => text.includes(word));
  });
}

function drawStage() {
  const { graph, tree, selected } = app;
  const view = graph.run && ["timeline", "changes"].includes(route().view) ? route().view : "graph";
  const matches = matching();
  fill(byId("tabs"), viewTabs(graph, view));
  byId("matches").textContent = matches
    ? `${figure(matches.length)} of ${counted(graph.nodes.length, "goal")}`
    : "";
  byId("graph").hidden = view !== "graph";
  byId("table").hidden = view === "graph";
  if (view === "graph") canvas.draw(tree, matches, selected);
  else
    fill(
      byId("table"),
      view === "timeline"
        ? timeline(graph, matches ?? graph.nodes, selected)
        : changes(graph, tree, matches, selected),
    );
}

/** Selects the goal that is `by` places from the selected one among `nodes`. */
function step(nodes, by) {
  const at = nodes.findIndex((node) => node.id === app.selected);
  const next = nodes.at(at < 0 ? Math.min(by, 0) : (at + by) % nodes.length);
  if (next) location.hash = within({ goal: next.id });
}

const origins = () => app.graph.nodes.filter((node) => node.origin);
const KEYS = {
  "/": () => byId("search").focus(),
  n: () => step(origins(), 1),
  p: () => step(origins(), -1),
  "+": () => canvas.zoom(1.25),
  "=": () => canvas.zoom(1.25),
  "-": () => canvas.zoom(0.8),
  0: () => canvas.fit(),
  Escape: () => (location.hash = within({ goal: "" })),
};

document.addEventListener("keydown", (event) => {
  const isOwn =
    event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, select");
  if (isOwn || byId("graph-view").hidden || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter") step(matching() ?? [], event.shiftKey ? -1 : 1);
  if (event.key === "Escape" && !event.target.value) event.target.blur();
});
for (const control of ["search", "filter"]) {
  byId(control).addEventListener("input", () => {
    canvas.refold(app.tree, app.selected);
    drawStage();
  });
}
for (const [button, key] of [
  ["zoom-in", "+"],
  ["zoom-out", "-"],
  ["zoom-fit", "0"],
])
  byId(button).addEventListener("click", KEYS[key]);
byId("filter").append(...Object.keys(FILTERS).map((name) => h("option", {}, name)));
addEventListener("hashchange", () => refresh());

(async function follow() {
  const start = performance.now();
  try {
    // Drawing between a press and its release would lose the click.
    const isBusy = document.hidden || document.body.matches(":active");
    if (!isBusy || !app.shown.length) await refresh(true);
  } finally {
    const rest = Math.min(5000, REST_PER_WORK * (performance.now() - start));
    if (source.live) setTimeout(follow, Math.max(POLL_MILLISECONDS, rest));
  }
})();
