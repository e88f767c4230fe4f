"""The engine's setup, from pytest's configuration."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import pytest

from pytest_dog.config.project import Project
from pytest_dog.config.pytest_config import configured_in, project_of
from pytest_dog.config.settings import load_settings, settings_in
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import located
from pytest_dog.planning.setup import Setup
from pytest_dog.plugin import options

_judge_plugins_key = pytest.StashKey[set[str]]()


def refuse_other_judges(node: pytest.Collector) -> None:
    """A session has one set of judges, which must be the one that each graph would have alone."""
    if differing := _judge_plugins(node.ihook) ^ node.config.stash[_judge_plugins_key]:
        raise DogError(
            f"{min(differing)} has a pytest_dog_judges that applies to only some of the graphs. "
            "Move it to the project's top conftest.py."
        )


def refuse_other_settings(node: pytest.Collector, project: Project) -> None:
    """A session has one set of settings, so a graph may have none nearer to it."""
    rootdir = node.config.rootpath.resolve()
    in_use = node.config.inipath and located(node.config.inipath)
    for folder in located(node.path).parents:
        if rootdir.is_relative_to(folder) or not folder.is_relative_to(project.root):
            return
        file, added = configured_in(folder) or (None, [])
        if found := settings_in(folder):
            file = found[0]
        elif file == in_use or not any(name.startswith("--dog-") for name, _ in added):
            continue
        assert file is not None
        name = project.name_of(folder)
        raise DogError(
            f"{project.name_of(file)} has settings for this graph that a run from {rootdir} does "
            f"not read. Move them there, or run the graphs in {name} apart, with --rootdir={name}."
        )


def _judge_plugins(hooks: Any) -> set[str]:
    return {each.plugin_name for each in hooks.pytest_dog_judges.get_hookimpls()}


def merged(results: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The results of a hook as one mapping. The nearest `conftest.py` wins."""
    return {name: value for result in reversed(list(results)) for name, value in result.items()}


def make_setup(config: pytest.Config) -> Setup:
    """Raises DogError if a setting is wrong."""
    rootdir = config.rootpath.resolve()
    named = [options.resolved(config, argument.partition("::")[0]) for argument in config.args]
    root, folders = project_of(rootdir, named)
    environ = config.stash.get(options.environ_key, None) or dict(os.environ)
    settings = load_settings(options.flags(config), environ, config.invocation_params.dir, folders)
    reports = list(options.report_paths(config).values())
    if junit := config.getoption("xmlpath", None):
        reports.append(options.resolved(config, junit))
    judges = merged(config.hook.pytest_dog_judges(config=config))
    config.stash[_judge_plugins_key] = _judge_plugins(config.hook)
    return Setup(root, settings, environ, judges, reports)
