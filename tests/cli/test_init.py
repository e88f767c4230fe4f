"""`dog init`, through the command line."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from pytest_dog.capture.listing import Lister
from pytest_dog.cli import main
from pytest_dog.cli.init import RUBRICS
from pytest_dog.config.project import Project
from pytest_dog.graph.compiler import compile_graph
from pytest_dog.graph.problems import Problems

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX file names")


@pytest.fixture(autouse=True)
def project(pytester):
    return pytester.path


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("# A title\n\nSome words.\n")


def init(*args):
    result = CliRunner().invoke(main, ["init", "--json", *args], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def refusal(*args):
    before = set(Path().rglob("*"))
    result = CliRunner().invoke(main, ["init", *args], catch_exceptions=False)
    assert result.exit_code != 0
    assert set(Path().rglob("*")) == before
    return result.stderr


def graph(written):
    return yaml.safe_load(Path(written["graph"]).read_bytes())


def judged_files(written):
    """The files that the graph's root means, once the graph has been found valid."""
    project, problems = Project(Path.cwd()), Problems()
    root = compile_graph(written["graph"], project, problems).goals["root"]
    assert problems.found == []
    listing = Lister(project, [], tracked_only=False).find(root.target)
    return [project.name_of(file) for file in listing.files]


def test_it_says_what_it_wrote_and_ends_with_the_next_command():
    make("post.md")
    lines = CliRunner().invoke(main, ["init", "post.md"]).stdout.splitlines()
    assert lines[0] == "Wrote post.dog.yaml for post.md, from the article rubric."
    assert lines[-1].strip() == "dog run post.dog.yaml"


def test_the_graph_goes_beside_its_target():
    make("blog/post.md")
    written = init("blog/post.md")
    assert written == {
        "graph": "blog/post.dog.yaml",
        "target": "blog/post.md",
        "rubric": "article",
        "next": f"dog run {Path('blog/post.dog.yaml')}",
    }
    assert graph(written)["target"] == "post.md"


@pytest.mark.parametrize(
    ("name", "rubric"),
    [
        ("README", "readme"),
        ("incidents/Readme.rst", "readme"),
        ("2026-03-01_Post-Mortem.docx", "incident-report"),
        ("incidents/disk-full.md", "incident-report"),
        ("rfc0042.md", "design-doc"),
        ("adr/0001-use-sqlite.md", "design-doc"),
        ("design.PPTX", "deck"),
        ("design-slides.pdf", "deck"),
        ("paper.pdf", "article"),
        ("chapter.asc", "article"),
        ("proposal.tex", "design-doc"),
        ("special-orcas.md", "article"),
    ],
)
def test_the_rubric_follows_the_name_and_kind(name, rubric):
    make(name)
    assert init(name)["rubric"] == rubric


@pytest.mark.parametrize("rubric", RUBRICS)
def test_any_rubric_can_be_chosen_and_is_a_valid_graph(rubric):
    make("notes.org")
    written = init("notes.org", "--rubric", rubric)
    assert (written["rubric"], judged_files(written)) == (rubric, ["notes.org"])


@pytest.mark.parametrize(
    ("name", "part"), [("slides.pdf", "page"), ("slides.md", "section"), ("slides.docx", None)]
)
def test_a_deck_is_split_as_its_format_allows(name, part):
    make(name)
    assert graph(init(name))["all"]["slides"].get("per") == part


@pytest.mark.parametrize(
    ("files", "args", "target"),
    [
        (["README.adoc", "README.md", "docs/a.md"], [], "README.md"),
        (["docs/a.md"], [], "docs"),
        (["README.md", "docs/a.md"], ["--rubric", "docs-site"], "docs"),
    ],
)
def test_without_a_target_it_takes_the_readme_or_the_docs(files, args, target):
    make(*files)
    assert init(*args)["target"] == target


@pytest.mark.parametrize(
    ("files", "pages"),
    [
        (["a.md", "logo.png", "_build/a.html", ".cache/b.rst"], "docs/**/*.md"),
        (["a.md", "api/b.rst"], "docs/**/*.{md,rst}"),
        (["index.html", "site.css"], "docs/**/*.html"),
        (["a.tex", "a.pdf", "figure.pdf"], "docs/**/*.tex"),
        (["a.docx", "b.docx", "a.pdf", "README.md"], "docs/**/*.{docx,md}"),
        (["a.mdx", "x/node_modules/y/b.mdx"], ["docs/**/*.mdx", "!docs/x/node_modules"]),
    ],
)
def test_a_folder_is_judged_by_the_kinds_of_page_it_holds(files, pages):
    make(*(f"docs/{name}" for name in files))
    written = init("docs/")
    assert (written["graph"], written["rubric"]) == ("docs.dog.yaml", "docs-site")
    assert graph(written)["all"]["pages"]["each"] == pages


def test_it_says_which_files_it_chose_and_which_it_left():
    subprocess.run(["git", "init", "-q"], check=True)
    make(*(f"book/{n}/text.asc" for n in range(3)), "book/cover.html", "book/out/all.md")
    make(*(f"book/callouts/{n}.pdf" for n in range(4)), "book/.old/text.asc")
    Path(".gitignore").write_text("out/")
    assert CliRunner().invoke(main, ["init", "book"]).stdout.splitlines()[1:3] == [
        "It judges 3 pages (3 .asc).",
        "It leaves out 6 files (4 .pdf, 1 .asc, 1 .html), including all of .old.",
    ]
    assert judged_files({"graph": "book.dog.yaml"}) == [f"book/{n}/text.asc" for n in range(3)]


