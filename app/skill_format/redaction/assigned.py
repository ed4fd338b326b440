"""Values assigned to a name such as `password`, in configuration, code, markup or flags."""

import re
from collections.abc import Iterator

from app.skill_format.redaction.names import NAME_ENDING, Holds, held_by, words_of
from app.skill_format.redaction.values import (
    JUDGED,
    Span,
    is_inert,
    is_plain_english,
    is_secret,
    is_wordy,
    speaks_of_secrets,
)

# Quotes have backslashes before them in JSON that is itself in a string.
_Q = r"""\\{0,3}["'`]"""
_GAP = r"(?:\s|\\[nrt]){0,80}+"
_BINDING = re.compile(
    rf"""(?P<ending>{NAME_ENDING}) (?P<close> {_Q}\]? | \*\* | \] )?
    (?: (?P<pair> (?:</\w{{1,20}}>|[,>]|[ ]\{{)? {_GAP}
                  (?:(?:type|sensitive|description)[ ]{{1,12}}=.{{1,100}}+ {_GAP}){{0,3}}
                  (?:[+-]|\d{{1,6}}[\t→:])? {_GAP}
                  (?: (?:{_Q})? (?:parameter)?(?:value|default) (?:{_Q})? [ ]?[:=][ ]?
                    | <(?:value|string)> ) )
      | (?P<typed> (?::[ ]?|[ ]) &?(?:str|string|secretstr|bytes) [ ]?=[ ]{{0,4}}+ (?=["']) )
      | [ \t]{{0,40}}+ (?P<sign> := | => | \?= | ={{1,3}} | :(?!:|//) | \uff1a ) (?:\*\*(?=[ ]))?
        [ \t]{{0,40}}+ (?P<block> (?:[|>][-+]?)? \r?\n[ \t]{{1,40}}+ )?
      | (?P<cell> [ ]{{0,40}}+\|[ ] ) (?=\S{{1,200}}+[ ]{{1,40}}\|(?:\n|$))
      | (?P<tag> (?:[ ]type="[^"]{{1,200}}")? > (?:<!\[cdata\[)? )
      | (?P<comma> ,[ ]? (?={_Q}) ) | (?P<call> \( (?={_Q}) )
      | (?P<space> [ \t]{{1,4}}+ ) )""",
    re.VERBOSE,
)
_VALUE_THEN_NAME = re.compile(
    rf"""[vV]alue (?:{_Q})? [ ]?[:=][ ]? {_Q} (?P<value>[^"'\\\n]{{1,{JUDGED}}}+) {_Q}
    (?:,{_GAP}|[ ]) (?:{_Q})? (?:[nN]ame|[kK]ey) (?:{_Q})? [ ]?[:=][ ]? {_Q}
    (?P<name>[\w.-]{{1,60}}+)""",
    re.VERBOSE,
)
_NAME_BACKWARDS = re.compile(r"[\w.-]{0,60}")
_QUOTED = re.compile(
    rf"""(?:(?:\[\]byte|SecretStr|String::from|Some|new[ ]String)\(|[(\[]{_GAP})?
    [bruNEL@]?(?P<quote>\"\"\"|{_Q})(?![\s,)}}\]])
    (?P<value>(?:(?!(?P=quote))(?:[^\\\n]|\\.)){{1,4096}}+)(?P=quote)""",
    re.VERBOSE,
)
_NEXT_ITEM = re.compile(rf",{_GAP}")
_BARE = re.compile(rf"""(?:[^\s"'`\\\uff0c\u3002]|\\(?![nrt"'\\\s])){{1,{JUDGED}}}+""")
_REST_OF_BARE = re.compile(r"""[^\s"'`\\]*+""")
_NEXT_PARAMETER = re.compile(r"[&;,](?=[\w.-]{1,30}(?:=|$))|&&|</|\]\]>")
_REST_OF_LINE = re.compile(rf"""[^\n\r"\\]{{0,{JUDGED}}}""")
_ELEMENT = re.compile(r"\s{0,80}+(?P<value>[^<\n]{1,4096}?)\s{0,80}+(?:</|\]\]>)")
_CODE = re.compile(
    r"""[&*!]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*+
    (?: (?:[(\[{]|<[A-Z]|<[a-z]+[>,]) (?:$|[\w.,&*$\[\](){}<>:-]*+$) | \)\.\w.* | \.\(.* )
    | [A-Za-z]\w*(?:\.|::|_)[\w.:]+[(\[].* | [A-Za-z]{2,}\([a-z_]+[=.].*
    | [(\[{].* | [=<>|&?+*-]{1,3} | [&*]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)++!?""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[&*]?[A-Za-z_]+\d{0,2}[A-Za-z_]*")
_IN_CODE = re.compile(r"(?:\b(?:const|let|var|val|final|if|string|return) |[(,{] ?)$")
_TYPED_DECLARATION = re.compile(r"(?:\b(?:String|auto|mut|my) |[*>\]] ?)$")
_ALONE_ON_LINE = re.compile(r"""(?:"[^"\n]{1,200}",?|[^\s:]{1,200}+)(?:\r?\n|$)""")
_DEFAULT = re.compile(r"\$\{\w{1,60}:[-=]?([^\s}]{1,200}+)\}")
_RECEIVER = re.compile(r"(?:self|this|\w)\.")
_SETS = re.compile(r"(?:\bENV|\bsetx?|\bsetenv|\bset -\w+) +(?:\S*[/:])?$")
_DIRECTIVE = re.compile(r"requirepass|masterauth|rootpw|bindpw|auth_pass")
_SNAKE_CASE_PASSWORD = re.compile(r"(?:[a-z]+_)+pass(?:word|wd|phrase)")
_IN_FLOW_MAPPING = re.compile(r"[^=(]*\{[^=(]*")
_SETTER = re.compile(r"(?:.*\.)?(?:set|with)\w+|.*\.password|PASSWORD", re.IGNORECASE)
_SCHEME = re.compile(r"(?:bearer|basic|token|bot|apikey|digest|negotiate|ssws|key) +", re.I)
_COOKIES = re.compile(r"""[\w.-]{1,80}=[^\n"'`\\]++""")


