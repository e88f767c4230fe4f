"""The hook, under real pre-commit and real commits."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml
from repositories import PAGES, append, commit, committed, with_submodule

ROOT = Path(__file__).parents[2]
CONFIG = ".pre-commit-config.yaml"


@pytest.fixture
def repo(project, judge, monkeypatch, tmp_path):
    """Its hook is the manifest's, but runs the `dog` that is under test."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.delenv("PYTEST_PLUGINS")
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    hook |= {"language": "system", "verbose": True}
    project.write(CONFIG, yaml.dump({"repos": [{"repo": "local", "hooks": [hook]}]}))
    return project


def run(*command, cwd):
    return subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )


def pre_commit(repo, *arguments):
    return run(sys.executable, "-m", "pre_commit", *arguments, cwd=repo.path)


def hooked(repo, graph=PAGES):
    committed(repo, graph)
    assert pre_commit(repo, "install", "-tpre-commit", "-tpre-merge-commit").returncode == 0


def try_commit(folder, *arguments):
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    return run("git", *identity, "commit", "-qm", "Change", *arguments, cwd=folder)


def staged(repo, name, text):
    append(repo, name, text)
    repo.git("add", name)


def test_of_a_partly_staged_file_the_staged_part_is_judged(repo, judge):
    hooked(repo)
    staged(repo, "docs/a.md", "Good.\n")
    append(repo, "docs/a.md", "SLOP\n")
    repo.write("docs/untracked.md", "SLOP")
    repo.graph("invalid", "untracked.dog.yaml")

    good = try_commit(repo.path)
    repo.git("add", "docs/a.md")
    repo.write("docs/a.md", "Mended, but not staged.")
    bad = try_commit(repo.path)

    assert good.returncode == 0, good.stdout
    assert (
        "\n\ndog: passed: 5 goals (2 judged); 2 requests, 200 tokens in, 20 out\n\n" in good.stdout
    )
    assert bad.returncode == 1
    assert "\ndocs/a.md:5: Banned.\n" in bad.stdout
    assert len(judge.requests) == 4


def test_a_deleted_target_stops_the_commit(repo):
    hooked(repo, "target: a.md\ninstruction: pass")
    repo.git("rm", "-q", "--cached", "a.md")
    result = try_commit(repo.path)
    assert result.returncode == 1
    assert "a.md is untracked" in result.stdout


def test_a_changed_rubric_is_applied_to_every_page(repo, judge):
    hooked(repo)
    repo.graph(PAGES.replace("SLOP", "Words"))
    result = try_commit(repo.path, "--all")
    assert result.returncode == 1
    assert judge.instructions == ["avoid Words"] * 3
    assert "docs/c.md:3: Banned." in result.stdout


def test_in_a_git_worktree_and_with_an_untracked_lock_file(repo, tmp_path):
    hooked(repo)
    repo.git("worktree", "add", "-q", other := tmp_path / "other")
    (other / "docs/b.md").write_text("SLOP\n")
    plain = try_commit(other, "docs/b.md")
    (other / "g.dog.lock").write_text("No entry.")
    (other / "docs/b.md").write_text("Fine.\n")
    apart = try_commit(other, "docs/b.md")

    assert plain.returncode == 1
    assert "docs/b.md:1: Banned." in plain.stdout
    assert apart.returncode == 0, apart.stdout
    assert "2 judged" in apart.stdout
    assert repo.git("-C", other, "status", "--short") == "?? g.dog.lock\n"


def test_a_merge_of_two_branches_that_pass_is_judged(repo):
    repo.write("a.md", "one\n\n\n\n\ntwo\n")
    hooked(repo, "{target: a.md, script: word-count, args: {max: 3}}")
    repo.git("branch", "other")
    for branch, word in (("other", "one"), ("main", "two")):
        repo.git("checkout", "-q", branch)
        repo.write("a.md", (repo.path / "a.md").read_text().replace(word, f"{word} more"))
        assert try_commit(repo.path, "--all").returncode == 0
    merge = run(
        "git", "-c", "user.email=t@example.com", "merge", "--no-edit", "other", cwd=repo.path
    )
    assert merge.returncode == 1
    assert "4 words" in merge.stdout


