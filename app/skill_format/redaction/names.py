"""What the name of a variable, field, header or flag says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache


class Holds(Enum):
    # Chosen by a person, so it may be any word.
    PASSWORD = auto()
    # Issued by a service.
    KEY = auto()
    # The name has other uses, so only a value that is no word counts.
    MAYBE_KEY = auto()
    # The name mostly has other uses, so only a long random value counts.
    RARELY_KEY = auto()
    DIGITS = auto()


PASSWORD_WORD = (
    r"pass(?:word|wd|phrase|code|wort)|kennwort|contraseña|senha|wachtwoord|mot[ _-]de[ _-]passe"
    r"|пароль|密码|密碼|パスワード|비밀번호"
)
_QUALIFIER = (
    r"confirm(?:ation)?|again|repeat|value|prod(?:uction)?|dev|staging|live|base(?:64)?|b64|hex"
    r"|str(?:ing)?|plain(?:text)?|raw|new|old|data|hash"
)
# The endings, in lower case, of all names that may hold a secret. Searching for these is far
# quicker than judging every name in a text.
NAME_ENDING = (
    rf"(?:{PASSWORD_WORD}|pass|pwd?|psk|secrets?|tokens?|keys?|auth(?:orization)?|cred(?:ential)?s?"
    r"|cookies?|pin(?:[ _-]?code)?|cv[vc]|otp|security[ _-]?code|c(?:ard|c)[ _-]?(?:number|num|no)"
    r"|sess(?:ion)?id|jwt|bearer|mnemonic|(?:seed|recovery)[ _-]?phrase)"
    rf"(?:[_-]?(?:{_QUALIFIER}|\d{{1,2}})){{0,2}}"
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_IS_QUALIFIER = re.compile(rf"{_QUALIFIER}|b")
# The first rule that matches the end of the name's words decides.
_RULES = [
    (re.compile(rf"(?:{ending})$"), holds)
    for ending, holds in (
        (
            r"\b(?:public|pub|publishable|page|next|prev|continuation|sync|cursor|cancel\w*|max"
            r"|cache|idempotency|primary|foreign|sort|partition|host|site|sell|buy|stop|eos|bos)"
            r" ?(?:key|token)s?|(?:by|com|over|sur|tres|under|multi|low|high|band) ?pass|old ?pwd",
            None,
        ),
        (
            r"\b(?:forgot\w*|reset|change|enter|invalid|wrong|incorrect|missing|show|hide|has|is"
            r"|use|needs?|requires?|allow|ask|no|label|err|error|msg|existing)\b.*"
            r"(?:password|secret|key|token|auth|credentials?)",
            Holds.MAYBE_KEY,
        ),
        (r"\b(?:first|second|last|next|single|each|per|tests?|render|boarding) pass", None),
        (
            rf"{PASSWORD_WORD}|pass|pwd|\bpw|rootpw|bindpw|psk|mnemonic|(?:seed|recovery) ?phrase",
            Holds.PASSWORD,
        ),
        (r"\bpin|cv[vc]|\bt?otp|security ?code|\bc(?:ard|c) ?(?:number|num|no)", Holds.DIGITS),
        (
            r"secret|authorization|\bcookies?|^auth|basic auth|\bcred(?:ential)?s?|pin ?code"
            r"|(?:api|access|secret|private|auth|account|app|client|master|signing|encryption"
            r"|subscription|admin|licen[sc]e|shared|consumer) ?key"
            r"|(?:access|auth|refresh|session|api|bearer|\bid|bot|user|private|secret|security|rf"
            r"|jwt|github|gitlab|slack) ?token",
            Holds.KEY,
        ),
        (r"token|secrets|auth|jwt|bearer|(?:api|access) ?(?:keys|tokens)", Holds.MAYBE_KEY),
        (r"[a-z] key|sessid|sessionid", Holds.RARELY_KEY),
    )
]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def _holds(name: str) -> Holds | None:
    words = words_of(name)
    while len(words) > 1 and _IS_QUALIFIER.fullmatch(words[-1]):
        words.pop()
    spaced = " ".join(words)
    holds = next((holds for rule, holds in _RULES if rule.search(spaced)), None)
    # A `token` may be a page cursor or a currency, but a variable `*_TOKEN` holds a credential.
    if holds is Holds.MAYBE_KEY and name.endswith("_TOKEN"):
        return Holds.KEY
    return holds


def held_by(name: str) -> Holds | None:
    return _holds(name[-64:])
