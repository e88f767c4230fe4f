"""Each private name in `plugin/_compat.py`. A failure here says what an upgrade has broken."""

import inspect

import execnet
import pytest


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


def test_send():
    assert "self.gateway._send(" in inspect.getsource(execnet.Channel.send), (
        "Channel.send no longer calls Gateway._send, so messages to socket workers may be mixed"
    )
