// What surrounds the graph: the list of runs, a run's heading and its tabs.
"use strict";

function welcome(title, words, command) {
  return h("div.welcome", {}, h("h1", {}, title), h("p.quiet", {}, words), h("code", {}, command));
}

function tab(name, address, isCurrent, count) {
  const attributes = {
    href: address,
    "data-key": `tab ${name}`,
    "aria-current": isCurrent && "page",
  };
  return h("a.tab", attributes, name, count > 0 && h("span.tag", {}, figure(count)));
}

function sideBar(place, content) {
  const theme = {
    onclick: switchTheme,
    "data-key": "theme",
    "aria-label": "Switch between light and dark",
    title: "Light or dark",
  };
  return [
    h("div.brand", {}, h("b", {}, "pytest-dog"), h("button.theme", theme, "◐")),
    source.live &&
      h(
        "div.tabs",
        {},
        tab("Runs", "#", !place.agent),
        tab("Agent goals", href({ agent: "current" }), Boolean(place.agent)),
      ),
    content,
  ];
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function graphList(index, graph, showOlder) {
  const row = (place, isCurrent, ...content) =>
    h(
      "li",
      {},
      h(
        "a",
        { href: href(place), "data-key": href(place), "aria-current": isCurrent && "page" },
        content,
      ),
    );
  const runRow = (run) =>
    row(
      { run: run.id },
      run.id === graph?.run?.id,
      mark(run.state),
      moment(run.started),
      h("small", {}, run.answer),
    );
  const revisionRow = ({ digest, created }) =>
    row(
      { revision: digest },
      !graph?.run && digest === graph?.digest,
      h("code", {}, shortDigest(digest)),
      h("small", {}, moment(created)),
    );
  return index.map(({ path, runs, more, revisions }) => {
    const isOpen = index.length <= 3 || path === graph?.path;
    return h(
      "section",
      {},
      h(
        "h2",
        {},
        h(
          "a",
          { href: href({ graph: path }), "data-key": path, title: "Follow its latest run" },
          path,
        ),
      ),
      h("ul.runs", {}, runs.slice(0, isOpen ? undefined : 1).map(runRow)),
      isOpen &&
        more &&
        h("button.more-rows", { onclick: showOlder, "data-key": `older ${path}` }, "Older runs"),
      isOpen &&
        drawer(
          counted(revisions.length, "revision"),
          paged(path, "ul.runs", revisions, revisionRow, 10),
          `revisions ${path}`,
        ),
    );
  });
}

function heading(graph) {
  const { run, nodes } = graph;
  const took = run?.finished && duration(secondsOf(run.finished) - secondsOf(run.started));
  const about = present([
    h("code", {}, graph.path),
    run ? moment(run.started) : `revision ${shortDigest(graph.digest)}`,
    took,
    counted(nodes.length, "goal") + (run ? `: ${tallyWords(nodes)}` : ""),
  ]);
  const share = ([state, count]) => h("span", { "data-state": state, style: { flexGrow: count } });
  return [
    h(
      "div.title",
      {},
      h("h1", {}, graph.title),
      run && h("span", { id: "answer" }, badge(run.state, run.answer)),
    ),
    h(
      "p.about",
      {},
      about.map((each) => h("span", {}, each)),
    ),
    graph.notes.map((note) => h("p.note", {}, note)),
    run && h("div.shares", { "aria-hidden": "true" }, tally(nodes).map(share)),
  ];
}

function viewTabs(graph, view) {
  return [
    tab("Graph", within({ view: "" }), view === "graph"),
    graph.run && tab("Timeline", within({ view: "timeline" }), view === "timeline"),
    graph.run &&
      tab("Changes", within({ view: "changes" }), view === "changes", graph.changes.length),
  ];
}
