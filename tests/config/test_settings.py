"""Flags, then variables, then files."""

import pytest

from pytest_dog.config.options import OPTIONS, REPORTS
from pytest_dog.config.settings import Settings


def test_precedence(project, judge, monkeypatch):
    def model(*options):
        return project.run(*options).goals["root"]["by"]

    project.graph("target: a.md\ninstruction: pass")
    monkeypatch.delenv("DOG_MODEL")
    project.write("pyproject.toml", '[tool.dog]\nmodel = "pyproject"')
    assert model() == "pyproject"
    project.write("dog.toml", '\ufeffjudge = "j"\r\n[judges.j]\r\nmodel = "file"\r\n')
    assert model() == "file"
    monkeypatch.setenv("DOG_MODEL", "variable")
    assert model() == "variable"
    assert model("--dog-model=flag") == "flag"
    assert model("--dog-judge=j") == "file"


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("modle = 'm'", [], "dog.toml: unknown setting 'modle'. Did you mean 'model'?"),
        ("tool = 1", [], "unknown setting 'tool'"),
        ("model = ", [], "dog.toml: Invalid value"),
        ("model =\xa0'm'", [], "The line has a no-break space."),
        ("[judges.j]\nmodel = 'm'\napi_key = 'secret'", [], "Did you mean 'api_key_env'?"),
        ("", ["--dog-concurrency=0"], "--dog-concurrency: Expected `int` >= 1"),
        ("", ["--dog-judge=nobody"], "Unknown judge 'nobody'"),
        ("", ["--dog-scripts=nowhere"], "which is no folder"),
    ],
)
def test_a_wrong_setting_is_named(either, judge, file, options, message):
    either.graph("target: a.md\ninstruction: pass")
    either.write("dog.toml", file)
    result = either.run(*options)
    assert (result.code, judge.requests) == (2, [])
    assert message in result.output
    assert "Traceback" not in result.output


def test_every_setting_is_in_the_table_of_options():
    flags_only = {"changed", *(option.name for option in REPORTS)}
    assert OPTIONS.keys() - flags_only == set(Settings.__struct_fields__)
