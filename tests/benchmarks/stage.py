"""What each part of scale.py is given."""

import json
from dataclasses import dataclass
from pathlib import Path

from contenders import MODEL, Dog
from environments import clean_environ, programs
from measuring import Invalid, Targets, measure
from scripted import Judge


@dataclass
class Stage:
    #: Empty, and the part's own.
    folder: Path
    judge: Judge
    targets: Targets
    #: Whether inputs are a tenth of their size, to try the benchmark out.
    small: bool

    def size(self, full):
        return full // 10 if self.small else full

    def rounds(self, full):
        return 1 if self.small else full

    def run(self, folder, program, *arguments, prints="", requests=0):
        """Measure a program, from pytest-dog's installation if it is there."""
        environ = clean_environ(
            self.folder / "home", DOG_MODEL=MODEL, OPENAI_BASE_URL=self.judge.url
        )
        environ["PATH"] = f"{programs(Dog.name)}:{environ['PATH']}"
        (folder / "pytest.ini").touch()
        self.judge.reset(0)
        cost = measure([program, *arguments], folder, environ, prints=prints)
        if (made := self.judge.traffic().requests) != requests:
            raise Invalid(f"{program} {arguments} made {made} requests, and not {requests}.")
        return cost

    def goals(self, folder, *arguments, requests=0):
        """Run a gate that must pass, and give its goals' records."""
        report = self.folder / "report.json"
        self.run(folder, "pytest", "-q", f"--dog-json={report}", *arguments, requests=requests)
        (graph,) = json.loads(report.read_bytes())["graphs"]
        return graph["goals"]
