"""Files that are no part of a skill, whatever its repository's ignore rules say."""

import re

_LITTER = re.compile(
    r"__macosx|__pycache__|\.ds_store|\._.*|icon\r|\.appledouble|\.localized|\.spotlight-v100"
    r"|\.trashes|\.fseventsd|(?:eh)?thumbs\.db|desktop\.ini|\$recycle\.bin"
    # WSL shows a Windows file's extra streams as files. Windows shows their colon as U+F03A.
    r"|.*zone\.identifier(?::\$data)?|.*[:\uf03a](?:com\.(?:dropbox|apple)\..*|mshield|sec\.\w+)",
    re.IGNORECASE,
)
_SECRET = re.compile(
    r"(?!.*(?:example|sample|template|\.(?:dist|tmpl|tpl)\Z))(?:\.env(?:rc)?(?:[._~-].*)?|.*\.env)"
    r"|\.flaskenv|\.dev\.vars|\.ssh|\.aws|\.gnupg|[._]netrc|\.pypirc|\.pgpass|\.git-credentials"
    r"|\.credentials\.json|id_(?:rsa|dsa|ecdsa|ed25519)",
    re.IGNORECASE,
)
_GENERATED = re.compile(
    r"node_modules|\.venv|\.tox|\.(?:pytest|mypy|ruff)_cache|\.ipynb_checkpoints|\.hg|\.svn"
    r"|\..+\.sw[op]|\.#.+|~\$.+|\.~lock\..+#"
)


def is_litter(name: str) -> bool:
    """Whether an operating system or a tool made this file, so that deleting it loses nothing."""
    return _LITTER.fullmatch(name) is not None


def is_junk(name: str) -> bool:
    """Whether this name is never part of a skill. The registry drops the same names."""
    return is_litter(name) or name.lower() == ".git"


def is_secret(name: str) -> bool:
    """Whether people keep passwords under this name. The registry drops the same names."""
    return _SECRET.fullmatch(name) is not None


def is_generated(name: str) -> bool:
    """Whether it is a dependency, a cache or an editor's working file."""
    return _GENERATED.fullmatch(name) is not None