@pytest.mark.parametrize("stray", ["unstaged edit", "submodule moved back", "submodule edited"])
def test_a_submodule_is_judged_as_it_is_staged(repo, judge, tmp_path, stray):
    committed(repo, "each: docs/**/*.md\ninstruction: avoid SLOP")
    with_submodule(repo, tmp_path / "api", "docs/api", {"x.md": "Fine.", "old.md": "SLOP"})
    repo.write("docs/api/x.md", "New SLOP.")
    repo.git("-C", "docs/api", "commit", "-qam", "Bump")
    repo.git("add", "docs/api")
    if stray == "submodule moved back":
        repo.git("-C", "docs/api", "checkout", "-q", "HEAD^")
    else:
        repo.write("a.md" if stray == "unstaged edit" else "docs/api/x.md", "Not staged.")

    result = repo.dog("pre-commit")

    assert (result.returncode, len(judge.requests)) == (1, 1)
    assert "docs/api/x.md:1: Banned." in result.stdout


def test_an_include_is_judged_as_it_is_staged(repo):
    repo.write("part.md", "Fine.\n")
    repo.write("docs/with.md", "```{include} ../part.md\n```\n")
    committed(repo)
    staged(repo, "part.md", "SLOP\n")
    repo.write("part.md", "Mended, but not staged.")
    assert "part.md:2: Banned." in repo.dog("pre-commit").stdout


LOOKING = """
    import json, os
    found = os.path.exists(os.path.join(os.path.dirname(__file__), "../linked.md"))
    print(json.dumps({"verdict": "pass" if found else "fail"}))
"""


def test_a_script_cannot_lean_on_an_untracked_file(repo):
    repo.code("dog_scripts/looks.py", LOOKING)
    repo.write("linked.md", "Here.")
    committed(repo, "{target: a.md, script: looks}")
    repo.git("mv", "linked.md", "other.md")
    repo.git("commit", "-qm", "Move", "--no-verify")
    staged(repo, "a.md", "More.")
    repo.write("linked.md", "Here, but not staged.")
    assert repo.dog("pre-commit").returncode == 1
    repo.git("add", "linked.md")
    assert repo.dog("pre-commit").returncode == 0


def test_a_python_judge_cannot_lean_on_an_untracked_file(repo):
    repo.code(
        "conftest.py",
        """
        from pathlib import Path

        def own(brief):
            has_rule = Path(__file__).with_name("rules").joinpath("b").exists()
            return {"verdict": "pass" if has_rule else "fail", "summary": "By the rules."}

        def pytest_dog_judges():
            return {"own": {"function": own, "reads": ["rules"]}}
        """,
    )
    repo.write("rules/a", "Tracked.")
    committed(repo, "{target: a.md, judge: own, instruction: It is good.}")
    staged(repo, "a.md", "More.")
    repo.write("rules/b", "Not staged.")
    assert repo.dog("pre-commit").returncode == 1
    repo.git("add", "rules")
    assert repo.dog("pre-commit").returncode == 0


def test_code_on_the_python_path_is_imported_as_it_is_staged(repo, monkeypatch):
    repo.write("src/rules.py", "WORD = 'pass'\n")
    repo.write("dog_scripts/s.py", """import rules; print('{"verdict": "%s"}' % rules.WORD)""")
    committed(repo, "{target: a.md, script: s}")
    monkeypatch.setenv("PYTHONPATH", str(repo.path / "src"))
    staged(repo, "src/rules.py", "WORD = 'fail'\n")
    append(repo, "src/rules.py", "WORD = 'pass'\n")
    assert "s says fail" in repo.dog("pre-commit").stdout


