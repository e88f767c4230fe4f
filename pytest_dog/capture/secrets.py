"""Recognising what must never reach a model: files of credentials, and private keys."""

import re

from msgspec.structs import replace

from pytest_dog import formats
from pytest_dog.formats import markup
from pytest_dog.formats.document import Document

#: In place of each line of a key.
MASK = "[masked]"
#: Text without this holds no key.
KEY_SIGN = "PRIVATE"

_SETTINGS = r"toml|ya?ml|json|ini|cfg|conf|properties|xml|csv|txt"
# What editors and file managers put before and after a name, or before its suffix.
_BEFORE = r"(?:copy of |[#.~_])*"
_COPY = (
    r"(?:[ ._-]*(?:[ck]op(?:y|i[ae])|bak|backup|old|new|orig|rej|local|remote|base|save|tmp|jb|kate"
    r"|sw[a-p]|un(?=~)|sync-conflict[\w-]*|\([^()]*\)|\d)|[~#._])*+"
)
_STAGE = r"(?:[._-](?:dev\w*|prod\w*|stag\w*|test|qa|uat|ci))?"
_DOT = rf"{_COPY}(?:(?<=\.)|\.)"
_NAME = re.compile(
    rf"{_BEFORE}(?:"
    r"(?:(?<=\.)(?:env|envrc|flaskenv|dev\.vars|renviron|secrets?|npmrc|pypirc|pgpass|my\.cnf|boto"
    r"|s3cfg|git-credentials|dockercfg|vault[_-](?:token|pass\w*)|terraformrc|authinfo|htpasswd"
    r"|sentryclirc|databrickscfg|pg_service\.conf|mylogin\.cnf|msmtprc|htdigest|yarnrc)"
    r"|(?<=[._])netrc)(?:[^a-z].*)?"
    r"|.*\.env(?:[^a-z](?!.*\b(?:[cm]?[jt]sx?|py|rb|go|rs|java)$).*)?"
    rf"|(?:kaggle|local\.settings|credentials\.tfrc){_DOT}json{_COPY}"
    rf"|env\.(?:dev\w*|prod\w*|stag\w*|local){_COPY}|key(?:store)?{_DOT}properties{_COPY}"
    rf"|(?:.*_)?(?:accesskeys|credentials){_DOT}csv{_COPY}"
    rf"|(?:secrets|credentials|client_secret.*?|service[_-]?account(?=.*\.json).*?|kubeconfig)"
    rf"{_STAGE}(?:{_DOT}(?:{_SETTINGS}))?{_COPY}"
    rf"|(?:id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|(?:master|age)\.key|(?:pgpass|rclone)\.conf"
    rf"|.*\.(?:p12|pfx|ppk|jks|keystore|kdbx|agekey|tfstate|tfvars(?:\.json)?|kubeconfig)){_COPY})"
)
_PATH = re.compile(
    r"(?:^|/)(?:\.(?:git|ssh|aws|gnupg|kube|snowflake)/|\.azure/(?!.*\.ya?ml$)|\.m2/settings"
    r"|\.docker/config\.json|\.config/(?:gh/hosts\.yml|hub$|gcloud/)|credentials/\w+\.key$"
    r"|\.?age/keys?\.txt)"
)
# These paths are also those of files that are only about secrets, which the next one tells.
_LIKELY = re.compile(
    rf"(?:^|/){_BEFORE}(?:(?:token|auth){_DOT}json|secret{_DOT}txt){_COPY}$"
    rf"|(?:^|/)\.?secrets/{_BEFORE}(?:[\w-]+|[^/]+\.txt){_COPY}$"
    rf"|(?:^|[/#._ -])(?:secrets?|credentials){_STAGE}{_DOT}(?:toml|ya?ml|json|ini){_COPY}$"
)
_ABOUT_SECRETS = re.compile(
    r"(?:^|/)(?:\.github/workflows|templates|schemas?|locales?|i18n)/|(?:external|sealed).secret"
    r"|/(?:readme|index|requirements|cmakelists|(?:make|docker)file|build)(?:\.txt)?$"
)
_EXAMPLE = re.compile(rf"[._-](?:example|sample|template|dist)(?:\.(?:{_SETTINGS}))?$")

