"""The one table of options. Every pytest run imports it, so it imports nothing of ours."""

from typing import NamedTuple


class Option(NamedTuple):
    """`--dog-NAME`. If `Settings` has a field of this name, also a variable and a key in a file."""

    name: str
    #: None for a switch.
    metavar: str | None
    #: None for a setting that has no flag.
    help: str | None
    #: Whether it can change a verdict or a gate's answer, beyond how quickly that comes and where
    #: it is written.
    bears_on_verdicts: bool = True

    @property
    def flag(self) -> str:
        return "--dog-" + self.name.replace("_", "-")


REPORTS = (
    Option("json", "PATH", "Write the runs as JSON.", False),
    Option("sarif", "PATH", "Write the findings as SARIF 2.1.0.", False),
    Option("editor", "PATH", "Write findings as path:line:column: message; - prints them.", False),
    Option("html", "PATH", "Write the runs as one HTML file, with graphs and evidence.", False),
)
_OTHERS = (
    Option("model", "NAME", "The model that judges, at OPENAI_BASE_URL with OPENAI_API_KEY."),
    Option("judge", "NAME", "The named judge for goals that choose none."),
    Option("judges", None, None),
    Option("accept", None, None),
    Option("concurrency", "N", "The most judgments at once, over all workers. Default: 16.", False),
    Option("timeout", "SECONDS", "The longest a verifier may take. Default and most: 900.", False),
    Option("max_requests", "N", "Stop after this many requests. Default: 5000.", False),
    Option("max_tokens", "N", "Stop after this many tokens.", False),
    Option("audit", "FRACTION", "Judge this share of the inherited verdicts again."),
    Option("store", "DIR", "Where verdicts and runs are kept. Default: .dog in the project."),
    Option("scripts", "DIR", "Where scripts are. Default: dog_scripts beside a graph or above it."),
    Option("workspace", "DIR", "What a graph's paths are relative to. Default: its own folder."),
    Option("checkout", "DIR", "Judge the files of another checkout, such as a fork's."),
    Option("strict", None, "Fail the gate if it is only partial."),
    Option("offline", None, "Contact no judge. A missing verdict is an error."),
    Option("rejudge", None, "Ignore every earlier verdict but a person's."),
    Option("record", None, "Write the run's verdicts to each graph's lock file.", False),
    Option("ignore_lock", None, "Leave lock files out."),
    Option("tracked_only", None, "Leave out the files that git does not track."),
    Option("changed", "REF", "Run only what differs from this git revision."),
)
#: Those that decide what a graph means, which every command that reads one takes.
GRAPH_OPTIONS = ("store", "scripts", "workspace", "checkout", "model", "judge")
OPTIONS = {option.name: option for option in (*_OTHERS, *REPORTS)}
FLAGS = {option.flag: option for option in OPTIONS.values() if option.help}
