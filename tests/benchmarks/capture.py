"""Capturing a large folder, beside `git add`; and a hundred judges on it."""

import os
import shutil

from measuring import in_turns
from workloads import page

FILES, FILE_BYTES, JUDGES = 5000, 20_000, 100


def capture(stage):
    files, project = stage.size(FILES), stage.folder / "project"
    for number in range(files):
        path = project / f"site/{number // 100}/{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page(number, FILE_BYTES))
    (project / "small").mkdir()
    (project / "small/0.md").write_text(page(0))
    judges = "".join(
        f"  g{number}: {{instruction: It keeps rule {number}., sample: true}}\n"
        for number in range(JUDGES)
    )
    for name in ("site", "small"):
        graph = f"target: {name}\nall:\n  present: {{script: file-non-empty}}\n{judges}"
        (project / f"{name}.dog.yaml").write_text(graph)

    def afresh(*command, **expected):
        for name in (".git", ".dog"):
            shutil.rmtree(project / name, ignore_errors=True)
        stage.run(project, "git", "init", "-q")
        os.sync()
        return stage.run(project, *command, **expected)

    def captured(name):
        return lambda: afresh("pytest", "-q", f"{name}.dog.yaml::present", prints="1 passed")

    runs = {"git": lambda: afresh("git", "add", "site"), "site": captured("site")}
    git, site, small = in_turns(stage.rounds(3), {**runs, "small": captured("small")}).values()
    what = f"capture of {files:,} files, {files * FILE_BYTES / 1e6:.0f} MB"
    targets = stage.targets
    targets.against(f"{what}: the whole pytest run", site, "`git add`", git, 2)
    targets.note(f"{what}: of that, a run on one file", str(small))
    targets.under(f"{what}: memory", site.megabytes, 150, "MB")

    judged = afresh(
        "pytest", "-q", "site.dog.yaml", prints=f"{JUDGES + 2} passed", requests=2 * JUDGES
    )
    what = f"{JUDGES} judges on that folder"
    written = f"{judged.megabytes_written:.0f} MB; capture alone {site.megabytes_written:.0f} MB"
    ratio = judged.megabytes_written / site.megabytes_written
    targets.add(f"{what}: written", written, f"{ratio:.2f}×", "no second copy", ratio < 1.9)
    targets.note(f"{what}: time and memory", f"{judged}, {judged.megabytes:.0f} MB")
