"""Goals from Python tests."""


def test_a_composite_is_a_fixture(either, judge):
    either.graph(
        "target: a.md\nall: {the-group: {any: {a: avoid second, b: pass}}}", "my-post.dog.yaml"
    )
    either.code(
        "test_a.py",
        """
        def test_group(dog_my_post_the_group):
            group = dog_my_post_the_group
            assert group and group.passed and group.state == "success"
            assert not group.children["a"]
            assert group.children["a"].evidence.findings[0].line == 4
        """,
    )
    assert either.run("test_a.py", "my-post.dog.yaml").outcomes == {"passed": 4, "xfailed": 1}
    assert either.run("-k", "test_group", "--dog-rejudge").outcomes["passed"] == 1
    assert len(judge.requests) == 4


def test_a_fixture_never_answers_for_another_graph(project, judge):
    for folder, ruling in (("one", "pass"), ("two", "fail")):
        project.graph(f"target: ../a.md\nall: {{a: {ruling}}}", f"{folder}/g.dog.yaml")
    project.write("two/test_near.py", "def test_near(dog_g_root): assert not dog_g_root")
    project.write("test_far.py", "def test_far(dog_g_root): pass")
    result = project.run()
    assert result.outcomes == {"passed": 3, "failed": 2, "errors": 1}
    assert "Give each graph its own 'id'" in result.output


def test_the_dog_fixture(either, judge):
    either.graph("target: a.md\nall: {a: avoid second, b: pass}", "rubric.yaml")
    either.code(
        "test_a.py",
        """
        import pytest
        from pytest_dog import DogError

        def test_a_graph(dog):
            assert not dog.run("rubric.yaml")
            assert dog.run("rubric.yaml", "b")

        def test_a_string(dog):
            assert dog.judge("avoid slop", text="Clean.")
            assert dog.judge("avoid slop", text="Some\\nslop.").evidence.findings[0].line == 2

        def test_files_that_the_test_makes(dog, tmp_path):
            page = tmp_path / "[page].md"
            page.write_text("Clean.")
            assert dog.judge("avoid slop", path=page)
            page.write_text("Some slop.")
            assert dog.judge("avoid slop", path=page).state == "failure"
            (tmp_path / "t.dog.yaml").write_text("{each: '*.md', instruction: avoid slop}")
            assert not dog.run(tmp_path / "t.dog.yaml")

        def test_an_error_is_not_a_failure(dog):
            with pytest.raises(DogError, match="Bad request"):
                dog.judge("error", text="x")
            with pytest.raises(DogError, match="does not exist"):
                dog.judge("pass", path="gone.md")
        """,
    )
    result = either.run()
    assert (result.code, result.outcomes) == (0, {"passed": 4})
    assert len(judge.requests) == 7
    assert "7 requests" in result.output


def test_a_test_cannot_lend_its_checks_to_a_graph_that_has_its_own(project):
    hook = "def pytest_dog_checks(): return {'c': lambda subject: {'verdict': '%s'}}"
    project.write("a/conftest.py", hook % "pass")
    project.write("z/conftest.py", hook % "fail")
    project.write("a/test_a.py", "def test_a(dog): assert not dog.run('../z/g.dog.yaml')")
    project.graph("{target: ../a.md, script: c}", "z/g.dog.yaml")
    result = project.run()
    assert (result.states, result.outcomes) == ({"root": "failure"}, {"passed": 1, "failed": 1})