def find_assigned(text: str, lower: str) -> Iterator[Span]:
    at = 0
    while binding := _BINDING.search(lower, at):
        at = binding.start() + 1
        start = binding.start()
        head = _NAME_BACKWARDS.match(text[max(0, start - 60) : start][::-1])
        start -= head.end() if head else 0
        # The letter of an escape such as `\n` is no part of the name.
        start += text[start - 1 : start] == "\\" and start < binding.start()
        name_end = binding.end("ending")
        name = text[start:name_end].rstrip()
        before = text[max(0, start - 40) : start]
        if holds := _held_by_phrase(before, name):
            for span in _values(text, binding, holds, name, before):
                at = span[1]
                yield span
    for pair in _VALUE_THEN_NAME.finditer(text):
        if (holds := held_by(pair["name"])) and is_secret(holds, pair["value"]):
            yield pair.span("value")


def _held_by_phrase(before: str, name: str) -> Holds | None:
    """Some words depend on what is before them: `API key`, `second pass`, a URL's `?key=`."""
    if name.lower() not in ("key", "pass"):
        return held_by(name)
    if name.lower() == "key" and before.endswith(("?", "&")):
        return Holds.RARELY_KEY
    holds = held_by(f"{before[-14:]}{name}" if re.search(r"[A-Za-z] $", before) else name)
    return None if holds is Holds.RARELY_KEY else holds


def _values(
    text: str, binding: re.Match[str], holds: Holds, name: str, before: str
) -> Iterator[Span]:
    at = binding.end()
    if binding["tag"] or (binding["pair"] or "").endswith(">"):
        element = None if before.endswith("/") else _ELEMENT.match(text, at)
        if element and is_secret(holds, element["value"]):
            yield element.span("value")
    elif not _binds(text, binding, name, before):
        return
    elif default := _DEFAULT.match(text, at + text.startswith('"', at)):
        if is_secret(holds, default[1]) and not default[1].startswith("?"):
            yield default.span(1)
    elif quoted := _QUOTED.match(text, at):
        if not binding["comma"] or text.startswith(")", quoted.end()):
            yield from _quoted_values(text, quoted, holds)
    elif name.lower().endswith("cookie") and (cookies := _COOKIES.match(text, at)):
        if not is_inert(cookies[0].partition("=")[2]):
            yield cookies.span()
    elif span := _bare_value(text, binding, holds, name, before):
        yield span


