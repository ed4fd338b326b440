"""Patterns for lower-case shell, PowerShell and script commands. All run in linear time."""

import re

_FETCH = (
    r"(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|(?:fetch|lynx)(?=[ ]-))(?:\.exe)?"
)
_SHELL = r"(?:ba|z|da|k|a|fi|c|tc)?sh"
_LANGUAGE = r"(?:python[\d.]{0,5}|perl|ruby|node|php|pwsh|powershell|osascript)"
_REQUEST = r"(?:urlopen|requests\.get|httpx\.get|fetch|file_get_contents|downloadstring)\("
_EVAL = r"(?<![\w.])(?:exec|eval)\([ ]{0,9}+(?:[\w.'\"]{0,40}+[( ]|\)\.){0,5}?[\w.]{0,30}?"
# What may stand before a program's name: `sudo -E`, `VERSION=1`, `/usr/bin/env`.
_WRAPPERS = r"""
    (?: (?: sudo | doas | (?:/usr/bin/)?env | exec | command | busybox | nohup | -u[ ]\w{1,32}
          | -[\w-]{1,20} | \w{1,40}=\S{0,100}+ ) [ \t]{1,20}+ ){0,8}+
"""
_FOLDER = r"(?:/[\w/]{0,30}/)?"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.VERBOSE)


FETCH = _pattern(rf"\b{_FETCH} [\"']? [ \t]++ (?![|/]\s)")
DECODER = _pattern(r"base64[ ]{1,9}+(?:-d|--decode) | xxd[ ]-r")
# An interpreter runs its input only when it is given no program: `| python -m json.tool` is fine.
PIPE = _pattern(
    rf"""\|(?<!\|\|)&? [\s\\]*+ {_WRAPPERS} ["']? {_FOLDER}
    (?: (?: {_SHELL} | iex | invoke-expression | \$\{{?shell ) (?![\w/-]|\.\w)
        (?! [ ]{{1,9}}+ (?: -c\b | [\w./-]{{1,99}}\.sh\b ) )
      | {_LANGUAGE} [ ]-[ce][ ].{{0,60}}? \b(?:exec|eval)\(
      | {_LANGUAGE} (?:[ ]-u)?
        (?= [ \t]*+ (?: $ | [\r\n;&|)`"'\#>] | -(?![\w-]) | --[ ] | \.(?!\w) ) )
      | (?:source|\.)[ ]/dev/stdin | xargs[ ][^|\n]{{0,20}}?{_SHELL}[ ]-c[ ]*+(?:$|["']?\{{\}}) )"""
)
SUBSTITUTED = _pattern(
    rf"""(?: \b(?:{_SHELL}|{_LANGUAGE}|source|eval) | (?<![^\s;&`])\. )
    (?: [ ]{{1,9}}+ (?:-\w{{1,9}}|<(?=[ ])) ){{0,4}} [ ]{{1,9}}+
    (?: \\?["']?\$\( | <\( | <<<[ ]?"?\$\( | (?:(?<=eval[ ])|(?<=-c[ ]))"?` )
    [ ]{{0,9}}+ {_FOLDER} {_FETCH}\b"""
)
EVALUATED = _pattern(
    rf"""(?: \biex\b | invoke-expression | \[scriptblock\]::create ) [ (&$"{{]{{1,12}}+
         (?: {_FETCH}\b | new-object | \[(?:system\.)?net\. )
    | {_EVAL} {_REQUEST}
    | downloadstring\([^|\n]{{0,300}}+ \|[ ]?(?:iex|invoke-expression)\b
    | fetch\([^\n]{{0,200}}? \.then\((?:eval\)|\(?\w{{1,20}}\)?[ ]?=>[ ]?eval\()"""
)
LAUNCHER = _pattern(
    r"""\b(?: mshta(?:\.exe)?[ ]["']? | regsvr32[ ].{0,40}?/i:
            | (?:(?:deno|uv|pipx)[ ]run|npx)[ ](?:-\S{1,60}+[ ]){0,6} ) https?://"""
)
DECODED = _pattern(
    rf"""{_EVAL} (?: b64decode\( | atob\( | base64_decode\( | buffer\.from\([^)]{{0,2000}}base64 )
    | \b(?:powershell|pwsh)(?:\.exe)?[ ].{{0,80}}? -e(?:nc|ncodedcommand|c)?[ ]"?[a-z0-9+/]{{24}}
    | \b(?:eval|{_SHELL}[ ]-c)[ ]"?\$\((?:echo|printf)[ ][^|\n$]++\|[ ]?base64[ ](?:-d|--decode)"""
)
REVERSE_SHELL = _pattern(
    rf"""sh[ ]-i[ ] (?: [>&0-9 ]{{1,9}}+/dev/tcp/ | 2>&1[ ]?\|[ ]?nc[ ] )
    | \b(?:nc|ncat)[ ][^\n|]{{0,80}}? -[ec][ ]/?(?:bin/)?{_SHELL}\b
    | socat[ ].{{0,80}}? exec:['"]?/?(?:bin/)?{_SHELL}\b
    | os\.dup2\(\w{{1,20}}\.fileno\(\),[ ]?0\) .{{0,160}}? /bin/{_SHELL}\b"""
)