def test_what_is_installed_for_scripts_is_there_beside_an_unstaged_edit(repo):
    repo.write("dog_scripts/.gitignore", "vendor/\n")
    repo.write("dog_scripts/vendor/rules.py", "WORD = 'pass'")
    code = """from vendor import rules; print('{"verdict": "%s"}' % rules.WORD)"""
    repo.write("dog_scripts/s.py", code)
    committed(repo, "{target: a.md, script: s}")
    append(repo, "a.md", "Not staged.")
    assert "dog: passed" in repo.dog("pre-commit").stdout


def test_a_built_site_is_judged_beside_an_unstaged_edit(repo):
    repo.write("site/index.md", "SLOP")
    repo.git("init", "-q")
    repo.write(".git/info/exclude", "site/\n")
    committed(repo, "each: site/**/*.md\ninstruction: avoid SLOP")
    append(repo, "a.md", "Not staged.")
    assert "site/index.md:1: Banned." in repo.dog("pre-commit").stdout


@pytest.mark.parametrize(
    ("ignored", "each"),
    [("site/", "'{docs,site}/*.md'"), ("site/", "docs/api.md"), ("site/api.md", "docs/api.md")],
)
def test_so_is_a_built_file_that_braces_or_a_page_pull_in(repo, ignored, each):
    repo.write("site/api.md", "SLOP")
    repo.write("docs/api.md", "Fine.\n" if "site" in each else '--8<-- "site/api.md"\n')
    repo.git("init", "-q")
    repo.write(".git/info/exclude", f"{ignored}\n")
    committed(repo, f"each: {each}\ninstruction: avoid SLOP")
    in_place = repo.dog("pre-commit")
    append(repo, "a.md", "Not staged.")
    apart = repo.dog("pre-commit")
    assert "site/api.md:1: Banned." in in_place.stdout
    assert "site/api.md:1: Banned." in apart.stdout


def test_the_staged_page_says_which_built_files_are_needed(repo):
    repo.write("api/README", "Built files.\n")
    committed(repo, "{each: docs/a.md, context: api/<stem>.json, instruction: avoid SLOP}")
    repo.write(".git/info/exclude", "gen/\napi/*.json\n")
    repo.write("api/a.json", "{}\n")
    repo.write("gen/outer.md", '--8<-- "gen/inner.md"\n')
    repo.write("gen/inner.md", "SLOP\n")
    staged(repo, "docs/a.md", '\n--8<-- "gen/outer.md"\n')
    repo.write("docs/a.md", "No include, but not staged.\n")
    assert "gen/inner.md:1: Banned." in repo.dog("pre-commit").stdout


def test_a_graph_outside_a_sparse_checkout_is_not_skipped(repo):
    repo.graph("target: ../a.md\ninstruction: avoid SLOP", "gates/h.dog.yaml")
    committed(repo)
    repo.git("sparse-checkout", "set", "docs")
    staged(repo, "a.md", "SLOP")
    refused = repo.dog("pre-commit")
    assert (refused.returncode, "git sparse-checkout add" in refused.stderr) == (1, True)
    assert repo.dog("pre-commit", "--graph=g.dog.yaml").returncode == 0


def test_the_first_commit_is_judged_whole(repo):
    repo.git("init", "-q")
    repo.graph("target: a.md\ninstruction: avoid claim")
    repo.git("add", ".")
    pre_commit(repo, "install")
    assert "a.md:3: Banned." in try_commit(repo.path).stdout


def test_all_files_runs_every_goal_and_a_range_what_it_changed(repo, judge):
    repo.write("docs/old.md", "SLOP")
    committed(repo)
    append(repo, "docs/a.md", "More.")
    commit(repo)
    assert pre_commit(repo, "run", "--from-ref=HEAD^", "--to-ref=HEAD").returncode == 0
    assert len(judge.requests) == 2
    assert "docs/old.md:1: Banned." in pre_commit(repo, "run", "--all-files").stdout


