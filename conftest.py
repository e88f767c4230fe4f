import signal

import pytest

pytest_plugins = ["pytester"]

# These examples are meant to fail. Name one on the command line to see how.
collect_ignore = ["examples/draft.dog.yaml", "examples/library"]


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="Fail the tests that lack an outside program."
    )


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _unskipped((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return _unskipped((yield), collector.config)


def _unskipped(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("no_skips", False):
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr[2]}"
    return report
