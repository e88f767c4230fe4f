"""Passing goals skip pytest's empty steps only where nothing could tell."""

import gc
import re
from xml.etree import ElementTree

import pytest

GRAPH = "{target: a.md, all: {b: {all: {a: pass}}, c: {instruction: fail, constraint: soft}}}"
OBSERVER = "def pytest_runtest_setup(item): pass\n"
LOG = """
def pytest_runtest_logreport(report):
    with open("reports.txt", "a") as log:
        print(report.nodeid, report.when, report.outcome, report.location, file=log)
        print(sorted(report.keywords), [name for name, _ in report.user_properties], file=log)
"""


def test_reports_are_the_same_either_way(project, judge):
    project.graph(GRAPH)
    project.write("test_after.py", "def test_after(): pass")
    project.run()
    seen = []
    for conftest in (LOG, LOG + OBSERVER):
        project.write("conftest.py", conftest)
        log = project.write("reports.txt", "")
        output = project.run("-v", "-rA", "--junitxml=junit.xml").output
        cases = ElementTree.parse(project.path / "junit.xml").iter("testcase")
        junit = [(case.get("name"), len(case.findall("*/property"))) for case in cases]
        seen.append((log.read_text(), re.sub(r"[\d.]+s\b|=+", "", output), junit))
    assert seen[0] == seen[1]
    assert "g.dog.yaml::a PASSED (inherited)" in seen[0][1]


@pytest.mark.parametrize("hook", ["setup", "call", "teardown", "makereport", "protocol"])
def test_a_plugin_sees_every_step(either, judge, hook):
    either.graph(GRAPH)
    either.write("conftest.py", f"def pytest_runtest_{hook}(item): open(item.name, 'w').close()")
    assert either.run().code == 0
    assert all((either.path / name).exists() for name in "abc")


@pytest.mark.parametrize(
    "observer",
    [
        "@pytest.fixture(autouse=True)\ndef seen(request): open(request.node.name, 'w').close()",
        "def pytest_fixture_setup(request): open(request.node.name, 'w').close()",
        "def pytest_pyfunc_call(pyfuncitem): open(pyfuncitem.name, 'w').close()",
    ],
)
def test_a_composite_is_set_up_for_whoever_looks(project, judge, observer):
    project.graph(GRAPH)
    project.write("conftest.py", f"import pytest\n{observer}")
    assert project.run().code == 0
    assert (project.path / "b").exists()


@pytest.mark.parametrize(("node", "skipped"), [("items[0]", 1), ("items[0].parent", 4)])
def test_marks_apply(project, judge, node, skipped):
    project.graph(GRAPH)
    project.write(
        "conftest.py", f"def pytest_collection_modifyitems(items): {node}.add_marker('skip')"
    )
    assert project.run().outcomes["skipped"] == skipped


def test_other_tests_have_the_usual_garbage_collection(project, judge):
    usual = gc.get_threshold()
    project.graph(GRAPH)
    project.write("test_it.py", f"import gc\ndef test_it(): assert gc.get_threshold() == {usual}")
    assert project.run("g.dog.yaml", "test_it.py").code == 0
    assert project.run("g.dog.yaml").code == 0
    assert gc.get_threshold() == usual


@pytest.mark.parametrize("command", ["pytest", "dog"])
def test_a_file_that_a_plugin_leaves_open_is_written(project, judge, command):
    project.graph(GRAPH)
    project.code(
        "conftest.py",
        """
        class Log:
            def pytest_dog_finished(self, config):
                self.config, self.file = config, open("log.txt", "w")
                self.file.write("finished")

        def pytest_configure(config):
            config.pluginmanager.register(Log())
        """,
    )
    project.dog("run") if command == "dog" else project.run(subprocess=True)
    assert (project.path / "log.txt").read_text() == "finished"