def test_as_a_plain_git_hook_it_leaves_unstaged_edits_out_and_alone(repo, judge):
    committed(repo)
    staged(repo, "docs/a.md", "SLOP\n")
    repo.write("docs/a.md", "Mended, but not staged.")
    repo.graph("target: a.md\ninstruction: pass")
    before = repo.git("status", "--short")

    first, second = repo.dog("pre-commit"), repo.dog("pre-commit")

    assert (first.returncode, second.returncode, len(judge.requests)) == (1, 1, 2)
    assert "docs/a.md:4: Banned." in first.stdout
    assert "--dog-store" not in first.stdout
    assert repo.git("status", "--short") == before


def test_with_nothing_to_judge_it_says_one_line(repo):
    committed(repo)
    staged(repo, "a.md", "No goal reads this.")
    result = repo.dog("pre-commit")
    assert (result.returncode, result.stdout, result.stderr) == (
        0,
        "dog: no goal has changed\n",
        "",
    )


@pytest.mark.parametrize(
    ("goal", "name", "text", "complaint"),
    [
        ("use: house.yaml", "house.yaml", "instruction: pass", "uses house.yaml, which is not"),
        ("script: mine", "dog_scripts/mine.py", "print()", "Unknown script 'mine'"),
    ],
)
def test_a_graph_cannot_lean_on_an_untracked_file(repo, goal, name, text, complaint):
    committed(repo, "target: a.md\nall:\n  one: pass\n")
    staged(repo, "g.dog.yaml", f"  two: {{{goal}}}\n")
    repo.write(name, text)
    result = repo.dog("pre-commit")
    assert result.returncode == 2
    assert complaint in result.stdout


