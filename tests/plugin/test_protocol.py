"""Every goal goes through pytest's own steps."""

import pytest

GRAPH = "{target: a.md, all: {b: {all: {a: pass}}, c: {instruction: fail, constraint: soft}}}"


@pytest.mark.parametrize("hook", ["setup", "call", "teardown", "makereport", "protocol"])
def test_a_plugin_sees_every_step(project, judge, hook):
    project.graph(GRAPH)
    project.write("conftest.py", f"def pytest_runtest_{hook}(item): open(item.name, 'w').close()")
    assert project.run().code == 0
    assert all((project.path / name).exists() for name in "abc")


def test_a_passing_composites_own_fixture_runs(project, judge):
    project.graph(GRAPH)
    project.write("conftest.py", "def pytest_fixture_setup(fixturedef): print(fixturedef.argname)")
    result = project.run("-s")
    assert result.code == 0 and "dog_g_b\n" in result.output


@pytest.mark.parametrize(("node", "skipped"), [("items[0]", 1), ("items[0].parent", 4)])
def test_marks_apply(project, judge, node, skipped):
    project.graph(GRAPH)
    project.write(
        "conftest.py", f"def pytest_collection_modifyitems(items): {node}.add_marker('skip')"
    )
    assert project.run().outcomes["skipped"] == skipped


def test_a_distributed_run_without_a_graph_is_untouched(project):
    project.write("test_a.py", "def test_a(): pass")
    project.code(
        "conftest.py",
        """
        def pytest_testnodedown(node):
            ours = [n for n, _ in node.config.pluginmanager.list_name_plugin() if "dog-" in n]
            print("found:", "_send" in vars(node.gateway), *ours)
        """,
    )
    assert "found: False dog-xdist\n" in project.pytester.runpytest_subprocess("-n1").stdout.str()
