from app.infra.providers.syntax import check_syntax
from app.skill_format import File


def faults(files):
    findings = check_syntax([File(path, content) for path, content in files.items()])
    return {finding.file: finding.line for finding in findings}


def test_files_that_do_not_parse_are_found_by_suffix_or_shebang():
    files = {
        "a.py": b"x = 1\nreturn x\n",
        "deep.py": b"x = " + b"-" * 100_000 + b"1",
        "nul.py": b"\0",
        "tool": b"#!/usr/bin/env python3\n\nprint 'hello'\n",
        "b.sh": b"echo one\nfi\n",
    }
    assert faults(files) == {"a.py": 2, "deep.py": 1, "nul.py": 1, "tool": 3, "b.sh": 2}


def test_sound_files_pass_however_they_were_saved_and_are_not_run(tmp_path):
    mark = tmp_path / "it-ran"
    files = {
        "windows.py": b"\xef\xbb\xbfif True:\r\n    x = '\\d'\r\n",
        "latin.py": b"# coding: latin-1\nx = '\xe9'\n",
        "windows.sh": b"\xef\xbb\xbfif true; then\r\n  ls !(a|b)\r\nfi\r\n",
        "other.sh": b"#!/usr/bin/env fish\nif true; echo (date); end\n",
        "notes.txt": b"def (",
        "writes.py": f"open({str(mark)!r}, 'w')".encode(),
        "writes.sh": f"set +n\n: > {mark} $(: > {mark})".encode(),
    }
    assert faults(files) == {}
    assert not mark.exists()
