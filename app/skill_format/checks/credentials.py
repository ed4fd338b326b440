"""Credentials: tokens in a known format, private keys, and values assigned to a secret's name."""

import re
from collections.abc import Iterator

from app.skill_format.checks.hits import Budget, Hit, matches_at
from app.skill_format.checks.placeholders import is_placeholder, is_weak_password, looks_random

RULE = "credential"
# A shorter random value that is assigned to a secret's name is reported, but does not block.
_MIN_BLOCKING_LENGTH = 20
_B62, _B64 = "[A-Za-z0-9]", "[A-Za-z0-9_-]"
# Each row has the token's description, its possible prefixes, and a pattern for the rest.
_FORMATS = (
    ("a Skillyard token", "sky_", f"{_B64}{{43}}(?!{_B64})"),
    ("a Skillyard feed key", "skyfeed_", f"{_B64}{{43}}(?!{_B64})"),
    ("an AWS access key", "AKIA ASIA", f"[A-Z0-9]{{16}}(?!{_B62})"),
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", f"{_B62}{{30,}}+"),
    ("a GitHub token", "github_pat_", r"\w{40,}+"),
    ("a GitLab token", "glpat- glrt- gldt- glptt-", f"{_B64}{{20,}}+"),
    ("a model provider's API key", "sk-", f"{_B64}{{32,}}+"),
    ("a model provider's API key", "gsk_ xai- pplx- r8_ nvapi- tvly-", f"{_B64}{{30,}}+"),
    ("a Hugging Face token", "hf_", f"{_B62}{{30,}}+"),
    ("a Stripe key", "sk_live_ rk_live_ whsec_", f"{_B62}{{20,}}+"),
    ("a Slack token", "xox xapp-", f"(?:[abeprs]-)?\\d{_B64}{{20,}}+"),
    ("a Slack webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/[\w/]{36,}+"),
    ("a Discord webhook", "/api/webhooks/", f"\\d{{16,22}}/{_B64}{{50,}}+"),
    ("a Google credential", "AIza GOCSPX- ya29.", f"{_B64}{{28,}}+"),
    ("a Mailgun key", "key-", f"[a-f0-9]{{32}}(?!{_B62})"),
    ("an npm token", "npm_", f"{_B62}{{36,}}+"),
    ("a PyPI token", "pypi-Ag", f"{_B64}{{48,}}+"),
    ("a SendGrid key", "SG.", f"{_B64}{{20,24}}\\.{_B64}{{39,}}+"),
    ("a Docker Hub token", "dckr_pat_", f"{_B64}{{24,}}+"),
    ("a Vault token", "hvs.", f"{_B64}{{24,}}+"),
    ("an age secret key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    ("a service's API token", "dop_v1_ shpat_ shpss_ dapi sbp_", "[a-f0-9]{32,}+"),
    ("a service's API token", "lin_api_ ntn_ glsa_ sntrys_ ATATT3 tskey-", f"{_B64}{{32,}}+"),
    ("a signed JSON Web Token", "eyJ", f"{_B64}{{10,}}+\\.eyJ{_B64}{{10,}}+\\.{_B64}{{20,}}+"),
)
# A token must start a word, or follow an escape such as \n or %20. This also keeps the time linear
# on a text that is one long run of prefixes.
_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=:-)|(?=/))"
_TOKENS = [
    (what, prefixes.split(), re.compile(f"{_START}(?:{prefix})(?P<secret>{rest})", re.ASCII))
    for what, prefixes, rest in _FORMATS
    for prefix in ["|".join(map(re.escape, prefixes.split()))]
]
_TELEGRAM = re.compile(rf":(?<=\d{{8}}:)(?P<secret>AA{_B64}{{32,34}})(?!{_B64})")
_PRIVATE_KEY = re.compile(
    r"""-----BEGIN[A-Z0-9 ]{0,30}\ PRIVATE\ KEY(?:\ BLOCK)?-----
    (?:\s{1,80}+(?:Proc-Type|DEK-Info|Version|Comment):.{0,100})*+
    (?P<secret>(?:(?:[\s"'>#,]|\\[nr]){0,80}+[A-Za-z0-9+/=]{16,}+)++
               (?:(?:\s|\\[nr]){1,80}+[A-Za-z0-9+/=]{1,15}+(?=\s*+-|\\n))?)
    (?:(?:\s|\\[nr])*+-----END[A-Z0-9 ]{0,50}-----)?""",
    re.VERBOSE,
)
_URL = re.compile(r"://[^\s:/@]{0,100}+:(?P<secret>[^\s/@]{3,200}+)@(?P<host>[\w.-]{1,200}+)")
_SAMPLE_HOST = re.compile(r"localhost|127\.0\.0\.1|[\w-]*|(?:.*\.)?example\.\w+")
_NAMES = ("key", "token", "secret", "pass", "pwd", "credential")
_ASSIGNMENT = re.compile(
    r"""(?: key | token | secret | credentials? | (?P<password>pass(?:word|wd|phrase)?|pwd) )
    (?:_?(?:base|value|prod|\d))?
    (?: [\\"'`*\]]{0,3}+ [ \t]{0,40}+ (?: := | => | [:=|>] | (?<=\ )is:?\  )
      | (?: (?<=--password) | (?<=--token) | (?<=api[-_]key) | (?<=access_key) ) \  )
    [ \t*]{0,40}+ \\?(?P<quote>["'`]?) (?P<secret>[^\s"'`\\,;<>(){}\[\]]{8,}+) (?![({\[]|<(?!/))""",
    re.VERBOSE,
)
_KEY_OWNER = re.compile(
    r"(?:api|access|secret|private|auth|account|app|application|client|master|signing|service"
    r"|encryption|subscription|admin|license|role)[ _-]?$"
)
_NOT_SECRET = re.compile(r"(?:public|publishable|page|next|continuation|sync|csrf|cursor)\w{0,8}$")
_HEADER = re.compile(r"(?:bearer|basic|token)[ \t]{1,4}+(?P<secret>[\w.~+/=-]{16,}+)", re.ASCII)
_COMMAND_LINE = re.compile(
    r"""(?: [ ]-(?:u|-user)[ ]["']?[\w.@-]{1,100}+:(?!//) | sshpass[ ]-p[ ]?["']?
          | mysql\w{0,5}[ ].{0,100}?[ ]-p["']? )
    (?P<secret>[^\s"'`]{8,}+)""",
    re.VERBOSE,
)
_SIGNED_URL = re.compile(r"[?&]sig=(?P<secret>[\w%+/=]{40,}+)")
_ADDRESS = re.compile(
    r"0x.{0,60}|\w+\|\w+[|:].*|(?:pk|pub|phc)_.*|[a-z]+://.*|//.*|[.~]?[./][a-z./_-]{4}.*"
)


