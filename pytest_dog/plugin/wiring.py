"""Builds and registers the plugins of a session that uses a graph, and hands each what it needs."""

import signal
import threading
from contextlib import nullcontext

import pytest
from msgspec import Struct

from pytest_dog.engine.client import Client
from pytest_dog.planning.setup import Setup
from pytest_dog.plugin.collect import CollectPlugin
from pytest_dog.plugin.configuration import make_setup
from pytest_dog.plugin.link import WorkerPlugin, connect_to_controller
from pytest_dog.plugin.options import is_worker
from pytest_dog.plugin.outcomes import OutcomePlugin
from pytest_dog.plugin.progress import ProgressLine
from pytest_dog.plugin.reporting import ReportPlugin, setup_key
from pytest_dog.plugin.running import ItemPlugin
from pytest_dog.plugin.session import SessionPlugin


class Plugins(Struct, frozen=True):
    """The active plugins of one process."""

    setup: Setup
    collector: CollectPlugin
    items: ItemPlugin
    #: None on an xdist worker.
    session: SessionPlugin | None


_REPORTING = "dog-reporting"
_plugins_key = pytest.StashKey[Plugins]()
# On xdist's controller, the first need may come on execnet's thread.
_activating = threading.RLock()


def start_reporting(config: pytest.Config) -> ReportPlugin | WorkerPlugin:
    """This needs no valid setting, so an invalid one is reported too."""
    with _activating:
        plugin: ReportPlugin | WorkerPlugin | None = config.pluginmanager.get_plugin(_REPORTING)
        if plugin is None:
            plugin = WorkerPlugin(config) if is_worker(config) else ReportPlugin(config)
            config.pluginmanager.register(plugin, _REPORTING)
        return plugin


def activate(config: pytest.Config) -> Plugins:
    """Raises DogError if a setting is wrong."""
    with _activating:
        if _plugins_key not in config.stash:
            start_reporting(config)
            config.stash[setup_key] = setup = make_setup(config)
            config.stash[_plugins_key] = _build(config, setup)
        return config.stash[_plugins_key]


def active(config: pytest.Config | None) -> Plugins | None:
    """None if no graph has been used, or a setting is wrong."""
    return config and config.stash.get(_plugins_key, None)


def _build(config: pytest.Config, setup: Setup) -> Plugins:
    outcomes = OutcomePlugin(config)
    collector = CollectPlugin(config, setup)
    progress = None if is_worker(config) else ProgressLine(config)
    session = SessionPlugin(config, setup, outcomes, progress) if progress else None

    def connect() -> Client:
        interrupt_on_sigterm(config)
        checks = collector.checks.__getitem__
        return session.connect(checks) if session else connect_to_controller(config, setup, checks)

    items = ItemPlugin(config, setup, collector, connect, progress or nullcontext())
    for plugin in filter(None, (outcomes, collector, progress, session, items)):
        config.pluginmanager.register(plugin, f"dog-{type(plugin).__name__}")
    return Plugins(setup, collector, items, session)


def interrupt_on_sigterm(config: pytest.Config) -> None:
    """Make SIGTERM stop a gate as Ctrl-C does."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if on_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)

        def restore() -> None:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

        config.add_cleanup(restore)
