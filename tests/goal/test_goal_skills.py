import re
import shlex

import pytest
import yaml
from click.testing import CliRunner

from pytest_dog.cli import main
from pytest_dog.scripts.builtins import BUILT_INS


def dog(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.fixture
def skills(repo):
    assert dog("skills", "install", "a/skills").exit_code == 0
    return {path.parent.name: path for path in repo.glob("a/skills/*/SKILL.md")}


def block(path, language):
    return re.search(f"```{language}\n(.*?)```", path.read_text(), re.DOTALL)[1]


def test_two_skills_are_installed_in_the_agent_skills_format(skills):
    assert sorted(skills) == ["dog-goals", "dog-graphs"]
    for name, path in skills.items():
        before, front, _ = path.read_text().split("---\n", 2)
        assert (before, yaml.safe_load(front)["name"]) == ("", name)
        assert 0 < len(yaml.safe_load(front)["description"]) <= 1024


def test_an_edited_skill_is_replaced_only_by_force(skills):
    assert dog("skills", "install", "a/skills").output.count("Up to date") == 2
    skills["dog-goals"].write_text("Mine")
    refused = dog("skills", "install", "a/skills")
    assert (refused.exit_code, skills["dog-goals"].read_text()) == (1, "Mine")
    assert "--force" in refused.stderr
    assert dog("skills", "install", "a/skills", "--force").output.count("Installed") == 1


def test_the_examples_in_the_skills_work(skills, repo):
    (repo / "notes.md").write_text("Notes\n")
    (repo / "guide.dog.yaml").write_text(block(skills["dog-graphs"], "yaml"))
    for line in block(skills["dog-goals"], "sh").splitlines():
        result = dog(*shlex.split(line)[1:])
        assert result.exit_code == 0, result.output


def test_the_skill_has_every_built_in_and_a_script_that_works(skills, repo, gate, cli):
    assert all(f"| `{name}` |" in skills["dog-graphs"].read_text() for name in BUILT_INS)
    (repo / "dog_scripts/no-todo.py").write_text(block(skills["dog-graphs"], "python"))
    cli("create", "Ship", "--gate", gate)
    assert 'notes.md:3: "TODO: write them." Unfinished.' in cli("sync").stdout
