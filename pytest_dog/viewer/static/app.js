// Keeps the page in step with its address, its controls and the store.
"use strict";

const POLL_MILLISECONDS = 700;
/** A large run is looked at less often, so that watching it takes little from the gate. */
const REST_PER_WORK = 2;
/** On a screen this narrow, a selected goal's panel covers the page. As in page.css. */
const NARROW = matchMedia("(max-width: 1000px)");

const app = { graph: null, tree: null, selected: null, shown: [], runsListed: 8, requests: 0 };
const canvas = new Canvas(byId("canvas"), drawStage);

/** The latest run of the address's graph, or the one to open with if any graph will do. */
function latestRun(index, place, follows) {
  // A reader who has selected a goal is not taken away to another graph.
  const path = (follows !== "all" || place.goal) && place.graph;
  return index.graphs.find((graph) => graph.path === path)?.runs[0] ?? index.opening;
}

async function load(place, follows, isDue) {
  if (place.agent && source.live) return { agent: await source.agent() };
  const index = await source.index(app.runsListed);
  const latest = latestRun(index, place, follows);
  let missing;
  try {
    const [kind, id] = place.revision ? ["revision", place.revision] : ["run", place.run];
    if (!follows) return { index, ...(await loadGraph(kind, id, place.goal, isDue)) };
  } catch (error) {
    if (!(error instanceof NotFound)) throw error;
    missing = source.live && error.message + (latest ? " This is the latest run instead." : "");
  }
  if (place.graph && latest?.path !== place.graph && follows === "graph")
    missing = `There is no run of ${place.graph} here.`;
  const loaded = latest && (await loadGraph("run", latest.id, place.goal, isDue));
  return { index, ...loaded, ...(missing && { trouble: missing }) };
}

async function loadGraph(kind, id, goal, isDue) {
  const known = app.graph;
  const isKnown = known && (known.run?.id ?? known.digest) === id;
  // A live run is read again when it is due, and not each time that the reader selects a goal.
  const isStale = isKnown && isDue && known.run?.state === "running";
  const graph = isKnown && !isStale ? known : await source.graph(kind, id);
  const node = graph.nodes.find((node) => node.id === goal);
  if (!node) return { graph, trouble: goal && `${graph.path} has no goal ${goal} here.` };
  // A goal's details change only with its state.
  const key = JSON.stringify([id, node.id, node.state]);
  if (key === app.details?.key) return { graph, details: app.details };
  return { graph, details: { ...(await source.details(kind, id, node.id)), key } };
}

async function refresh(isDue = false) {
  const [request, address, place] = [++app.requests, location.hash, route()];
  const follows = following(place);
  const loaded = await load(place, follows, isDue).catch((error) => ({ trouble: error.message }));
  if (request !== app.requests || address !== location.hash) return;
  const { index, graph, details, agent, trouble } = loaded;
  byId("trouble").textContent = trouble || "";
  byId("trouble").hidden = !trouble;
  // What was shown before stays, so a page that lost its server can still be read.
  if (trouble && !index) return;
  app.follows = follows;
  // An address that names what is not there is left as it is, with its warning.
  const isFound = graph && (!trouble || graph.path === place.graph) && (follows || !trouble);
  if (isFound) remember({ ...placeOf(graph), view: place.view, goal: place.goal }, follows);
  const shown = [location.hash, follows, index, graph, details, agent];
  if (app.wanted || shown.some((each, at) => each !== app.shown[at])) draw(place, loaded);
  else if (app.view === "timeline" && graph?.run?.state === "running") drawStage();
  app.shown = shown;
}

function stay() {
  remember(route(), null);
  refresh();
}

function draw(place, { index, graph, details, agent }) {
  const showOlder = () => {
    app.runsListed += 50;
    refresh();
  };
  fill(
    byId("side"),
    sideBar(place, agent ? agentList(agent, place.agent) : graphList(index, graph, showOlder)),
  );
  byId("graph-view").hidden = !graph;
  byId("sheet").hidden = Boolean(graph);
  document.title = present([graph?.title, graph?.run?.answer, "pytest-dog"]).join(" · ");
  if (graph) drawGraph(graph, index, viewOf(graph, place.view), details && place.goal, details);
  else if (agent) fill(byId("sheet"), agentSheet(agent, place.agent));
  else if (source.live)
    fill(
      byId("sheet"),
      welcome("No runs yet", "A run appears here as soon as it starts:", "dog run"),
    );
  else {
    const why = index.notes.length ? index.notes : "This session of pytest selected no goal.";
    fill(byId("sheet"), welcome(index.heading, why));
  }
}

