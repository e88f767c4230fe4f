// The tab for `dog goal`: an agent's outcome, plan, tasks and reports.
"use strict";

/** The goal module's words, and the state that each is drawn as. */
const DRAWN_AS = {
  active: "queued",
  waiting: "needs_human",
  paused: "waiting",
  completed: "success",
  cleared: "cancelled",
  blocked: "failure",
  in_progress: "running",
  pending: "waiting",
  cancelled: "cancelled",
  baseline: "written",
  advanced: "success",
  unchanged: "waiting",
  regressed: "failure",
};
const TASK_ORDER = ["blocked", "in_progress", "pending", "completed", "cancelled"];

const wordBadge = (word) => badge(DRAWN_AS[word], word.replace("_", " "));

function chosenAgentGoal({ goals }, id) {
  return goals.find(({ goal }) => goal.id === id) ?? goals.find((each) => each.current) ?? goals[0];
}

function agentList(found, id) {
  const chosen = chosenAgentGoal(found, id);
  return paged(
    "agent goals",
    "ul.runs",
    found.goals,
    (overview) => {
      const { goal } = overview;
      const attributes = {
        href: href({ agent: goal.id }),
        "data-key": goal.id,
        title: goal.outcome,
        "aria-current": overview === chosen && "page",
      };
      return h(
        "li",
        {},
        h(
          "a",
          attributes,
          mark(DRAWN_AS[goal.state]),
          h("span", {}, goal.outcome),
          h("small", {}, goal.state),
        ),
      );
    },
    30,
  );
}

function agentSheet(found, id) {
  const overview = chosenAgentGoal(found, id);
  const notes = [...found.unreadable, ...(overview?.damaged ?? [])].map((note) =>
    h("p.note", {}, note),
  );
  if (!overview)
    return [
      notes,
      welcome(
        "No agent has a goal here",
        "Give one a goal with",
        'dog goal create "OUTCOME" --gate GRAPH',
      ),
    ];
  const { goal, plan, tasks, reports } = overview;
  const done = tasks.filter((task) => task.status === "completed").length;
  const ordered = tasks.toSorted(
    (a, b) => TASK_ORDER.indexOf(a.status) - TASK_ORDER.indexOf(b.status),
  );
  return h(
    "article",
    {},
    h("h1.prose", {}, goal.outcome),
    h(
      "p.badges",
      {},
      wordBadge(goal.state),
      h("span.quiet", {}, `${goal.id} · owner ${goal.owner}`),
    ),
    notes,
    goal.wait?.on === "user" &&
      section(
        "Waiting for your answer",
        prose(goal.wait.question),
        h("p", {}, h("code", {}, `dog goal answer ${goal.wait.id} TEXT`)),
      ),
    goal.wait?.on === "tasks" &&
      section("Waiting for tasks", h("p", {}, goal.wait.tasks.join(", "))),
    section("Outcome", prose(goal.summary)),
    section("Criteria", bullets("criteria", goal.criteria)),
    section("Gate", goal.gate && gateLines(goal.gate)),
    section(
      `Tasks: ${figure(done)} of ${figure(tasks.length)} completed`,
      tasks.length > 0 && table("tasks", ["Status", "Task"], ordered, taskRow),
    ),
    section("Plan", plan && h("pre", {}, plan)),
    section("Reports", paged("reports", "ol.entries", reports.toReversed(), reportRow, 10)),
    section(
      "Your answers",
      paged("answers", "ol.entries", goal.answers, ({ question, text }) =>
        h("li", {}, h("p.quiet", {}, question), prose(text)),
      ),
    ),
    drawer(
      "Events",
      facts(
        goal.events.map((event) => [
          moment(event.at),
          present([event.what, event.detail]).join(": "),
        ]),
      ),
    ),
  );
}

function gateLines({ graph, last }) {
  if (!last) return h("p", {}, h("code", {}, graph), " has not run for this goal yet.");
  const blocker = ({ goal, state }) =>
    h(
      "li",
      {},
      runLink({ run: last.runId, goal }, mark(state in STATES ? state : "error"), h("b", {}, goal)),
    );
  return [
    h(
      "p.badges",
      {},
      last.passed ? badge("success") : badge("failure", "did not pass"),
      runLink({ run: last.runId }, graph),
      h("span.quiet", {}, moment(last.at)),
    ),
    paged("blockers", "ul.goals", last.blockers, blocker, 20),
  ];
}

function taskRow(task) {
  return h(
    "tr",
    {},
    h("td", {}, wordBadge(task.status)),
    h(
      "td",
      {},
      h("b", {}, task.title),
      h("p.quiet", {}, h("code", {}, task.id), task.assignee && ` · ${task.assignee}`),
      prose(task.summary),
      bullets(`evidence ${task.id}`, task.evidence),
      task.dependsOn.length > 0 && h("p.quiet", {}, `After ${task.dependsOn.join(", ")}`),
    ),
  );
}

function reportRow(report) {
  const lists = [
    ["Completed", report.completed],
    ["Evidence", report.evidence],
    ["Blockers", report.blockers],
    ["Next", report.nextSteps],
  ];
  return h(
    "li",
    {},
    wordBadge(report.progress),
    h("span.quiet", {}, `Report ${report.version}, `, moment(report.at)),
    prose(report.summary),
    facts(lists.map(([name, items]) => [name, bullets(`${name} ${report.version}`, items)])),
  );
}
