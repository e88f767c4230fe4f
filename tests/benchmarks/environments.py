"""Each tool's own installation under .tools/, and a network with nothing but loopback."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from measuring import progress

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
_NODE = 22
_ISOLATED = "DOG_BENCH_ISOLATED"


def programs(name):
    return TOOLS / "bench" / name / "bin"


def clean_environ(home, **more):
    """None of the caller's keys, proxies or Python settings. So bytecode is cached for all."""
    home.mkdir(parents=True, exist_ok=True)
    return {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(home), **more}


def version(name, package):
    code = f"from importlib.metadata import version; print(version({package!r}))"
    return _output(programs(name) / "python", "-c", code)


def install_python(name, *requirements):
    def install(folder):
        _output(sys.executable, "-m", "venv", folder)
        _pip(name, "install", *requirements)

    _once(name, requirements, install)


def install_dog(name="pytest-dog", extras=""):
    """From a wheel of the work tree as it is now. `extras` is written as `[documents]`."""
    install_python(name, "pip")
    progress(f"Installing a new wheel in {name}")
    with tempfile.TemporaryDirectory() as folder:
        _pip(name, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
        _pip(name, "uninstall", "--yes", "pytest-dog")
        _pip(name, "install", *(f"{wheel}{extras}" for wheel in Path(folder).glob("*.whl")))


def install_bare_pytest():
    install_python("pytest", f"pytest=={version('pytest-dog', 'pytest')}")


def install_dependencies_alone():
    """All that pytest-dog brings with it, other pytest plugins included, but not itself."""
    pins = _pip("pytest-dog", "freeze", "--exclude", "pytest-dog").split()
    install_python("dependencies", *pins)


def install_npm(name, requirement):
    def install(folder):
        folder.mkdir(parents=True)
        (folder / "package.json").write_text("{}")
        command = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", requirement]
        path = f"{node().parent}{os.pathsep}{os.environ['PATH']}"
        _output(*command, cwd=folder, env={**os.environ, "PATH": path})

    _once(name, [requirement], install)


def node_version():
    return _output(node(), "--version").lstrip("v")


@cache
def node():
    own = TOOLS / "node/bin/node"
    for found in filter(None, [shutil.which(own), shutil.which("node")]):
        if int(_output(found, "--version").lstrip("v").split(".")[0]) >= _NODE:
            return Path(found)
    if not shutil.which("micromamba"):
        sys.exit(f"promptfoo needs Node {_NODE}. Put it, or micromamba, on PATH.")
    _output("micromamba", "create", "-y", "-p", TOOLS / "node", "-c", "conda-forge", "nodejs=22")
    return own


def isolate(prepare):
    """Call `prepare` while there is a network, then start this script again without one.

    promptfoo calls home even when it is told not to.
    """
    if _ISOLATED in os.environ:
        links = json.loads(_output("ip", "-json", "link", "show", "up"))
        if [link["ifname"] for link in links if link] != ["lo"]:
            sys.exit(f"There is more network here than loopback. Unset {_ISOLATED}.")
        return
    unshare = ["unshare", "--map-root-user", "--net"]
    within = [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*within, "true"]).returncode:
        sys.exit(
            "Peers are run only in a loopback-only network namespace, and none can be made here. "
            "It needs Linux, unshare, ip and the right to make user namespaces."
        )
    prepare()
    os.execvpe("unshare", [*within, sys.executable, *sys.argv], {**os.environ, _ISOLATED: "1"})


def _once(name, requirements, install):
    folder = programs(name).parent
    stamp, wanted = folder / "installed", "\n".join([sys.version, *requirements])
    if not stamp.exists() or stamp.read_text() != wanted:
        progress(f"Installing {name} in {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        stamp.write_text(wanted)


def _pip(name, *arguments):
    return _output(
        programs(name) / "python", "-m", "pip", "--disable-pip-version-check", *arguments
    )


def _output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()
