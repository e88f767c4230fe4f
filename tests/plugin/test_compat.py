"""Each private name in `plugin/_compat.py`. A failure here says what an upgrade has broken."""

import inspect

import execnet
import pytest

from pytest_dog.plugin import _compat


@pytest.fixture
def config(project):
    return project.pytester.parseconfigure()


def test_must_rewrite(config):
    hook = config.pluginmanager.rewrite_hook
    assert isinstance(getattr(hook, "_must_rewrite", None), set), (
        "AssertionRewritingHook._must_rewrite is gone, so gates without cached bytecode are slow"
    )


def test_getobj():
    assert "self._getobj()" in inspect.getsource(pytest.Module.obj.fget), (
        "Module.obj no longer calls _getobj, so pytest would import graphs as Python"
    )


def test_import_path(tmp_path):
    (tmp_path / "some_hooks.py").write_text("found = True")
    assert _compat.import_conftest(tmp_path / "some_hooks.py", tmp_path).found, (
        "_pytest.pathlib.import_path has changed, so the commit hook cannot load conftest.py"
    )


def test_conftest_import_failure(tmp_path):
    failure = _compat.ConftestImportFailure(tmp_path, cause=(cause := ImportError()))
    assert (failure.path, failure.cause) == (tmp_path, cause), (
        "ConftestImportFailure has changed, so `dog run` cannot say which package is missing"
    )


def test_a_conftests_name(project):
    project.code(
        "conftest.py",
        """
        from pytest_dog.plugin._compat import skip_conftest

        def pytest_configure(config):
            skip_conftest(config.pluginmanager, config.rootpath / "sub/conftest.py")
        """,
    )
    project.write("sub/conftest.py", "import not_installed")
    assert project.run().code == pytest.ExitCode.NO_TESTS_COLLECTED, (
        "A conftest.py is no longer registered under its path, so `dog run` imports those of tests"
    )


def test_lfplugin(config):
    _compat.remember_as_failed(config, "g.dog.yaml::a")
    plugin = config.pluginmanager.get_plugin("lfplugin")
    assert len(getattr(plugin, "lastfailed", ())) == 1, (
        "The plugin 'lfplugin' has changed, so --lf would leave out cancelled goals"
    )


@pytest.mark.parametrize("options", [[], ["-n1"]], ids=["option.maxfail", "dsession.maxfail"])
def test_maxfail(project, options):
    project.write("test_a.py", "def test_a(): 1 / 0\ndef test_b(): pass\ndef test_c(): pass")
    project.code(
        "conftest.py",
        """
        from pytest_dog.plugin._compat import allow_one_more_failure

        def pytest_sessionstart(session):
            allow_one_more_failure(session.config)
        """,
    )
    output = project.pytester.runpytest_subprocess("-x", *options).stdout.str()
    assert "2 passed" in output and "stopping after" not in output, (
        "The limit is kept elsewhere now, so a failed goal's ancestors count towards --maxfail"
    )


def test_the_session_plugin(request):
    assert request.config.pluginmanager.get_plugin("session") is request.session, (
        "The session is no longer the plugin 'session', so -x does not stop running goals"
    )


def test_stats(project):
    project.write("test_a.py", "def test_a(): pass")
    project.code(
        "conftest.py",
        """
        def pytest_terminal_summary(terminalreporter):
            print("steps:", *(each.when for each in terminalreporter.stats[""]))
        """,
    )
    assert "steps: setup teardown" in project.run().output, (
        "TerminalReporter.stats[''] has changed, so thousands of failures may print slowly"
    )


def test_send():
    assert "self.gateway._send(" in inspect.getsource(execnet.Channel.send), (
        "Channel.send no longer calls Gateway._send, so messages to socket workers may be mixed"
    )
