"""Where each tool looks for a file that a page names."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.formats.markup.model import BUILT, REMOTE, Figure, Include, Variable

_SYSTEM = "it is in a system library"
_ADDRESS = re.compile(r"([A-Za-z][\w+.-]+:)?//")
_REFERENCE = re.compile(r"\{([\w-]+)\}")
_ANTORA = re.compile(r"(?:([\w-]+):)?(partial|example|page|attachment|image)\$(.+)")
_TEX_LIBRARY = re.compile(
    r"(glyphtounicode.*|xy(pic)?|epsf|psfig|pictex\w*|p(re|ost)pictex|amssym|ams(tex|def)|diagxy"
    r"|binhex|random|insbox|pdfcolor|supp-pdf|miniltx|epigram|ushyphex|cyracc|tikz|pstricks)(\.tex)?"
    r"|[^/]+\.(sty|cls|clo|def|cfg|ldf|fd|code\.tex)"
)
_TEX_PRODUCTS = (".bbl", ".aux", ".toc", ".ind", ".gls", ".nls")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg", ".gif", ".eps")
_DOCUSAURUS = tuple(f"docusaurus.config.{suffix}" for suffix in ("js", "ts", "mjs", "cjs"))
#: Where a repository most often has its Docusaurus site, if the pages are not inside that.
_WEBSITE = "website"


class Surroundings(Struct, frozen=True):
    """What is around a directive, and decides which file it means."""

    #: The page's folder, and each one above it in the project.
    folders: Sequence[Path]
    #: The folder of the file that holds the directive, which the page may have included.
    folder: Path
    snippet_folders: Sequence[Path]
    variables: dict[str, str]
    exists: Callable[[Path], bool]

    def holding(self, *names: str) -> list[Path]:
        """The nearest of `folders` that has one of these files, if any has."""
        found = (f for f in self.folders if any(self.exists(f / name) for name in names))
        return [folder] if (folder := next(found, None)) else []

    def filled(self, text: str, mark: str = "") -> str:
        """`text` with the known values of AsciiDoc attributes. `?` marks those of other builds."""
        values = self.variables
        return _REFERENCE.sub(lambda name: values.get(name[1].lower() + mark, name[0]), text)[:4000]

    def varies(self, text: str) -> bool:
        return self.filled(text) != self.filled(text, "?")

    def with_tags(self, include: Include) -> Include:
        """With attributes' values in its tags. If only the build knows one, any tag may count."""
        steps = [(s, self.filled(text) if s == "tags" else text) for s, text in include.steps]
        known = (step for step in steps if step[0] != "tags" or not _REFERENCE.search(step[1]))
        return replace(include, steps=tuple(known))

    def set(self, variable: Variable) -> None:
        name, values, other = variable.name, self.variables, self.filled(variable.value, "?")
        if variable.conditional:
            if other != values.get(name):
                values[f"{name}?"] = other
        elif "!" in name:
            values.pop(name.strip("!"), None)
        elif not (variable.default and name in values):
            values[name] = self.filled(variable.value)
            values[f"{name}?"] = values.get(f"{name}?", other) if variable.default else other


class Candidates(Struct, frozen=True):
    """The paths to try, in order."""

    paths: Sequence[Path] = ()
    #: Why it is no fault that none of them is there, if it is none.
    excuse: str | None = None


def for_include(include: Include, around: Surroundings) -> Candidates:
    target = around.filled(include.target) if include.search == "asciidoc" else include.target
    if _ADDRESS.match(target):
        return Candidates(excuse=REMOTE)
    match include.search:
        case "snippet":
            return _among(around.snippet_folders, [target], BUILT if "{{" in target else None)
        case "sphinx":
            return _sphinx(around, [target])
        case "asciidoc":
            return _asciidoc(around, target, [around.folder])
        case "listing":
            # The setting may have ended with its group, so the plain name is tried too.
            name = posixpath.join(around.variables.get("inputpath", ""), target)
            return _latex(around, name, [name, target])
        case "latex":
            names = (
                [target] if target.endswith(".tex") or include.code else [f"{target}.tex", target]
            )
            return _latex(around, target, names)
        case _:
            return _imported(around, target)


