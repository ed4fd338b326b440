import gzip
import hashlib
import random
import stat
import tarfile
import zipfile
from dataclasses import replace

import pytest

from app.skill_format import File, build_archive, from_archive
from skillyard._files import pack as pack_folder
from tests.skill_format.helpers import CLEAN, LIMITS, codes, refusal, tarred, zipped

MAIN = ("SKILL.md", CLEAN)
OTHERS = [("docs/é.md", "a"), ("docs/SKILL.md", "not: [repaired"), ("logo.png", b"\x89\0\xff")]
JUNK = ["__MACOSX/m/._SKILL.md", "m/._logo.png", ".DS_Store", "m/.git/config", "m/a/.GIT/x"]
JUNK += ["m/SKILL.md:Zone.Identifier", "m/Icon\r", "m/.env", "m/a/.envrc", "m/.venv/bin/python"]


def under(prefix, separator="/"):
    return [((prefix + path).replace("/", separator), data) for path, data in [MAIN, *OTHERS]]


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (under("menus/"), []),
        (under("repo-main/skills/menus/"), []),
        (under("./"), []),
        (under("m/", "\\"), []),
        ([*OTHERS[::-1], MAIN], []),
        ([MAIN, ("docs/e\u0301.md", "a"), *OTHERS[1:]], []),
        (under("m/") + [(path, "junk") for path in JUNK], ["junk_dropped"]),
        ([("skill.md", CLEAN), *OTHERS], ["file_renamed"]),
    ],
)
def test_packing_does_not_change_the_digest(pack, entries, expected):
    package = from_archive(pack(*entries), LIMITS)
    assert package.digest == from_archive(zipped(MAIN, *OTHERS), LIMITS).digest
    assert [f.path for f in package.files] == ["SKILL.md", "docs/SKILL.md", "docs/é.md", "logo.png"]
    assert package.files[1].content == b"not: [repaired"
    assert codes(package) == expected


def test_utf8_names_without_the_flag():
    data = zipped(MAIN, ("XX.md", "a")).replace(b"XX.md", "é.md".encode())
    assert from_archive(data, LIMITS).files[1].path == "é.md"


def test_executable_bits_and_folder_entries():
    as_zip = zipped(MAIN, ("bin/", "", stat.S_IFDIR | 0o755), ("bin/run", "x", 0o755))
    as_tar = tarred(MAIN, ("bin", "", {"type": tarfile.DIRTYPE}), ("bin/run", "x", {"mode": 0o755}))
    for data in (as_zip, as_tar):
        assert from_archive(data, LIMITS).files[1:] == (File("bin/run", b"x", executable=True),)


def test_the_top_folder_names_a_skill_that_has_no_other_name():
    assert from_archive(zipped(("My Tool/SKILL.md", "Just text.")), LIMITS).name == "my-tool"


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    "path",
    [
        *(
            "../a",
            "a/../../b",
            "..\\a",
            "/etc/a",
            "C:\\a",
            "c:a",
            "\\\\host\\a",
            "a\nb",
            "a\u202eb",
        ),
        *("a:stream", "a?", "nul", "docs/COM1.txt", "a.", "a /b", "git~1/config", "x" * 256),
    ],
)
def test_unsafe_paths(pack, path):
    assert refusal(from_archive, pack(MAIN, (path, "x")), LIMITS).code == "unsafe_path"


@pytest.mark.parametrize(
    "paths",
    [
        ("a", "a"),
        ("a", "A"),
        ("a", "a/b"),
        ("a/b", "a"),
        ("a/b", "A/c"),
        ("é", "e\u0301"),
        ("skill.md",),
    ],
)
def test_colliding_paths(paths):
    data = zipped(MAIN, *((path, "x") for path in paths))
    assert refusal(from_archive, data, LIMITS).code == "path_collision"


def link(kind):
    return tarred(MAIN, ("a", "", {"type": kind, "linkname": "SKILL.md"}))


def damaged_tar():
    data = bytearray(tarred(MAIN, ("a", "x"), mode="w"))
    data[1024] ^= 1
    return gzip.compress(data)


REFUSED = {
    "zip link": (zipped(MAIN, ("a", "SKILL.md", stat.S_IFLNK | 0o777)), "unsafe_path"),
    "symbolic link": (link(tarfile.SYMTYPE), "unsafe_path"),
    "hard link": (link(tarfile.LNKTYPE), "unsafe_path"),
    "device": (link(tarfile.CHRTYPE), "unsafe_path"),
    "zip bomb": (zipped(MAIN, ("a", bytes(2_000_000))), "skill_too_large"),
    "gzip bomb": (gzip.compress(bytes(4_000_000)), "skill_too_large"),
    "many files": (zipped(MAIN, *((str(n), "") for n in range(20))), "too_many_files"),
    "no SKILL.md": (zipped(("README.md", "x")), "skill_md_missing"),
    "two skills": (zipped(*under("a/"), *under("b/")), "not_one_skill"),
    "bzip2": (zipped(MAIN, compression=zipfile.ZIP_BZIP2), "invalid_archive"),
    "cut zip": (zipped(MAIN)[:-30], "invalid_archive"),
    "cut tar.gz": (tarred(MAIN)[:-30], "invalid_archive"),
    "cut tar": (tarred(MAIN, ("a", "x" * 900), mode="w")[:2000], "invalid_archive"),
    "damaged header": (damaged_tar(), "invalid_archive"),
    "huge number": (tarred((*MAIN, {"pax_headers": {"a": "1" * 9000}})), "invalid_archive"),
    "text": (CLEAN.encode(), "invalid_archive"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals(case):
    data, code = REFUSED[case]
    assert refusal(from_archive, data, LIMITS).code == code


def test_a_built_archive_is_byte_stable_and_reads_back():
    files = (File("SKILL.md", CLEAN.encode()), File("bin/é", b"\0", executable=True))
    data = build_archive(reversed(files))
    assert from_archive(data, LIMITS).files == files
    assert hashlib.sha256(data).hexdigest()[:16] == "fed94c42b1d864f8"


def test_a_skill_at_the_size_limit_can_be_sent_again_as_served_or_as_a_folder():
    noise = File("é.bin", random.Random(0).randbytes(400_000))
    files = (File("SKILL.md", b"---\nname: a\ndescription: b\n---\n"), noise)
    served = build_archive(files)
    exact = replace(LIMITS, skill_bytes=len(served))
    assert from_archive(served, exact).files == files
    assert from_archive(pack_folder(files), exact).files == files

    compressible = pack_folder([files[0], File("é.bin", bytes(400_001))])
    assert refusal(from_archive, compressible, exact).code == "skill_too_large"


@pytest.mark.parametrize(
    ("name", "encoding"), [("使用手册.md", "gbk"), ("表/ソース.md", "cp932"), ("größe.md", "cp850")]
)
def test_names_in_a_windows_code_page(name, encoding):
    raw = name.encode(encoding)
    stand_in = "x" * len(raw)
    package = from_archive(zipped(MAIN, (stand_in, "a")).replace(stand_in.encode(), raw), LIMITS)
    assert [file.path for file in package.files] == ["SKILL.md", name]
    assert [warning.code for warning in package.warnings] == ["encoding_converted"]
