"""What runs when."""

import threading

from gates import eventually
from judge_server import by_instruction, verdict


def goals(count, word="pass"):
    return "target: a.md\nall:\n" + "".join(f"  g{n}: {word} {n}\n" for n in range(count))


def test_the_budget_is_the_whole_sessions_and_is_used(either, judge):
    either.write("one.dog.yaml", goals(6))
    either.write("two.dog.yaml", goals(6, "also"))
    full = threading.Barrier(4, timeout=30)
    judge.respond = lambda _: (full.wait(), verdict("pass"))[1]
    assert either.run("--dog-concurrency=4").code == 0
    assert (len(judge.requests), judge.most_in_flight) == (12, 4)


def test_a_freed_slot_is_refilled_while_a_slow_goal_runs(project, judge):
    project.write("g.dog.yaml", goals(9))

    def respond(request):
        if request.instruction == "pass 0":
            eventually(lambda: len(judge.requests) == 9)
        return verdict("pass")

    judge.respond = respond
    assert project.run("--dog-concurrency=2").code == 0


def test_scripts_do_not_wait_for_the_judges_slots(project, judge, tmp_path):
    project.code(
        "dog_scripts/touch.py",
        f"""
        open({str(tmp_path / "ran")!r}, "w").close()
        print('{{"verdict": "pass", "evidence": 1}}')
        """,
    )
    project.graph("target: a.md\nall: {a: pass, b: {script: touch}}")
    judge.respond = lambda _: eventually((tmp_path / "ran").exists) and verdict("pass")
    assert project.run("--dog-concurrency=1").code == 0


def test_a_dependency_holds_a_whole_subtree_whatever_its_state(either, judge):
    either.graph("""
        target: a.md
        all:
          late: {dependsOn: [early], all: {inner: pass late}}
          early: {failure: tolerable, instruction: fail second, all: {first: pass first}}
    """)
    assert either.run().states["inner"] == "success"
    asked = [request.instruction for request in judge.requests]
    assert asked == ["pass first", "fail second", "pass late"]


def test_one_goal_on_an_object_goes_ahead_of_its_siblings(project, judge):
    for number in range(8):
        project.write(f"docs/{number}.md", f"Page {number}.")
    project.graph("each: docs\nall: {a: pass a, b: pass b, c: pass c}")
    finished, warm = set(), []

    def respond(request):
        warm.append(request.material in finished)
        finished.add(request.material)
        return by_instruction(request)

    judge.respond = respond
    assert project.run("--dog-concurrency=2").code == 0
    assert len({request.material for request in judge.requests[:2]}) == 2
    assert sum(warm) == 16
