"""What `scripts/release` runs, through pytest for the sake of its fixtures."""

import json
import zipfile

from app.cli.maintenance.backup import write_backup
from tests.compatibility import intended_breaks
from tests.compatibility.filling import fill, reply_to
from tests.compatibility.interfaces import program_places
from tests.compatibility.releases import (
    CHANGED_REPLIES,
    HTTP_BASELINE,
    PROGRAM_BASELINE,
    RELEASED,
    ROOT,
    SHOWN_NAMES,
    migration_hashes,
)
from tests.compatibility.shown_names import shown_names


def record_interfaces(admin):
    HTTP_BASELINE.write_text(json.dumps(admin.read("/openapi.json"), indent=2) + "\n")
    places = (f"{json.dumps(name)}: {json.dumps(node)}" for name, node in program_places().items())
    PROGRAM_BASELINE.write_text("{\n" + ",\n".join(places) + "\n}\n")
    SHOWN_NAMES.write_text(json.dumps(shown_names(ROOT, program_places()), indent=0) + "\n")


def record_intended_breaks():
    # The interfaces' baselines move forward, but an old database's recorded replies never do.
    changed = json.loads(CHANGED_REPLIES.read_text()) + intended_breaks.intended("stored_replies")
    CHANGED_REPLIES.write_text(json.dumps(changed, indent=0) + "\n")
    intended_breaks.clear()


def record_database(start_server):
    server = start_server(with_worker=True)
    [(schema,)] = server.sql("SELECT version_num FROM alembic_version")
    if (path := RELEASED / f"{schema}.zip").exists():
        return
    urls = fill(server, "first")
    replies = {url: reply_to(server.admin, url) for url in urls}
    assert {url: status for url, status in replies.items() if isinstance(status, int)} == {}
    release = {
        "token": server.admin.token,
        "replies": replies,
        "migrations": migration_hashes(),
    }
    with path.open("wb") as file:
        write_backup(server.registry.db, file)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("release.json", json.dumps(release, indent=1))