# What stands between the lines of a key, also in a string, a comment or a quote.
_BETWEEN = r"""(?:[\s>#"'`+,/*;|]|\\[nr]?|<br ?/?>|[\w-]{1,20}: [^\n\\]{0,99}+){0,199}+"""
_UP_TO_FOOTER = re.compile(rf"(?:(?!-----BEGIN|{KEY_SIGN}.{{1,6}}KEY).){{0,20000}}?-----END", re.S)
# A header with a real key after it. A manual's placeholder is no key. If a footer follows, anything
# may stand between full lines, as it does in a diff, a log or a program.
_KEY = re.compile(
    rf"{KEY_SIGN}(?:[\s\ufffd]|&nbsp;)KEY(?:.BLOCK)?[- ]----(?={_BETWEEN}[A-Za-z0-9+/]{{40}}"
    rf"|(?>(?:(?!-----).){{0,200}}?[A-Za-z0-9+/]{{60}}){_UP_TO_FOOTER.pattern})",
    re.S,
)
_LONG_LINES = re.compile(rf"(?:{_BETWEEN}[A-Za-z0-9+/=]{{20,}}+)*+")
_KEY_LINE = re.compile(
    r"(?<!\\)[A-Za-z0-9+/=]{20,}+"
    # A short one is the last of the key, or one that was wrapped.
    rf"|(?<![\\\w/])(?![/+]+\s|br ?/?>)[A-Za-z0-9+/=]++(?={_BETWEEN}-----END)"
    r"|(?<=\\n)[A-Za-z0-9+/=]++|(?<=\n)[A-Za-z0-9+/=]++(?=[ \t]*\n)"
)


def is_page(path: str) -> bool:
    """Whether it is a kind of file that is written for readers, whatever it is called."""
    return markup.kind_of(path) is not None or formats.is_converted(path)


def is_secret_name(path: str) -> bool:
    """Whether this is what a file of credentials is called, or an editor's copy of one."""
    name = (path := path.lower()).rpartition("/")[2]
    is_named = _NAME.fullmatch(name) or (_LIKELY.search(path) and not _ABOUT_SECRETS.search(path))
    found = _PATH.search(path) or (is_named and not _EXAMPLE.search(name))
    return bool(found) and not is_page(path)


def holds_private_key(data: bytes) -> bool:
    # Without zeros, a key reads the same in UTF-8, in UTF-16 and within a binary file.
    data = data.replace(b"\0", b"")
    return KEY_SIGN.encode() in data and _KEY.search(data.decode(errors="replace")) is not None


def masked(text: str) -> str:
    """`text` without the material of its private keys. Every line keeps its number."""
    parts, end = list[str](), 0
    while header := _KEY.search(text, end):
        body = _UP_TO_FOOTER.match(text, header.end()) or _LONG_LINES.match(text, header.end())
        assert body is not None
        parts += text[end : header.end()], _KEY_LINE.sub(MASK, body[0])
        end = body.end()
    return "".join((*parts, text[end:]))


def masked_document(document: Document) -> Document:
    """A key may go on over several pages. Their pictures would show it, so they are left out."""
    whole = "\n".join(page.text for page in document.pages)
    if (hidden := masked(whole)) == whole:
        return document
    lines = iter(hidden.split("\n"))
    pages = []
    for page in document.pages:
        text = "\n".join(next(lines) for _ in page.text.split("\n"))
        if text != page.text and page.pictures:
            gap = "Its pictures are not shown, since it holds a private key."
            page = replace(page, pictures=(), gaps=(*page.gaps, gap))
        pages.append(replace(page, text=text))
    return replace(document, pages=tuple(pages))