def find_credentials(text: str, lower: str, budget: Budget) -> Iterator[Hit]:
    for what, prefixes, pattern in _TOKENS:
        for match in matches_at(text, prefixes, pattern, budget):
            if not is_placeholder(match["secret"]):
                yield _hit(match.span(), what, blocking=True)
    for match in matches_at(text, [":AA"], _TELEGRAM, budget):
        if not is_placeholder(match["secret"]):
            yield _hit(match.span("secret"), "a Telegram bot token", blocking=True)
    for match in matches_at(text, ["-----BEGIN"], _PRIVATE_KEY, budget):
        if len(match["secret"]) >= 40 and len(set(match["secret"])) > 16:
            yield _hit(match.span(), "a private key", blocking=True)
    for match in matches_at(text, ["://"], _URL, budget):
        if not is_placeholder(secret := match["secret"]) and not is_weak_password(secret):
            real = looks_random(secret) or not _SAMPLE_HOST.fullmatch(match["host"])
            yield _hit(match.span("secret"), "a password in a URL", blocking=real)
    for match in matches_at(text, [" -u ", " --user ", "sshpass", "mysql"], _COMMAND_LINE, budget):
        if _is_password(match["secret"]):
            yield _hit(match.span("secret"), "a password", blocking=True)
    for match in matches_at(text, ["&sig=", "?sig="], _SIGNED_URL, budget):
        if looks_random(match["secret"]):
            yield _hit(match.span("secret"), "a signed URL", blocking=True)
    for match in matches_at(lower, ["bearer", "basic", "token"], _HEADER, budget):
        if looks_random(secret := text[slice(*match.span("secret"))]) and not is_placeholder(
            secret
        ):
            header = "authorization" in lower[max(0, match.start() - 30) : match.start()]
            if header or match[0].startswith("bearer"):
                yield _hit(match.span("secret"), "an authorization token", blocking=True)
    yield from _assignments(text, lower, budget)


def find_sample_tokens(text: str) -> Iterator[tuple[int, int]]:
    """Finds tokens that look like placeholders too. In an agent's report they may well be real."""
    for _, prefixes, pattern in _TOKENS:
        for match in matches_at(text, prefixes, pattern, Budget()):
            if len(set(secret := match["secret"])) > 3 and secret.count("-") < 3:
                yield match.span()


def _assignments(text: str, lower: str, budget: Budget) -> Iterator[Hit]:
    for match in matches_at(lower, _NAMES, _ASSIGNMENT, budget):
        start, end = match.span("secret")
        value = text[start:end] if match["quote"] else text[start:end].rstrip(".*")
        if not match["password"]:
            value = value.partition("&")[0]
        span = (start, start + len(value))
        owner = lower[max(0, match.start() - 24) : match.start()]
        if (
            text.endswith("...", start, end)
            or _ADDRESS.fullmatch(value)
            or _NOT_SECRET.search(owner)
        ):
            continue
        if match["password"]:
            if _is_password(value):
                yield _hit(span, "a password", blocking=True)
        elif looks_random(value) and not is_placeholder(value):
            shouted = text[max(0, match.start() - 1) : match.start() + 3] == "_KEY"
            if shouted or not match[0].startswith("key") or _KEY_OWNER.search(owner):
                yield _hit(span, "a secret value", blocking=len(value) >= _MIN_BLOCKING_LENGTH)


def _is_password(value: str) -> bool:
    made_up = any(char.isdigit() for char in value[:200]) or looks_random(value, shortest=10)
    return made_up and not is_placeholder(value) and not is_weak_password(value)


def _hit(span: tuple[int, int], what: str, *, blocking: bool) -> Hit:
    message = f"This looks like {what}. Revoke it, and read it from the environment instead."
    return Hit(RULE, blocking, *span, message)
