"""Passwords that are recognised by their position: in a URL, a command, a statement or a call."""

import re
from collections.abc import Iterator

from app.skill_format.checks.placeholders import looks_random
from app.skill_format.redaction.names import Holds
from app.skill_format.redaction.values import Span, is_plain_english, is_secret, is_wordy

_QUOTED = r"""\\?(?P<quote>["'])(?P<quoted>[^\n]{1,200}?)\\?(?P=quote)"""
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`\\-][^\s"'`\\]{{0,200}}+))"""
_STRING = r"""\\?["'][^"'\n]{0,100}+["']"""
# The rest of a command, up to the option that is sought.
_THEN = r"\b(?:[^\n|;&]|\\\n){0,200}?\s"
# Each place where a password can stand has trigger words and a pattern, both in lower case. The
# pattern is tried only if the text contains one of the words.
_PLACES = [
    (words.split(), re.compile(pattern, re.MULTILINE))
    for words, pattern in (
        ("mysql mariadb 7z rar", rf"\b(?:mysql\w*|mariadb[\w-]*|7za?|(?:un)?rar){_THEN}-p{_VALUE}"),
        ("login mongo", rf"\b(?:login|mongo\w{{0,7}}){_THEN}-p[ =](?!\d+:\d|\d{{1,5}}\s){_VALUE}"),
        ("sshpass", rf"sshpass -p ?{_VALUE}"),
        ("redis-cli", rf"redis-cli{_THEN}(?:-a|auth) {_VALUE}"),
        ("ldap", rf"\bldap[a-z]{{3,8}}{_THEN}-w {_VALUE}"),
        ("smbclient", rf"smbclient{_THEN}-u ?[\w\\/.-]{{1,60}}%{_VALUE}"),
        ("htpasswd", rf"htpasswd -\w{{0,4}}b\w{{0,4}} (?:\S{{1,100}} ){{1,2}}{_VALUE}"),
        ("rabbitmqctl", rf"rabbitmqctl (?:add_user|change_password) \S{{1,100}} {_VALUE}"),
        ("vault", r"vault login (?P<bare>[a-z]{1,3}\.[\w-]{8,200}+)"),
        ("nmcli", rf"nmcli{_THEN}(?:password|wifi-sec\.psk) {_VALUE}"),
        ("/p:", rf"/u(?:ser)?:\S{{1,100}} /p:{_VALUE}"),
        ("lftp", rf"lftp{_THEN}-u [\w.@-]{{1,60}},{_VALUE}"),
        ("net", rf"\bnet user \S{{1,60}} {_VALUE}"),
        ("password", rf"password for '[^'\n]{{1,200}}': {_VALUE}"),
        # Scripts for a browser.
        (
            "fill( type( keys(",
            rf"""(?:(?:fill|type)\(["'][^\n,]{{0,60}}password[^\n,]{{0,20}}, ?"""
            rf"""|password[^\n()]{{0,20}}\)\)?\.(?:fill|type|send_?keys)\(){_QUOTED}""",
        ),
        ("sqlplus", r"sqlplus (?:-\w+ )?\w{1,60}/(?P<bare>[^\s@]{1,200}+)"),
        ("secret", rf"secret set{_THEN}(?:--body|-b|--value) {_VALUE}"),
        ("securestring", rf"convertto-securestring (?:-string )?{_QUOTED}"),
        ("pass:", rf"-pass(?:in|out|word)? pass:{_VALUE}"),
        (
            "curl http wget",
            rf"\b(?:curl|https?(?= )|wget){_THEN}"
            r"(?:-[a-z]{0,3}u|-a|--(?:proxy-)?user|--auth)[ =]?"
            r"""\\?["']?[\w.@$+{}-]{0,100}+:(?P<bare>[^\s"'`\\]{1,200}+)""",
        ),
        (
            "stdin sudo with-token",
            rf"\b(?:echo(?: -n)?|printf) {_VALUE} ?\|[^\n|]{{0,200}}?"
            r"(?:sudo -s\b|-stdin\b|--with-token)",
        ),
        (
            "chpasswd",
            r"""echo ["']?\w{1,60}:(?P<bare>[^\s"']{1,200}+)["']? ?\| ?(?:sudo )?chpasswd""",
        ),
        ('"--', rf"""["']--(?:password|token|api-key|secret)\\?["'], ?{_QUOTED}"""),
        ("identified", rf"identified (?:with \w{{1,40}} )?(?:by|as) (?:password )?{_QUOTED}"),
        ("identified", r"user \S{1,100} identified by (?P<bare>[\w#$]{1,200}+)"),
        ("password", rf"set password for \S{{1,100}} ?= ?{_QUOTED}"),
        # .netrc, on one line or several.
        (
            "machine default",
            r"\b(?:machine \S{1,200}|default)(?:\s{1,20}(?:\d{1,6}\s{1,8})?(?:login|account|port) "
            rf"\S{{1,100}}){{0,3}}\s{{1,20}}(?:\d{{1,6}}\s{{1,8}})?"
            rf"password (?<!default password ){_VALUE}",
        ),
        # .pgpass.
        (":543 :643", r"[\w*]:[56]43\d:[\w*-]{1,63}:[\w*.@-]{1,63}:(?P<bare>[^\s\"\\]{1,200}+)"),
        ("@tcp(", r"\b\w{1,60}:(?P<bare>[^\s\"':]{1,200}?)@tcp\("),
        (
            "auth login credential getconnection",
            r"(?:(?:basic_?|digest_?|\b)auth(?:enticate)?|login|credentials?|getconnection)"
            rf"(?: ?= ?)?\((?:(?:{_STRING}|[\w.]{{1,60}}), ?){{1,2}}{_QUOTED}\)",
        ),
    )
]
# These programs take a password as `-P` or `-N`, and `-p` means something else, so case matters.
_CAPITAL_OPTION = re.compile(
    rf"\b(?:(?:sqlcmd|bcp|isql|(?:un)?zip|ipmitool|mosquitto_[ps]ub){_THEN}-P ?"
    rf"|ssh-keygen{_THEN}-[NP] ){_VALUE}"
)