@posix_only
def test_a_broken_link_that_is_no_page_does_not_matter():
    make("docs/a.md")
    Path("docs/logo.png").symlink_to("gone.png")
    assert judged_files(init("docs")) == ["docs/a.md"]


def test_pages_are_checked_against_code(judge, pytester):
    make("site/docs/a.md", "site/docs/b.md")
    Path("src").mkdir()
    Path("src/lib.py").write_text("TIMEOUT = 5")
    written = init("site/docs", "--code", "src")
    assert (written["rubric"], written["pages"]) == ("true-to-code", {".md": 2})
    assert graph(written)["all"]["true-to-code"]["context"] == "../src"
    pytester.makeini("[pytest]")
    assert pytester.runpytest(written["graph"]).ret == 0
    assert ["TIMEOUT = 5" in request.material for request in judge.requests] == [True, True]


@pytest.mark.parametrize("rubric", RUBRICS)
def test_code_can_be_added_to_any_rubric(rubric):
    make("README.md", "src/a.py", "cli.py")
    written = init("README.md", "--rubric", rubric, "--code", "src/", "--code", "cli.py")
    *others, last = graph(written)["all"].values()
    assert others and last["context"] == ["src", "cli.py"]
    assert judged_files(written) == ["README.md"]


def test_the_graph_for_the_working_folder_stays_inside_it(project):
    make("a.md")
    written = init(".")
    assert Path(written["graph"]).resolve().parent == project.resolve()
    assert judged_files(written) == ["a.md"]


@pytest.mark.parametrize("name", ["post.dog.yaml", "post.dog.yml", "post.dog.json"])
def test_it_never_overwrites(name):
    make("post.md")
    Path(name).write_text("mine")
    assert f"{name} already exists" in refusal("post.md")
    assert Path(name).read_text() == "mine"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "There is no README or docs folder here. Name the file"),
        (["--rubric", "deck"], "Name the file or folder"),
        (["psot.md"], "Did you mean 'post.md'?"),
        (["gone/away.txt"], "does not exist"),
        (["post.md", "--rubric", "poem"], "design-doc"),
        (["art/logo.png"], "No rubric is meant for .png files"),
        (["art"], "art holds no pages"),
        (["art", "--rubric", "deck"], "Name the deck's own file"),
        (["post.md", "--code", "arts"], "Did you mean 'art'?"),
        (["post.md", "--code", ".."], "is outside the project"),
        (["old.dog.yaml"], "dog run old.dog.yaml"),
    ],
)
def test_a_refusal_names_the_mend_and_writes_nothing(args, message):
    make("post.md", "art/logo.png", "old.dog.yaml")
    assert message in refusal(*args)


@posix_only
def test_a_name_cannot_drive_the_terminal():
    make("a\x1b[2J.md")
    assert r"a\x1b[2J.md has a backslash or an unprintable character" in refusal("a\x1b[2J.md")


@posix_only
@pytest.mark.parametrize(
    "name",
    ["no", "404", "a: b #c.md", 'it\'s "$part".md', "été 日本.md", "v[12].md", "!v1.md", "*.md"],
)
def test_an_odd_name_survives_yaml_globs_and_the_shell(name):
    make(f"my notes/{name}", "my notes/v1.md")
    written = init(f"my notes/{name}")
    assert judged_files(written) == [f"my notes/{name}"]
    assert shlex.split(written["next"]) == ["dog", "run", written["graph"]]


@pytest.mark.parametrize("folder", ["docs [old]", "{a,b}", "!docs", "~"])
def test_an_odd_folder_name_is_no_glob(folder):
    make(f"{folder}/page.md", "a/page.md")
    assert judged_files(init(folder)) == [f"{folder}/page.md"]


@posix_only
@pytest.mark.parametrize(
    ("folder", "command"),
    [("-x", "dog run ./-x/a.dog.yaml"), ("v[2]", "cd 'v[2]' && dog run a.dog.yaml")],
)
def test_the_next_command_is_one_that_pytest_accepts(folder, command):
    make(f"{folder}/a.md")
    assert init(f"./{folder}/a.md")["next"] == command


def test_a_site_may_lose_its_last_page_of_one_kind():
    make("docs/a.md", "docs/index.rst")
    init("docs")
    Path("docs/index.rst").rename("docs/index.md")
    result = CliRunner().invoke(main, ["validate", "--json"], catch_exceptions=False)
    (graph,) = json.loads(result.stdout)["graphs"]
    assert (graph["targets"], graph["warnings"]) == (["docs/a.md", "docs/index.md"], [])


@pytest.mark.parametrize("rubric", [[], ["--rubric=docs-site"]], ids=["alone", "with-a-rubric"])
def test_a_changelog_is_not_checked_against_todays_code(rubric):
    make("src/a.py", "docs/a.md", "docs/b.rst", "docs/Changes.rst", "docs/dev/release_notes/1.md")
    said = CliRunner().invoke(main, ["init", "docs", "--code=src", *rubric]).stdout
    assert "past versions: Changes.rst, dev/release_notes." in said
    assert f"It judges {4 if rubric else 2} pages" in said
    Path("docs/Changes.rst").rename("docs/Changes.md")
    (graph,) = json.loads(CliRunner().invoke(main, ["plan", "--json"]).stdout)["graphs"]
    checked = [id for id in graph["goals"] if id.startswith("true-to-code")]
    assert checked == ["true-to-code[docs/a.md]", "true-to-code[docs/b.rst]"]
    assert ("purpose[docs/Changes.md]" in graph["goals"]) == bool(rubric)