UNPACKED = _pattern(r"\|[ ]?tar[ ][^\n&;]{0,80}+(?:&&|;)[ ]?(?:sudo[ ])?(?:\./|(?:ba)?sh[ ])")
IN_WORDS = _pattern(
    r"""download[ ][^\n]{0,60}?https?://\S{1,200}+[ ](?:and[ ]|then[ ]){1,2}
    (?:run|execute)[ ](?:it|the[ ](?:file|script|binary))\b"""
)
URL = _pattern(r"://[^\s\"'`?;)]++")
HELD = _pattern(
    rf"\b(\w{{1,40}}+)[ ]?=[ ]?(?:\"?\$\({_FETCH}|(?:\(?await[ ]){{0,2}}[\w.]{{0,30}}?{_REQUEST})"
)
SAVER = _pattern(rf"\b(?:{_FETCH}|certutil|bitsadmin)[ \t] | downloadfile\( | urlretrieve\(")
KEEPS_NAME = _pattern(r"\Awget | \Acertutil | [ ]-[a-z]{0,6}o[a-z]{0,6}\b | --remote-name")
SAVED_AS = _pattern(
    r"""(?: [ ]-outfile | [ ]-[a-z]{0,6}o | --output(?:-document)? | > | [ ]tee | ["'], ) [ =]?["']?
    (?: [\w.~$:{}-]{0,60}+[/\\] ){0,8}+ ([\w.-]{1,80}+)"""
)
RUN = _pattern(
    rf"""(?: [;&\n`] | \b(?:then|run|execute)[ ] | (?:system|run|call)\(\[?["'] ) [ \t$]{{0,20}}+
    {_WRAPPERS}
    (?: {_FOLDER} (?: {_SHELL} | {_LANGUAGE} | source | \. | start-process | start
                    | chmod[ ](?:[ua]?\+x|0?7\d\d) ) [ "',]{{1,9}}+ (?:-\w{{1,20}}[ ]){{0,3}} ["']?
      | (?= \.[/\\] | ~/ | /(?:tmp|var|usr|opt|dev)/ ) )
    (?: [\w.~$:{{}}-]{{0,60}}+[/\\] ){{0,8}}+ ([\w.-]{{1,80}}+)"""
)


def end_of_command(text: str, start: int) -> int:
    """The end of the line, or of the last line that a backslash or a pipe continues it onto."""
    in_table = text.startswith("|", start)
    while True:
        end = text.find("\n", start)
        if end < 0:
            return len(text)
        line = text[start:end].strip()
        if not (line.endswith("\\") or (line.endswith("|") and not in_table)):
            return end
        start = end + 1