_URL = re.compile(r"""://(?P<user>[^\s:/"'`\\]{0,200}+)(?::(?P<rest>[^\s"'`\\]{1,400}+))?""")
_PORT = re.compile(r"(?:\d{1,5}|\$?\{[^{}]{1,40}\}|\$\w+|%[ds])(?:[/?#,)]|$)")
_DOTTED_HOST = re.compile(r"@[\w-]+(?:\.[\w-]+)+(?::\d+)?(?![^/?,)\]>;])")


def find_logins(text: str, lower: str) -> Iterator[Span]:
    for words, pattern in _PLACES:
        if any(word in lower for word in words):
            yield from _passwords(text, pattern.finditer(lower))
    if " -P" in text or " -N" in text:
        yield from _passwords(text, _CAPITAL_OPTION.finditer(text))
    if "@" in text:
        for url in _URL.finditer(text):
            yield from _in_url(url)


def _passwords(text: str, matches: Iterator[re.Match[str]]) -> Iterator[Span]:
    for match in matches:
        group = "quoted" if match.groupdict().get("quoted") else "bare"
        start, end = match.span(group)
        value = text[start:end] if group == "quoted" else text[start:end].rstrip(";,)")
        is_port = text.endswith("-P", 0, start) and value.isdigit()
        is_sentence = group == "bare" and is_wordy(value) and is_plain_english(value)
        if is_secret(Holds.PASSWORD, value) and not is_port and not is_sentence:
            yield start, start + len(value)


def _in_url(url: re.Match[str]) -> Iterator[Span]:
    """A password may hold `/` and `@` unescaped, so it ends where a host begins."""
    user, rest = url["user"], url["rest"] or ""
    token = user.partition("@")[0]
    if ("@" in user or "@" in rest) and looks_random(token) and is_secret(Holds.MAYBE_KEY, token):
        yield url.start("user"), url.start("user") + len(token)
    if "@" in rest and not _PORT.match(rest) and not user.startswith("["):
        host = _DOTTED_HOST.search(rest)
        password = rest[: host.start() if host else rest.rindex("@")]
        # In `ssh://git@host:team/repo@main` the colon comes after the host.
        is_path = "@" in user and "/" in password and not host
        if is_secret(Holds.PASSWORD, password) and not is_path and password != "x-oauth-basic":
            yield url.start("rest"), url.start("rest") + len(password)
