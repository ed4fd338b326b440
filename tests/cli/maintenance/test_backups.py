import io
import os
import stat
import subprocess
import zipfile
from contextlib import closing

import pytest

from app.cli.maintenance import catalog_queries
from app.cli.maintenance.backup import write_backup
from app.cli.maintenance.restore import restore_backup
from app.cli.maintenance.verify import verify
from app.errors import SetupError
from app.infra.db.database import Database
from tests.support.server import ok, skill_url, version_url

ODD = "Tabs\tand \\N and \\. and 日本語\r\non two lines."


@pytest.fixture
def skill(admin):
    files = [
        {"path": "Z.bin", "content": "AAEC/w==", "encoding": "base64", "executable": True},
        {"path": "é/a b.txt", "content": ODD},
    ]
    skill = admin.serve("rotate-logs", "Rotate a service's logs.", ODD, files=files)
    admin.serve("bake-bread", "Bake a loaf of bread.")
    ok(admin.post(f"{version_url(admin.publish('leak'))}/purge", json={}))
    ok(admin.post(f"{skill_url(skill)}/experiences", json={"outcome": "success", "note": ODD}))
    episode = {
        "task": "Rotate logs",
        "success": True,
        "steps": [{"observation": ODD, "action": "ls"}],
    }
    ok(admin.put("/v1/episodes/default/one", json=episode))
    return skill


def contents(db):
    with db.driver() as connection:
        rows = "SELECT t::text FROM {} t ORDER BY 1"
        tables = catalog_queries.backed_up_tables(connection)
        found = {table: connection.execute(rows.format(table)).fetchall() for table in tables}
        return (
            found,
            catalog_queries.vector_indexes(connection),
            sorted(catalog_queries.foreign_keys(connection)),
        )


def faults(db):
    return {check.subject: check.faults for check in verify(db) if check.faults}


def test_a_backup_moves_a_live_registry_whole_to_an_empty_database(
    server, skill, database_url, create_database, command, tmp_path
):
    file = tmp_path / "registry.zip"
    assert "3 skills, 3 versions, 1 experiences" in command(database_url, "backup", file).stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with create_database() as (_, url), closing(Database(url)) as restored:
        assert "holds no registry" in str(command(url, "backup", file).exception)
        with subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as cat:
            assert command(url, "restore", f"/dev/fd/{cat.stdout.fileno()}").exit_code == 0
        assert contents(restored) == contents(server.registry.db)
        checked = command(url, "verify")
        assert (checked.exit_code, checked.stdout.count("ok "), "Not" in checked.stdout) == (
            0,
            8,
            False,
        )


def test_a_backup_takes_the_place_of_nothing_but_a_file(server, database_url, command, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    assert "skillyard.zip" in str(command(database_url, "backup", tmp_path).exception)
    assert "- for standard output" in str(command(database_url, "backup", pipe).exception)
    # As /dev/stdout is, when the output goes to a file.
    (link := tmp_path / "link").symlink_to(tmp_path / "file")
    assert command(database_url, "backup", link).exit_code == 0
    assert link.is_symlink() and zipfile.is_zipfile(link)


def test_a_damaged_backup_is_called_damaged(server, database_url, command, tmp_path):
    file = tmp_path / "registry.zip"
    command(database_url, "backup", file)
    whole = file.read_bytes()
    entry = whole.rfind(b"PK\x01\x02")
    version, flags, method = entry + 6, entry + 8, entry + 10
    changes = [(version, 200), (flags, 1), (method, 99), (method, zipfile.ZIP_BZIP2)]
    changed = [whole[:at] + bytes([value]) + whole[at + 1 :] for at, value in changes]
    for damaged in [*changed, whole[:1000] + whole[2000:]]:
        file.write_bytes(damaged)
        assert "not a whole" in str(command(database_url, "restore", file).exception)


def test_restoring_under_a_running_server_is_all_or_nothing(server, admin, skill):
    db, backup = server.registry.db, io.BytesIO()
    write_backup(db, backup)
    results = admin.search("rotate the logs")
    admin.serve("later", "Rotate logs later.")
    before = contents(db)

    short = io.BytesIO()
    with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(short, "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, b"" if name == "tables/versions.tsv" else whole.read(name))
    for source, replace, cause in [
        (backup, False, "--replace"),
        (io.BytesIO(backup.getvalue()[:-100]), True, "not a whole"),
        (short, True, "versions has 0 of its 3 rows"),
    ]:
        with pytest.raises(SetupError, match=cause):
            restore_backup(db, source, replace=replace)
    assert contents(db) == before

    restore_backup(db, backup, replace=True)
    assert admin.search("rotate the logs") == results
    assert admin.serve("later", "Rotate logs later.")["version"] == 1
    assert faults(db) == {}


def test_verify_neither_makes_a_registry_nor_upgrades_one(
    server, database_url, create_database, command, tmp_path, monkeypatch
):
    monkeypatch.setenv("SKILLYARD_DATA_DIR", str(tmp_path / "mistyped"))
    assert "no registry in" in str(command("", "verify").exception)
    assert not (tmp_path / "mistyped").exists()
    with create_database() as (_, url):
        assert "holds no registry" in str(command(url, "verify").exception)
    for revision, cause in [("0001", "earlier release"), ("9999", "newer Skillyard")]:
        server.sql("UPDATE alembic_version SET version_num = %s", revision)
        assert cause in str(command(database_url, "verify").exception)


@pytest.mark.parametrize("lost", ["original_sha256", "sha256"])
def test_verify_misses_no_lost_file(server, admin, lost):
    ok(admin.upload("---\nname: Bake Bread\ndescription: Bake a loaf.\n---\nKnead."))
    wanted = f"SELECT {lost} FROM versions JOIN version_files USING (skill_id)"
    server.sql(
        f"SET LOCAL session_replication_role = replica; DELETE FROM blobs WHERE sha256 = ({wanted})"
    )
    assert faults(server.registry.db) == {"Files match their hashes": ["default/bake-bread@1"]}


def test_verify_names_what_is_damaged(server, skill):
    for damage, subject, fault in [
        ("UPDATE blobs SET content = 'x' WHERE length(content) = 4", "Files", "rotate-logs@1"),
        ("UPDATE version_files SET executable = false", "Versions", "rotate-logs@1"),
        ("UPDATE skills SET newest_version = 2 WHERE name = 'leak'", "Histories", "default/leak"),
        ("UPDATE search_terms SET skills = skills + 1", "Keyword", "namespace default"),
        ("UPDATE search_entries SET description = 'x'", "Search", "bake-bread@1"),
        ("DELETE FROM recall_keys", "Recall", "default/one"),
        ("DELETE FROM search_vectors", "Vectors", "2 served versions have no vector"),
        (
            "UPDATE pg_index SET indkey = '3' WHERE indexrelid = 'namespaces_name_key'::regclass",
            "Postgres",
            "namespaces_name_key",
        ),
    ]:
        before = faults(server.registry.db)
        server.sql(damage)
        server.registry.db.engine.dispose()
        [(new, found)] = [i for i in faults(server.registry.db).items() if i[0] not in before]
        assert new.startswith(subject)
        assert fault in found[0]
    server.sql("DROP INDEX versions_pending_idx")
    assert "versions_pending_idx is missing" in faults(server.registry.db)[new]
