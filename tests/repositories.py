"""Git repositories with gates in them."""

PAGES = """
    all:
      pages:
        each: docs/*.md
        all:
          clean: avoid SLOP
          clear: clear
"""


def committed(project, graph=PAGES, pages="abc"):
    """The project as a repository with one commit."""
    project.git("init", "-q", "-b", "main")
    project.git("config", "user.name", "Tester")
    project.write(".gitignore", "__pycache__/\n.pytest_cache/\nrunpytest-*\n/stdout\n/stderr\n")
    for page in pages:
        project.write(f"docs/{page}.md", f"# Page {page}\n\nWords on {page}.\n")
    project.graph(graph)
    commit(project)
    return project


def commit(project):
    project.git("add", ".")
    project.git("commit", "-q", "--no-verify", "-m", "Change")


def with_submodule(project, source, place, files):
    """Commit a submodule at `place`, whose own repository is made in `source`."""
    project.git("init", "-q", source)
    for name, text in files.items():
        project.code(source / name, text)
    project.git("-C", source, "add", ".")
    project.git("-C", source, "commit", "-qm", "Start")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", source, place)
    commit(project)


def append(project, name, text):
    project.write(name, (project.path / name).read_text() + text)
