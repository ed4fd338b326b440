"""Word lists and helpers for English text."""

import re

from anyascii import anyascii

# This stands for a value that was left out of a text.
GAP = "…"

_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PERSONAL = re.compile(r"\w@[\w-]+\.\w|(?:(?<![\w/.])/home|(?<![\w/.])/Users|:\\Users)[/\\]\w")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PREPOSITIONS = word_set("to in on into onto from with at under for of up down off around out by")
STOP_WORDS = PREPOSITIONS | word_set(
    "a an the this that these those my our your their its his her i me we us you it they them he "
    "she is are was were be been am do does did have has had will would can could should may "
    "might must and or but if then than so as not no what which who whom whose when where how "
    "why there here all any some each please s t m d ll re ve don just also about only very now "
    "want like need get tell show give make let"
)
# The verbs that commonly begin a button's label or a request.
VERBS = word_set(
    "add apply approve archive assign attach book buy cancel change check choose clear close "
    "comment commit compare confirm continue copy create delete deselect disable download "
    "downvote edit enable enter export filter find follow fork generate go import insert invite "
    "like load log merge modify move open pay place post proceed publish refresh register reject "
    "remove rename reply reset reverse run save search select send set share show sign sort star "
    "start submit subscribe switch unsubscribe update upload upvote use view write zoom"
)

_ASIDE = re.compile(r"\[[^\]]*\]|\([^)]*\)?|\bthis field is required\b.*", re.IGNORECASE)
# An accessible name can join a title and its explanation: "Private Only members can…".
_EXPLANATION = re.compile(r"(?<=[a-z]) (?=[A-Z][a-z]+ .{25,})")
_MAX_LABEL_WORDS = 6
_MAX_SLUG = 60
_JOINTS = word_set("and then with from of in on to by")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def name_words(identifier: str) -> list[str]:
    """Splits both `getOrder` and `get_order` into the same words."""
    return words(_CAMEL_HUMP.sub(" ", identifier))


def names_a_person(text: str) -> bool:
    """Whether it holds an email address or a home folder, however many episodes share it."""
    return bool(_PERSONAL.search(text))


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def mentions(text: str, value: str) -> bool:
    """Whether `value` stands in `text` on its own, not as part of a longer word or number."""
    start = text.find(value) if value else -1
    while start >= 0:
        end = start + len(value)
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            return True
        start = text.find(value, start + 1)
    return False


def singular(noun: str) -> str:
    if noun.endswith("ies"):
        return noun[:-3] + "y"
    return noun if noun.endswith(("ss", "us", "is")) else noun.removesuffix("s")


def plain_label(label: str) -> str:
    """A control's name as a person would say it."""
    title = _EXPLANATION.split(_ASIDE.sub(" ", label))[0]
    kept = [word for word in title.split() if _WORD.search(word) or word == "&"]
    return " ".join(kept[:_MAX_LABEL_WORDS]).strip("*:.…\x01 ")


def listing(items: list[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def slug(title: str) -> str:
    """A long title is cut after a whole word, but never after a joining word such as "and"."""
    kept = [word for word in words(anyascii(title)) if word not in ("a", "an", "the", "s")]
    while len(kept) > 1 and len("-".join(kept)) > _MAX_SLUG:
        kept.pop()
        if len(kept) > 1 and kept[-1] in _JOINTS:
            kept.pop()
    return "-".join(kept)[:_MAX_SLUG] or "routine"