function drawGraph(graph, index, view, selected, details) {
  const isOther = graph.digest !== app.graph?.digest || graph.run?.id !== app.graph?.run?.id;
  const { selected: before, wanted } = app;
  const [hasMoved, isOtherView] = [isOther || selected !== before, isOther || view !== app.view];
  if (details && details !== app.details) addHistory(graph, selected, details);
  if (isOther) canvas.reset();
  if (graph !== app.graph) app.tree = new Tree(graph.nodes);
  Object.assign(app, { graph, view, selected, details, wanted: null });
  if ((hasMoved || wanted) && selected) {
    canvas.folding.reveal(app.tree, selected);
    canvas.anchor = selected;
  }
  fill(byId("head"), heading(graph, index, app.follows, selected));
  byId("stage").hidden = !graph.nodes.length;
  byId("panel").classList.toggle("open", Boolean(selected));
  drawStage();
  drawPanel();
  if (isOther) scrollTo(0, 0);
  if (isOtherView) byId("table").scrollTo(0, 0);
  if (hasMoved) byId("panel").scrollTo(0, 0);
  if (selected && (wanted || isOtherView)) linkTo(selected)?.scrollIntoView({ block: "center" });
  if (wanted === "focus" || (NARROW.matches && hasMoved && !isOther && !wanted)) {
    const target = !(NARROW.matches && selected) && linkTo(selected ?? before);
    (target || byId("panel")).focus({ preventScroll: true });
  }
}

/** A goal's box or first row in the present view, if it has one. */
function linkTo(id) {
  if (app.view === "graph") return canvas.elementOf(id);
  return byId("table").querySelector(`[data-goal="${CSS.escape(id)}"]`);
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
  if (hadFocus && document.activeElement === document.body)
    byId("panel").focus({ preventScroll: true });
}

function drawStage() {
  const { graph, tree, view, selected } = app;
  const matches = matching(graph, tree);
  const [noun, kind] = view === "findings" ? ["finding", "findings"] : ["goal", "nodes"];
  fill(byId("tabs"), viewTabs(graph, view));
  byId("matches").textContent = matches
    ? `${figure(matches[kind].length)} of ${counted(graph[kind].length, noun)}`
    : "";
  byId("graph").hidden = view !== "graph";
  byId("table").hidden = view === "graph";
  const { nodes, findings } = matches ?? graph;
  const lists = {
    findings: () => findingsByFile(graph, findings, Boolean(matches), selected),
    timeline: () => timeline(graph, nodes, selected),
    changes: () => changes(graph, matches?.nodes, selected),
  };
  if (view === "graph") canvas.draw(tree, matches?.nodes, selected);
  else fill(byId("table"), lists[view]());
}

/**
 * Selects the goal that is `by` places from the selected one among `nodes`, and scrolls to it.
 * `wanted` is "focus" to move the focus there too, or else "scroll".
 */
function step(nodes, by, wanted) {
  const ids = new Set(nodes.map((node) => node.id));
  const listed = app.view === "findings" ? app.graph.findings.map(({ goal }) => goal) : [];
  const ordered = [...new Set([...listed.filter((id) => ids.has(id)), ...ids])];
  const at = ordered.indexOf(app.selected);
  const next = ordered.at(at < 0 ? Math.min(by, 0) : (at + by) % ordered.length);
  if (!next) return;
  app.wanted = wanted;
  if (next === app.selected) refresh();
  else location.hash = within({ goal: next });
}

const origins = () => app.graph.nodes.filter((node) => node.origin);
const KEYS = {
  "/": () => byId("search").focus(),
  n: () => step(origins(), 1, "focus"),
  p: () => step(origins(), -1, "focus"),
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
  if (event.key === "Enter")
    step(matching(app.graph, app.tree)?.nodes ?? [], event.shiftKey ? -1 : 1, "scroll");
  if (event.key === "Escape" && !event.target.value) event.target.blur();
});
for (const control of ["search", "filter"]) {
  byId(control).addEventListener("input", () => {
    canvas.refold(app.tree, app.selected);
    drawStage();
  });
}
for (const button of byId("foot").querySelectorAll("button"))
  button.addEventListener("click", KEYS[button.getAttribute("aria-keyshortcuts")]);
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