def _binds(text: str, binding: re.Match[str], name: str, before: str) -> bool:
    """Whether what follows the name is its value."""
    if binding["space"]:
        is_set = name.startswith("-") or _SETS.search(before)
        is_directive = _is_directive(text, binding, name, before)
        # As in Gradle's `storePassword "…"`, and in a listing of variables.
        is_compound = len(words_of(name)) > 1 and name.isidentifier()
        is_listed = binding["space"] == "\t" or text.startswith(("'", '"'), binding.end())
        return bool(is_set or is_directive or (is_compound and is_listed)) and not binding["close"]
    if binding["block"] and binding["block"][0] in "\r\n":
        # The next line may be a mapping's first entry, or the body of an `if`.
        return (
            bool(_ALONE_ON_LINE.match(text, binding.end()))
            and " " not in before.rpartition("\n")[2].strip()
        )
    if binding["comma"]:
        # As in `setenv("DB_PASSWORD", "…")`.
        return bool(binding["close"]) and before.rstrip("\\\"'").endswith("(")
    if before.endswith("${") and text.startswith(("?", "+", "-$"), binding.end()):
        return False
    if binding["call"]:
        return bool(_SETTER.fullmatch(name))
    # Test runners print `PASS: name`, and `a ? "token" : "b"` is a choice.
    is_choice = before.rstrip("\\\"' ").endswith(" ?")
    return not (binding["sign"] == ":" and (name == "PASS" or is_choice))


def _is_directive(text: str, binding: re.Match[str], name: str, before: str) -> bool:
    """A line of a server's configuration, such as `remote_password …`."""
    starts_line = not before.rpartition("\n")[2].strip()
    is_whole_line = starts_line and _ALONE_ON_LINE.match(text, binding.end())
    return bool(
        _DIRECTIVE.fullmatch(name) or (is_whole_line and _SNAKE_CASE_PASSWORD.fullmatch(name))
    )


def _quoted_values(text: str, first: re.Match[str], holds: Holds) -> Iterator[Span]:
    """The secrets in a quoted string, or in each string of a list."""
    quoted: re.Match[str] | None = first
    while quoted:
        start, end = quoted.span("value")
        if scheme := _SCHEME.match(text, start, end):
            start = scheme.end()
        is_command = quoted["quote"] == "`" and " " in text[start:end]
        if is_secret(holds, text[start:end]) and not is_command:
            yield start, end
        comma = _NEXT_ITEM.match(text, quoted.end()) if first[0][0] == "[" else None
        quoted = comma and _QUOTED.match(text, comma.end())


def _bare_value(
    text: str, binding: re.Match[str], holds: Holds, name: str, before: str
) -> Span | None:
    start = binding.end()
    if scheme := _SCHEME.match(text, start):
        start = scheme.end()
    if not (bare := _BARE.match(text, start)):
        return None
    value = bare[0]
    # A line of an env file has one value. In a URL or a connection string, another may follow.
    is_env = name.isupper() and binding["sign"] == "=" and text[start - 1] == "="
    starts_line = not re.search(r"[a-z?&;]\W*$", before.rpartition("\n")[2].removesuffix("export "))
    if (cut := _NEXT_PARAMETER.search(value)) and (not starts_line or "=" in value[cut.end() :]):
        value = value[: cut.start()]
    if _CODE.fullmatch(value.rstrip(",;:")) and not (is_env and value[-1].isalnum()):
        return None
    value = _without_closers(value)
    end = start + len(value)
    rest = found[0] if (found := _REST_OF_LINE.match(text, end)) else ""
    if _CODE.fullmatch(value) and not is_env:
        return None
    if binding["close"] and binding["close"][0] in "\\\"'" and binding["sign"]:
        # After a quoted name, as in JSON, an unquoted value is a number or code. Only a number can
        # be secret.
        return (start, end) if value.isdigit() and is_secret(holds, value) else None
    takes_the_line = starts_line and binding["sign"] and binding[0].endswith(" ")
    if holds is Holds.PASSWORD and takes_the_line and (phrase := _passphrase(value + rest)):
        return start, start + len(phrase)
    if not is_secret(holds, value) or (value.isdigit() and _is_count(holds, name, value)):
        return None
    if (
        _IDENTIFIER.fullmatch(value)
        and not is_env
        and _is_variable(binding, name, before, value, rest)
    ):
        return None
    if is_wordy(value) and not is_env:
        is_telling = takes_the_line or holds is Holds.PASSWORD or binding["sign"] != ":"
        return (start, end) if is_telling and _is_whole_value(binding, value, rest) else None
    if len(value) == JUDGED and (tail := _REST_OF_BARE.match(text, end)):
        end = tail.end()
    return start, end


