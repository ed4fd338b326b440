"""Scripts in which spaces do not mark where a word ends: Thai, kana, Han and Hangul."""

import re

_HIRAGANA = "\u3041-\u3096"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_OTHERS = "\u0e00-\u0e7f\u3005\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
CHARACTERS = _HIRAGANA + _KATAKANA + _OTHERS

RUN = re.compile(f"[{CHARACTERS}]+")
# In Japanese, a change of script is a word boundary, and one or two hiragana are grammar.
_STRETCH = re.compile(f"[{_HIRAGANA}]{{3,}}|[{_KATAKANA}]+|[{_OTHERS}]+")
_FUNCTION_WORDS = re.compile(
    "如何|请问|请?[帮给]我|怎么样?|怎样|为什么|什么|我们|我想|一[个下]|[这那]个|这些|可以|[的了吗呢吧我你把]"
    "|ください|について|したい|しています|しました|します|して|する|ですか?|ますか?|この|その"
)
_LATIN = re.compile("[A-\u024f\u1e00-\u1eff]")
_LETTER = re.compile(r"[^\W\d_]")


def character_pairs(run: str) -> list[str]:
    """Overlapping pairs, so that a word is found wherever it starts."""
    return [
        stretch[at : at + 2]
        for stretch in _STRETCH.findall(_FUNCTION_WORDS.sub(" ", run))
        for at in range(max(len(stretch) - 1, 1))
    ]


def unspaced_share(text: str) -> float:
    """How much of the text is in these scripts, where a character says as much as three letters."""
    if text.isascii():
        return 0.0
    unspaced = sum(map(len, RUN.findall(text)))
    spaced = len(_LETTER.findall(RUN.sub("", text)))
    return unspaced / (unspaced + spaced / 3) if unspaced else 0.0


def non_latin_share(text: str) -> float:
    """How much of the text is in these scripts or in any other alphabet than the Latin one."""
    if text.isascii():
        return 0.0
    letters = "".join(_LETTER.findall(RUN.sub("", text)))
    latin = len(_LATIN.findall(letters))
    other = 3 * sum(map(len, RUN.findall(text))) + len(letters) - latin
    return other / (other + latin) if other else 0.0


def non_ascii_share(text: str) -> float:
    """The share of the letters that are not ASCII, accented Latin ones included."""
    letters = [char for char in text if char.isalpha()]
    return sum(not char.isascii() for char in letters) / max(len(letters), 1)