def test_the_projects_test_settings_do_not_reach_it_but_its_checks_do(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--collect-only")
    repo.code(
        "pytest.ini",
        """
        [pytest]
        addopts = --cov=app -n 8 -m slow -p missing --dog-record --dog-json=a.md --dog-strict
        required_plugins = pytest-django
        filterwarnings = error::missing.Warning
        usefixtures = database
        strict = true
        unknown_setting = 1
        """,
    )
    repo.write("conftest.py", "pytest_plugins = ['missing', 'pytester']\n")
    repo.code(
        "docs/conftest.py",
        """
        import pytest

        collect_ignore_glob = ["*"]

        @pytest.fixture(autouse=True)
        def server():
            raise RuntimeError

        def pytest_collection_modifyitems(items):
            items.clear()

        def pytest_dog_checks(config):
            return {"mine": lambda subject: {"verdict": "pass", "evidence": "near"}}

        def pytest_dog_judges():
            fine = {"verdict": "pass", "summary": "Fine."}
            return {"own": {"function": lambda brief: fine, "reads": []}}
        """,
    )
    repo.code(
        "other/conftest.py",
        """
        def pytest_dog_checks():
            return {"mine": lambda subject: {"verdict": "fail", "evidence": "far"}}
        """,
    )
    graph = "target: a.md\nall: {x: {script: mine}, y: {judge: own, instruction: fail}}"
    repo.graph(graph, "docs/g.dog.yaml")
    repo.graph(graph, "other/g.dog.yaml")
    repo.write("other/a.md", "Other.")
    committed(repo)
    staged(repo, "docs/a.md", "More.")

    result = repo.dog("pre-commit")

    assert result.returncode == 0, result.stdout
    assert "(3 judged, 1 checked)" in result.stdout
    assert repo.git("status", "--short", "--ignored") == "M  docs/a.md\n!! .dog/\n"


@pytest.mark.parametrize(
    ("name", "text", "ignored"),
    [
        ("g.dog.lock", "No entry.", True),
        ("dog.toml", "workspace = 'docs'", True),
        ("tox.ini", "[pytest]\naddopts = --dog-workspace=docs", False),
    ],
)
def test_settings_and_verdicts_that_are_not_committed_have_no_say(repo, name, text, ignored):
    committed(repo, "target: a.md\ninstruction: avoid SLOP")
    staged(repo, "a.md", "SLOP\n")
    repo.write(name, text)
    repo.write(".git/info/exclude", name if ignored else "")
    assert "a.md:6: Banned." in repo.dog("pre-commit").stdout


def test_a_target_that_is_removed_and_then_ignored_stops_the_commit(repo):
    committed(repo, "target: a.md\ninstruction: pass")
    repo.git("rm", "-q", "--cached", "a.md")
    staged(repo, ".gitignore", "a.md\n")
    assert "a.md does not exist" in repo.dog("pre-commit").stdout


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_overlooks_is_left_out(repo, flag):
    committed(repo)
    staged(repo, "docs/a.md", "SLOP\n")
    repo.git("update-index", flag, "docs/a.md")
    repo.write("docs/a.md", "Mended, but not staged.")
    assert "docs/a.md:4: Banned." in repo.dog("pre-commit").stdout


@pytest.mark.parametrize("name", ["conftest", "house"])
def test_no_built_in_stands_in_for_checks_that_cannot_be_imported(repo, name):
    repo.write("pytest.ini", "[pytest]\npythonpath = .\naddopts = -p house")
    committed(repo, "target: a.md\nscript: slop-phrases")
    repo.write(f"{name}.py", "from missing import *\n")
    repo.git("add", ".")
    result = repo.dog("pre-commit")
    assert result.returncode == 2
    assert "cannot be imported" in result.stdout
    assert repo.dog("run").returncode in (3, 4)


def test_graphs_are_found_where_pytest_would_not_look(repo, judge):
    committed(repo)
    for name in (".hidden/g.dog.yaml", "build/deep/g.dog.yaml", "g2.graph.json"):
        target = "../" * name.count("/") + "a.md"
        repo.write(name, f'{{"target": "{target}", "instruction": "fail {name}"}}')
    repo.write("test_other.py", "import nowhere")
    repo.git("add", ".")
    done = repo.dog("pre-commit", "--graph=*.dog.yaml", "--graph=*.graph.json")
    assert (done.returncode, len(judge.requests)) == (1, 3), done.stdout


def test_a_file_of_arguments_that_is_not_committed_has_no_say(repo):
    repo.write("pytest.ini", "[pytest]\naddopts = @more")
    committed(repo)
    repo.write("more", "--dog-workspace=docs")
    done = repo.dog("pre-commit")
    assert (done.returncode, "Cannot read addopts" in done.stderr) == (1, True)


def test_graphs_can_be_chosen(repo):
    committed(repo)
    repo.graph("target: a.md\ninstruction: fail", "draft.dog.yaml")
    repo.git("add", ".")
    assert repo.dog("pre-commit", "--graph", "g.*").returncode == 0
    assert repo.dog("pre-commit").returncode == 1
    assert "names no graph" in repo.dog("pre-commit", "--graph", "mistyped").stderr
    assert "--dog-mistyped" in repo.dog("pre-commit", "--dog-mistyped").stdout


def test_the_real_manifest_installs_and_runs(repo, tmp_path, monkeypatch):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "pytest_dog", source / "pytest_dog")
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        repo.git("-C", source, *command)
    revision = repo.git("-C", source, "rev-parse", "HEAD").strip()
    entry = {"repo": str(source), "rev": revision, "hooks": [{"id": "dog"}]}
    repo.write(CONFIG, yaml.dump({"repos": [entry]}))
    monkeypatch.setenv("PATH", os.environ["PATH"].replace(sysconfig.get_path("scripts"), ""))
    monkeypatch.setenv("PIP_COMPILE", "false")
    hooked(repo)
    staged(repo, "docs/a.md", "SLOP\n")

    result = try_commit(repo.path)

    assert result.returncode == 1
    assert "docs/a.md:4: Banned." in result.stdout