def _without_closers(value: str) -> str:
    """The value without trailing punctuation and unmatched closing brackets."""
    value = value.rstrip(".,;:")
    while value and (opener := {")": "(", "]": "[", "}": "{"}.get(value[-1])):
        if value.count(opener) >= value.count(value[-1]):
            break
        value = value[:-1].rstrip(".,;")
    return value


def _is_count(holds: Holds, name: str, digits: str) -> bool:
    return holds is not Holds.DIGITS and len(digits) < (6 if name.lower() == "pass" else 4)


def _is_variable(binding: re.Match[str], name: str, before: str, value: str, rest: str) -> bool:
    if binding["sign"] in (":=", "==", "===") or _RECEIVER.match(name):
        return True
    if not is_wordy(value):
        # `hunter2` is a password, and `token2` a variable.
        return bool(re.match(r"[,;)]| }", rest)) and ("auth" in value or speaks_of_secrets(value))
    ends_like_code = re.match(r"[,;]\s*(?://.*|#.*)?$|\)| ?[}=|?+{]|, \w+[:=]| (?:or|if) ", rest)
    in_call = _IN_CODE.search(before) and rest.startswith((",", " }"))
    is_spaced = binding["sign"] == "=" and binding[0].endswith(" ")
    is_compound = "_" in value or not (value.islower() or value.istitle())
    is_named = is_compound and (is_spaced or speaks_of_secrets(value))
    is_named |= is_spaced and before.endswith(", ")
    # Configuration files have semicolons and braces too, and there a plain word is a password.
    is_declared = _IN_CODE.search(before) or _TYPED_DECLARATION.search(before)
    in_mapping = binding["sign"] == ":" and _IN_FLOW_MAPPING.fullmatch(before.rpartition("\n")[2])
    is_setting = (in_mapping or (rest.startswith(";") and not is_declared)) and not is_compound
    if is_setting and "." not in name and held_by(name) is Holds.PASSWORD:
        return is_named or speaks_of_secrets(value)
    # A connection string's parts end with a semicolon too.
    return bool((ends_like_code and not before.endswith(";")) or in_call or is_named)


def _passphrase(line: str) -> str | None:
    """The line, if it is three or more lower-case words that do not read as a sentence."""
    phrase = line.partition(" #")[0].rstrip()
    words = phrase.split()
    is_phrase = len(words) >= 3 and phrase.islower() and all(map(str.isalpha, words))
    is_sentence = 4 * sum(map(is_plain_english, words)) > len(words) or speaks_of_secrets(phrase)
    return phrase if is_phrase and not is_sentence else None


def _is_whole_value(binding: re.Match[str], value: str, rest: str) -> bool:
    """A value of letters alone may be the start of a sentence, or a name in a usage line."""
    if is_plain_english(value) or len(value) < 4 or (binding["space"] and value.isupper()):
        return False
    is_spaced = not binding["space"] and binding[0].endswith(" ")
    return not (is_spaced and re.match(r" +(?!and |then )[\w(`]", rest))
