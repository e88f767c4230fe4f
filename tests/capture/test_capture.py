"""Which bytes are judged."""

import os
import re

import pytest
from judge_server import by_instruction

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n" + "A" * 70 + "\n-----END OPENSSH PRIVATE KEY-----\n"


def shown(project, judge, target, *options):
    """The names of the files that a judge of `target` is shown."""
    project.graph(f"target: {target}\ninstruction: pass")
    result = project.run("--dog-rejudge", *options)
    assert result.code == 0, result.output
    return re.findall(r'BEGIN "(.*)"', judge.requests[-1].material)


def error(project, target):
    project.graph(f"target: {target}\ninstruction: pass")
    result = project.run()
    assert result.code == 1
    return result.goals["root"]["error"]


@pytest.fixture
def docs(project):
    for name in ("b.md", "c.txt", "sub/d.md", "[id]/é e.md"):
        project.write(f"docs/{name}", f"The text of {name}.")


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("docs", ["[id]/é e.md", "b.md", "c.txt", "sub/d.md"]),
        ("docs/*.md", ["b.md"]),
        ("docs/**/*.md", ["[id]/é e.md", "b.md", "sub/d.md"]),
        ("'docs/*.{md,txt}'", ["b.md", "c.txt"]),
        ("'docs/[id]/*.md'", ["é e.md"]),
        ("'docs/[id]/é e.md'", ["é e.md"]),
        (r"'docs\sub\d.md'", ["d.md"]),
        ("[a.md, docs/sub/]", ["a.md", "docs/sub/d.md"]),
        ("[docs, '!docs/sub', '!**/*.txt']", ["[id]/é e.md", "b.md"]),
        ("[docs, '!docs/*', docs/c.txt]", ["c.txt"]),
        ("'d*/su*'", ["docs/sub/d.md"]),
        ("'{a.md,docs/sub}'", ["a.md", "docs/sub/d.md"]),
        ("'docs/{b.md,sub/,gone.md}'", ["b.md", "sub/d.md"]),
        ("'docs/{b,../a}.md'", ["a.md", "docs/b.md"]),
        ("[docs, '!docs/{sub,*.txt}']", ["[id]/é e.md", "b.md"]),
        ("[docs, '!docs/*id*', '!docs/*.*']", ["sub/d.md"]),
    ],
)
def test_files_folders_globs_and_lists(project, judge, docs, target, names):
    assert shown(project, judge, target) == names


def test_a_folder_leaves_out_what_git_ignores_unless_it_is_ignored_itself(project, judge):
    project.git("init")
    project.write(".gitignore", "site/\n*.log\n")
    for name in ("docs/b.md", "docs/x.log", "docs/site/c.md", "site/api/i.txt", "logs/y.log"):
        project.write(name, "text")
    assert shown(project, judge, "docs") == ["b.md"]
    assert shown(project, judge, "site") == ["api/i.txt"]
    assert shown(project, judge, "site/api/*") == ["i.txt"]
    assert shown(project, judge, "docs/x.log") == ["x.log"]
    assert "holds no file" in error(project, "logs")


def test_a_nested_repository_has_its_own_ignores(project, judge):
    project.git("init")
    project.write("docs/vendor/.gitignore", "*.log\n.gitignore\n")
    project.write("docs/vendor/b.md", "text")
    project.write("docs/vendor/x.log", "text")
    project.git("init", "docs/vendor")
    assert shown(project, judge, "docs") == ["vendor/b.md"]


def test_a_gate_on_the_whole_project_does_not_see_its_own_files(project, judge):
    project.git("init")
    project.write("good.md", "Good.")
    project.write("house.yaml", "{instruction: pass, controls: {pass: good.md}}")
    project.graph("target: .\nall: {house: {use: house.yaml}}")
    options = ("--dog-record", "--dog-json=out/r.json", "--junitxml=out/r.xml", "--dog-store=kept")
    for _ in range(2):
        assert project.run(*options).code == 0
    assert len(judge.requests) == 2
    assert re.findall(r'BEGIN "(.*)"', judge.requests[-1].material) == ["a.md"]


def test_tracked_only(project, judge, docs):
    project.git("init")
    project.git("add", "docs/b.md")
    assert shown(project, judge, "docs", "--dog-tracked-only") == ["b.md"]


@pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")
def test_links_are_followed_only_within_the_project(project, judge, tmp_path):
    (tmp_path / "outside.md").write_text("Outside.")
    docs = project.write("docs/b.md", "text").parent
    project.write(".env", "TOKEN=1")
    project.write("shared/c.md", "text")
    links = {
        "in.md": "../a.md",
        "shared": "../shared",
        "again": "../shared",
        "loop": "..",
        ".#b.md": "editor@host.1234",
        "notes.md": "../.env",
    }
    for name, target in links.items():
        (docs / name).symlink_to(target)
    assert shown(project, judge, "docs") == ["again/c.md", "b.md", "in.md", "shared/c.md"]
    (docs / "out.md").symlink_to(tmp_path / "outside.md")
    (docs / "out").symlink_to(tmp_path)
    assert "leads out of the project" in error(project, "docs/out.md")
    assert "leads out of the project" in error(project, "docs/out/*.md")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "TOKEN=hunter2"),
        (".env.local", "TOKEN=hunter2"),
        (".env-prod", "TOKEN=hunter2"),
        ("prod.env.bak", "TOKEN=hunter2"),
        ("mail.txt", "hunter2\n> " + KEY.replace("\n", "\n> ")),
        ("key.py", 'hunter2 = ("' + KEY.replace("\n", '\\n"\n    "') + '")'),
        ("id_ed25519", "hunter2"),
        ("deploy.txt", f"hunter2\n{KEY}"),
        ("account.json", '{"hunter2": "' + KEY.replace("\n", "\\n") + '"}'),
        ("windows.txt", f"hunter2\n{KEY}".encode("utf-16")),
    ],
)
def test_secrets_reach_neither_a_model_nor_the_store(project, judge, name, content):
    project.write(f"docs/{name}", content)
    project.write("docs/guide.md", "Paste it after -----BEGIN PRIVATE KEY-----\n...")
    assert shown(project, judge, "docs") == ["guide.md"]
    assert (
        f"docs/{name} holds secrets"
        in project.last_report()["graphs"][0]["goals"]["root"]["gaps"][0]
    )
    assert "no model is shown it" in error(project, f"docs/{name}")
    project.graph(f"target: a.md\ncontext: docs/{name}\ninstruction: pass")
    assert project.run().code == 1
    assert len(judge.requests) == 1
    kept = [path.read_bytes() for path in (project.path / ".dog").rglob("*") if path.is_file()]
    assert not any(b"hunter2" in data.replace(b"\0", b"") for data in kept)


def test_what_a_model_cannot_judge_is_an_error(project, judge):
    (project.path / "empty").mkdir()
    project.write("docs/font.bin", b"\x00\x01\x00\x00\xff\xfe\x80")
    project.write("old.md", "café".encode("cp1252"))
    with project.write("huge.md", "").open("wb") as file:
        file.truncate(256 * 2**20 + 1)
    assert "gone.md does not exist" in error(project, "gone.md")
    assert "gone.md does not exist" in error(project, "[a.md, gone.md]")
    assert "holds no file" in error(project, "empty")
    assert "holds no file" in error(project, "'*.rst'")
    assert "docs/font.bin is not UTF-8" in error(project, "docs")
    assert "save it as UTF-8" in error(project, "old.md")
    assert "limit of 256 MiB" in error(project, "huge.md")
    assert judge.requests == []


def test_a_deleted_file_is_not_replaced_by_its_namesake(project, judge):
    project.graph("target: a.md\ninstruction: pass", "sub/g.dog.yaml")
    assert "sub/a.md does not exist" in project.run().goals["root"]["error"]
    assert project.run("--dog-workspace=.").code == 0


def test_a_workspace_may_be_outside_the_project(project, judge, tmp_path):
    (tmp_path / "a.md").write_text("From a fork.")
    assert shown(project, judge, "a.md", f"--dog-workspace={tmp_path}") == ["a.md"]
    assert "From a fork." in judge.requests[0].material


def test_an_edit_during_the_run_is_seen_by_no_verifier(either, judge):
    either.graph("target: a.md\nall: {a: pass, b: {instruction: avoid Edited, dependsOn: a}}")

    def edit(request):
        either.write("a.md", "Edited.")
        return by_instruction(request)

    judge.respond = edit
    assert either.run().code == 0
    assert either.run().code == 1


def test_a_hundred_judges_of_a_folder_share_one_copy(project, judge, docs):
    project.graph("target: docs\nall:\n" + "".join(f"  g{n}: pass {n}\n" for n in range(100)))
    assert project.run().code == 0
    assert len(list((project.path / ".dog/objects").iterdir())) == 4


@pytest.mark.parametrize("missing", ["gone.md", "'dcos/*.md'"])
@pytest.mark.parametrize(
    "keys",
    [
        "target: [a.md, %s], script: file-non-empty",
        "target: a.md, context: [a.md, %s], script: file-non-empty",
        "target: [a.md, %s], instruction: pass",
        "each: [a.md, %s], instruction: pass",
    ],
)
def test_no_member_of_a_list_is_dropped_silently(project, judge, keys, missing):
    project.graph(f"{{{keys % missing}}}")
    assert missing.strip("'") in project.run().goals["root"]["error"]


def test_an_ignored_folder_with_a_tracked_file_is_still_whole(project, judge):
    project.git("init")
    project.write(".gitignore", "site/\n")
    project.write("site/CNAME", "text")
    project.write("site/index.txt", "text")
    project.git("add", "--force", "site/CNAME")
    assert shown(project, judge, "site") == ["CNAME", "index.txt"]


@pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")
def test_what_git_ignores_stays_out_behind_a_link(project, judge):
    project.git("init")
    project.write(".gitignore", "private.md\n")
    project.write("real/b.md", "text")
    project.write("real/private.md", "text")
    (project.path / "docs").symlink_to("real")
    assert shown(project, judge, "docs") == ["b.md"]


def test_a_path_that_the_system_refuses_is_that_goals_error(project, judge):
    assert "Check the path" in error(project, "x" * 300)
