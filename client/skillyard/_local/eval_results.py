"""Finding the result files of other eval tools. The registry reads them."""

from pathlib import Path

from skillyard._files import read_text
from skillyard.errors import InvalidInput

_WHOLE_RESULTS = ("benchmark.json", "aggregate-result.json")
_PARTS = ("grading.json", "timing.json", "eval_metadata.json")


def read_result_files(path: Path) -> dict[str, str]:
    """The text of each result file. Of several iterations or runs, only the last is read."""
    if not path.is_dir():
        return {path.name: read_text(path.read_bytes())}
    rounds = [*path.glob("iteration-*/"), *(f.parent for f in path.glob(f"*/{_WHOLE_RESULTS[1]}"))]
    folder = max(rounds, key=lambda each: (len(each.name), each.name), default=path)
    found = [folder / name for name in _WHOLE_RESULTS if (folder / name).is_file()]
    found += [file for name in _PARTS for file in folder.rglob(name)]
    if not found:
        raise InvalidInput(
            "no_results", f"{folder} holds no {', '.join(_WHOLE_RESULTS)} or grading.json."
        )
    return {file.relative_to(folder).as_posix(): read_text(file.read_bytes()) for file in found}
