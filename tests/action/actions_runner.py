"""Runs the shell steps of a workflow and of the action, with stand-ins for GitHub's services."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
PLACEHOLDER = "OWNER/pytest-dog@COMMIT"

# It answers `gh api` from files, and `gh run download` from folders, and logs every call.
GH = """#!/bin/bash
echo "$*" >> "$SERVICE/calls"
case "$1 $2" in
  "api --silent") ;;
  "run download") cp -R "$SERVICE/run-$3" "$7" ;;
  *pulls*) cat "$SERVICE/pulls.json" ;;
  *) cat "$SERVICE/runs-${2##*head_sha=}.json" ;;
esac
"""


def workflow(name):
    return yaml.safe_load((ROOT / "examples/workflows" / name).read_text())


def evaluate(expression, context):
    def translate(match):
        word = match[0]
        operators = {"&&": "and", "||": "or", "!": "not ", "always()": "True"}
        if word.startswith("'"):
            return word
        return (operators | {"cancelled()": "False"}).get(word) or repr(context.get(word, ""))

    return eval(re.sub(r"'[^']*'|&&|\|\||!(?!=)|\w+\(\)|[a-z][\w.-]+", translate, expression))


class Job:
    """`service` is a folder that outlasts the job, for the cache and for `gh`."""

    def __init__(self, folder, service, repository, **context):
        self.workspace, self.temp = folder / "workspace", folder / "temp"
        self.artifacts, self.service = folder / "artifacts", service
        self.repository = repository
        self.log = ""
        self.context = {"runner.temp": str(self.temp), "github.token": "token"} | context
        for each in (self.workspace, self.temp, self.artifacts, service / "bin"):
            each.mkdir(parents=True, exist_ok=True)
        (service / "bin/gh").write_text(GH)
        (service / "bin/gh").chmod(0o755)

    def run(self, steps, context=None, environ=None):
        """Whether every step passed."""
        context, failed = self.context if context is None else context, False

        def fill(text):
            return re.sub(r"\${{(.*?)}}", lambda m: str(evaluate(m[1], context)), str(text))

        for step in steps:
            condition, outputs, outcome = step.get("if", "1").strip("${} "), {}, "skipped"
            if evaluate(condition, context) and ("()" in condition or not failed):
                env = (environ or {}) | {k: fill(v) for k, v in step.get("env", {}).items()}
                given = {name: fill(value) for name, value in step.get("with", {}).items()}
                if "run" in step:
                    folder = self.workspace / fill(step.get("working-directory", "."))
                    passed = self._shell(step["run"], folder, env, outputs)
                else:
                    passed = self._use(step["uses"], given, env, outputs)
                outcome, failed = "success" if passed else "failure", failed or not passed
            context[f"steps.{step.get('id')}.outcome"] = outcome
            context |= {f"steps.{step.get('id')}.outputs.{k}": v for k, v in outputs.items()}
        return not failed

    def _shell(self, script, folder, env, outputs):
        file = self.temp / "output"
        file.write_text("")
        path = [str(self.service / "bin"), sysconfig.get_path("scripts"), os.environ["PATH"]]
        env = os.environ | env
        env |= {"PATH": os.pathsep.join(path), "SERVICE": self.service, "RUNNER_TEMP": self.temp}
        env |= {"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": ROOT, "GITHUB_OUTPUT": file}
        env |= {"GITHUB_REPOSITORY": "owner/name", "GITHUB_REF_NAME": "main"}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
        self.log += done.stdout + done.stderr
        outputs.update(line.split("=", 1) for line in file.read_text().splitlines())
        return done.returncode == 0

    def _use(self, action, given, env, outputs):
        cache = self.service / "cache"
        match action.partition("@")[0]:
            case "OWNER/pytest-dog":
                defaults = {name: each["default"] for name, each in ACTION["inputs"].items()}
                inputs = defaults | {"install": "false"} | given
                context = {f"inputs.{name}": value for name, value in inputs.items()}
                passed = self.run(ACTION["runs"]["steps"], context, env)
                for name, output in ACTION["outputs"].items():
                    outputs[name] = re.sub(
                        r"\${{ (\S+) }}", lambda m: context[m[1]], output["value"]
                    )
                return passed
            case "actions/checkout":
                self._check_out(given)
            case "actions/setup-python":
                outputs["python-path"] = sys.executable
            case "actions/cache/restore":
                if cache.exists():
                    shutil.copy(cache, given["path"])
            case "actions/cache/save":
                shutil.copy(given["path"], cache)
            case "actions/upload-artifact":
                path, kept = Path(given["path"]), self.artifacts / given["name"]
                kept.mkdir()
                for file in path.iterdir() if path.is_dir() else [path]:
                    shutil.copy(file, kept)
            case other:
                raise AssertionError(f"There is no stand-in for {other}.")
        return True

    def _check_out(self, given):
        folder = self.workspace / given.get("path", ".")
        ref = given.get("ref") or self.context.get("github.ref", "main")
        options = [f"--depth={n}" for n in [given.get("fetch-depth", "1")] if n != "0"]
        options += [f"--filter={given['filter']}"] if "filter" in given else []
        commands = [
            ["-C", self.repository, "config", "uploadpack.allowFilter", "true"],
            ["init", "-q"],
            ["remote", "add", "origin", self.repository.as_uri()],
            ["fetch", *options, "origin", ref],
            ["checkout", "FETCH_HEAD"],
        ]
        if given.get("persist-credentials") == "False":  # A private repository is then closed.
            commands.append(["remote", "set-url", "origin", (self.temp / "closed").as_uri()])
        folder.mkdir(exist_ok=True)
        for command in commands:
            subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
