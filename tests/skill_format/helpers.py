import io
import random
import stat
import string
import tarfile
import warnings
import zipfile

import pytest
import yaml
from skills_ref.parser import parse_frontmatter
from skills_ref.validator import validate_metadata

from app.errors import SkillyardError
from app.skill_format import File, Limits, from_markdown, read_body, scan

LIMITS = Limits(skill_md_bytes=200_000, skill_bytes=1_000_000, files=20, nesting=16)
BODY = "# Café menus\n\nPrint the menu — then “check” it.\n"
CLEAN = f"---\nname: menus\ndescription: Prints café menus.\n---\n\n{BODY}"


def skill(extra="", name="menus", description="Prints menus."):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n\n{BODY}"


def served(package):
    return next(file.content for file in package.files if file.path == "SKILL.md")


def frontmatter(package):
    """As an ordinary YAML parser reads it."""
    return yaml.safe_load(served(package).decode().replace("\r\n", "\n").split("\n---")[0])


def codes(package):
    return [warning.code for warning in package.warnings]


def checked(package):
    """Assert what holds for every package: valid, read alike everywhere, and a fixed point."""
    strict, _ = parse_frontmatter(served(package).decode().replace("\r\n", "\n"))
    assert [e for e in validate_metadata(strict) if not e.startswith("Unexpected fields")] == []
    assert strict["name"] == package.name
    assert strict["description"].strip() == package.description.strip()
    assert read_body(served(package)) == package.body
    again = from_markdown(served(package), LIMITS)
    assert (again.original, again.warnings) == (None, ())
    assert (again.description, again.body) == (package.description, package.body)
    return package


def read(text, **naming):
    data = text.encode() if isinstance(text, str) else text
    return checked(from_markdown(data, LIMITS, **naming))


def refusal(function, *arguments, **options):
    with pytest.raises(SkillyardError) as caught:
        function(*arguments, **options)
    return caught.value


def zipped(*entries, compression=zipfile.ZIP_DEFLATED):
    """Each entry is (path, content) or (path, content, mode)."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, warnings.catch_warnings(action="ignore"):
        for path, content, *mode in entries:
            info = zipfile.ZipInfo(path)
            info.external_attr = (mode[0] if mode else stat.S_IFREG | 0o644) << 16
            archive.writestr(info, content, compression)
    return buffer.getvalue()


def tarred(*entries, mode="w:gz"):
    """Each entry is (path, content), or (path, content, attributes of its TarInfo)."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for path, content, *attributes in entries:
            data = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(path)
            info.size = len(data)
            for key, value in dict(*attributes).items():
                setattr(info, key, value)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def generated(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def findings(text, path="notes.md"):
    return scan([File(path, text.encode())])


def blocked_by(text, path="notes.md"):
    return {finding.rule for finding in findings(text, path) if finding.blocking}
