"""Keys under which a skill is found by its name, even with a typo."""

from app.skills.search_index.words import fold, term_id

MIN_TYPO_LENGTH = 5
MAX_NAME_LENGTH = 80


def compact(name: str) -> str:
    """`PDF Tools`, `pdf_tools` and `pdf-tools` are one name."""
    return "".join(filter(str.isalnum, fold(name).casefold()))


def exact_key(compact_name: str) -> int:
    return term_id(f"={compact_name}")


def typo_keys(compact_name: str) -> set[int]:
    """Keys for the name and for each way to drop a letter. Names one typo apart share a key."""
    if not MIN_TYPO_LENGTH - 1 <= len(compact_name) <= MAX_NAME_LENGTH:
        return set()
    shorter = (compact_name[:at] + compact_name[at + 1 :] for at in range(len(compact_name)))
    return {term_id(f"~{variant}") for variant in (compact_name, *shorter)}


def keys_of_skill(name: str, title: str | None) -> set[int]:
    exact = {exact_key(key) for key in (compact(name), compact(title or "")) if key}
    return exact | typo_keys(compact(name))