def for_figure(figure: Figure, around: Surroundings) -> Candidates:
    target = figure.target
    if figure.search == "asciidoc":
        folder = "" if _ADDRESS.match(target) else around.variables.get("imagesdir", "")
        target = around.filled(f"{folder}/{target}" if folder else target)
    if _ADDRESS.match(target):
        return Candidates(excuse=REMOTE)
    match figure.search:
        case "sphinx":
            stem = target.removesuffix(".*")
            return _sphinx(around, _with_suffixes(stem) if stem != target else [target])
        case "asciidoc":
            # A chapter's pictures are named from its book's folder. Antora has one for them.
            images = [folder / "images" for folder in around.folders]
            target = re.sub(r"^([\w-]+:)(?!image\$)", r"\1image$", target)
            return _asciidoc(around, target, [*around.folders, *images])
        case "latex":
            known = target.lower().endswith(_PICTURE_SUFFIXES)
            names = [target] if known else _with_suffixes(target)
            folders = ["", *re.findall(r"\{([^{}]*)\}", around.variables.get("graphicspath", ""))]
            return _latex(
                around, target, [folder + name for folder in folders[:20] for name in names]
            )
        case _:
            return _web(around, unquote(re.split("[?#]", target)[0]))


def _sphinx(around: Surroundings, names: list[str]) -> Candidates:
    if names[0].startswith("<"):
        return Candidates(excuse=_SYSTEM)
    if names[0].startswith("/"):
        return _among(around.holding("conf.py") or around.folders, [n.lstrip("/") for n in names])
    # In an included file, Sphinx starts from the page, and docutils from that file.
    folders = [around.folder, around.folders[0]]
    if around.folder != around.folders[0] and around.holding("conf.py"):
        folders.reverse()
    return _among(folders, names, BUILT if "{{" in names[0] else None)


def _asciidoc(around: Surroundings, target: str, folders: list[Path]) -> Candidates:
    if target.startswith("{docdir}/"):
        target, folders = target.removeprefix("{docdir}/"), list(around.folders)
    if _REFERENCE.search(target):
        return Candidates(excuse=BUILT)
    if match := _ANTORA.fullmatch(target):
        modules = [folder for folder in around.folders if folder.parent.name == "modules"]
        families = [f.with_name(match[1] or f.name) / f"{match[2]}s" for f in modules[:1]]
        # Antora may gather a module from several repositories.
        return _among(families, [match[3]], BUILT)
    return _among(folders, [target], BUILT if re.search("[$:@]", target) else None)


def _latex(around: Surroundings, target: str, names: list[str]) -> Candidates:
    """Names start from the main file's folder, which for a chapter is one of those above it."""
    if re.search(r"[\\#|]", target):
        return Candidates(excuse=BUILT)
    excuse = BUILT if target.endswith(_TEX_PRODUCTS) else None
    folders = [around.folders[0], around.folder, *around.folders[1:]]
    return _among(folders, names, _SYSTEM if _TEX_LIBRARY.fullmatch(target) else excuse)


def _imported(around: Surroundings, target: str) -> Candidates:
    if target.startswith("."):
        return _among([around.folder], [target])
    if target.startswith("@site/"):
        folders = around.holding(*_DOCUSAURUS) or [*around.folders, around.folders[-1] / _WEBSITE]
        return _among(folders, [target.removeprefix("@site/")])
    if match := re.match(r"[@~]?/(.*)", target):  # the site's own alias, as a rule for its root
        return _among(around.folders, [match[1], f"src/{match[1]}"], BUILT)
    return Candidates(excuse=BUILT)


def _web(around: Surroundings, target: str) -> Candidates:
    if target.startswith(("@", "~")):
        return _imported(around, target)
    if target.startswith("/"):
        # The first step may be the address under which the whole site is served.
        paths = [target, target[target.find("/", 1) :]] if target.count("/") > 2 else [target]
        roots = (".", "static", "public", f"{_WEBSITE}/static")
        return _among(around.folders, [root + path for path in paths for root in roots])
    # A page is served as a folder of its own, which HTML's addresses start from.
    folders = [around.folder, around.folders[0], around.folders[0] / "page"]
    return _among(
        folders[: 2 + target.startswith("../")], [target], BUILT if "{" in target else None
    )


def _with_suffixes(stem: str) -> list[str]:
    return [stem + suffix for suffix in _PICTURE_SUFFIXES]


def _among(folders: Iterable[Path], names: list[str], excuse: str | None = None) -> Candidates:
    paths = (os.path.normpath(folder / name) for folder in folders for name in names)
    return Candidates([*map(Path, dict.fromkeys(paths))], excuse)
