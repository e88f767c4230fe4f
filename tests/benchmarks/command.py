"""Parts of scale.py: each `dog` command, as a graph grows and as its store ages."""

import json
import re
import subprocess
import time

from scripted import BY_TOOL
from workloads import RUBRICS, write_pages

GRAPH = "pages.dog.yaml"
#: Of each page's goals one is a script, and every tenth page fails it.
INSTRUCTIONS = dict(list(RUBRICS.items())[1:])
PHRASE = "delve"
FAILING = "phrases[pages/00000.md]"


class Team:
    """A repository with a gate. `costs` has what each command took."""

    def __init__(self, stage, goals):
        self.stage = stage
        self.folder = stage.folder / f"team-{goals}"
        self.costs = {}
        pages = goals // len(RUBRICS)
        self.judgments = pages * len(INSTRUCTIONS)
        write_pages(self.folder, pages)
        for page in sorted(self.folder.glob("pages/*"))[::10]:
            page.write_text(f"{page.read_text()}\nWe {PHRASE} into it.\n")
        children = INSTRUCTIONS | {"phrases": {"script": "slop-phrases"}}
        (self.folder / GRAPH).write_text(json.dumps({"each": "pages/*.md", "all": children}))
        (self.folder / "dog.toml").write_text(f"max_requests = {goals}\n")
        (self.folder / "pytest.ini").touch()
        self.git("init")
        self.git("config", "user.name", "Tester")
        self.git("config", "user.email", "tester@example.com")

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.folder, check=True, capture_output=True)

    def dog(self, line, prints, requests=0):
        words = line.replace("GRAPH", GRAPH).replace("GOAL", FAILING).split()
        cost = self.stage.run(self.folder, "dog", *words, prints=prints, requests=requests)
        self.costs[line] = cost

    def start_without_a_key(self):
        self.dog("plan", f"Up to {self.judgments:,} judgments")
        self.dog("brief GRAPH --out ../briefs", "Give each brief")
        for brief in self.stage.folder.glob("briefs/*.txt"):
            (anchor,) = re.findall(r'"anchor": "(.*?)"', brief.read_text())
            answer = {"anchor": anchor, **BY_TOOL["submit_verdict"]}
            brief.with_suffix(".json").write_text(json.dumps(answer))
        self.dog("settle --from ../briefs --by scripted", "Recorded in")
        (self.stage.folder / "briefs").rename(self.stage.folder / f"briefs-{self.judgments}")
        self.dog("baseline GRAPH", "known failure")
        self.dog("run -q --dog-rejudge", "passed", self.judgments)
        self.git("add", ".")
        self.git("commit", "-m", "Start")

    def look_around(self):
        (self.folder / "pages/00001.md").write_text(f"Edited at {time.time()}.\n")
        self.git("add", ".")
        self.dog("pre-commit", "dog: passed", len(INSTRUCTIONS))
        self.git("reset", "--hard")
        self.dog("run -q", "passed")
        self.dog("plan -v", "Nothing to judge")
        self.dog("status", "passed")
        self.dog("wait --json", '"passed": true')
        self.dog("history", GRAPH)
        self.dog("history GRAPH GOAL", "slop-phrases")
        self.dog("explain GRAPH GOAL", PHRASE)
        self.dog("review", "No verdict waits")
        self.dog("prune --dry-run", "Would remove")

    def keep_up(self):
        self.dog(f"review GRAPH GOAL --waive {PHRASE} --reason Meant.", "waived")
        self.dog("review GRAPH GOAL --verdict pass --reason Meant.", "pass, by Tester")
        self.dog("run -q --dog-changed=HEAD", "passed")
        self.dog("export ../verdicts.json", "Wrote")
        self.dog("import ../verdicts.json --dog-store=other", "Imported")
        self.dog("prune --older-than 0", "Removed")

    def calibrate(self):
        pages = sorted(self.folder.glob("pages/*"))
        case = {"instruction": RUBRICS["clear"], "expected": "pass"}
        lines = (json.dumps(case | {"file": f"pages/{page.name}"}) + "\n" for page in pages)
        (self.folder / "cases.jsonl").write_text("".join(lines))
        self.dog("calibrate cases.jsonl", "false passes", 2 * len(pages))

    def age(self, runs):
        """Copies the latest run, which takes a thousandth of the time of running it again."""
        from msgspec.structs import replace

        from pytest_dog.engine.run import new_run_id
        from pytest_dog.store.ledger import Ledger

        with Ledger(self.folder / ".dog") as ledger:
            latest = ledger.run(ledger.runs(limit=1)[0].run_id)
            outline = ledger.outline(latest.run_id)
            for _ in range(runs):
                run = replace(latest, run_id=new_run_id(), goals={})
                ledger.start_run(run, outline)
                for goal in latest.goals.values():
                    ledger.add_goal(run.run_id, goal)
                ledger.finish_run(run)
                ledger.commit()


def upkeep(stage):
    sizes = [stage.size(200), stage.size(2000)]
    few, many = teams = [Team(stage, goals) for goals in sizes]
    for team in teams:
        team.start_without_a_key()
        team.look_around()
        team.keep_up()
        team.calibrate()
    for line, cost in many.costs.items():
        what = f"`dog {line}`, {sizes[1]:,} goals"
        stage.targets.against(what, cost, f"{sizes[0]:,} goals", few.costs[line], 11)


def many_graphs(stage):
    sizes, costs = [stage.size(50), stage.size(500)], []
    for count in sizes:
        team = Team(stage, count)
        for number in range(count):
            (team.folder / f"{number}.md").write_text(f"Post {number}.\n")
            (team.folder / f"{number}.dog.yaml").write_text(
                f"target: {number}.md\ninstruction: Ok."
            )
        (team.folder / GRAPH).unlink()
        team.dog("run -q --dog-record", "passed", count)
        team.git("add", ".")
        team.git("commit", "-m", "Start")
        team.dog("pre-commit", "no goal has changed")
        team.dog("plan", "Nothing to judge")
        team.dog("review", "No verdict waits")
        team.dog("prune", "Removed 0 lock lines")
        costs.append(team.costs)
    for line, cost in costs[1].items():
        what = f"`dog {line}`, {sizes[1]:,} graphs in one folder"
        stage.targets.against(what, cost, f"{sizes[0]:,} graphs", costs[0][line], 11)


def old_store(stage):
    team, runs = Team(stage, stage.size(200)), stage.size(1000)
    team.start_without_a_key()
    team.costs = new = {}
    team.look_around()
    team.age(runs)
    team.costs = {}
    team.look_around()
    for line, cost in team.costs.items():
        stage.targets.against(
            f"`dog {line}`, after {runs:,} runs", cost, "a new store", new[line], 2
        )
