import stat
from dataclasses import replace

from app.access.operator import admin_token_path, ensure_first_admin, mint_admin_token
from app.cli.demo import EXAMPLE_SEARCH, load_examples
from tests.support.server import ok, problem


def test_the_first_admin_token_is_made_once_and_kept_private(server):
    server.sql("DELETE FROM tokens")
    settings = server.registry.settings.model_copy(update={"admin_token": None})
    registry = replace(server.registry, settings=settings)
    ensure_first_admin(registry)
    path = admin_token_path(settings)
    secret = path.read_text().strip()
    ensure_first_admin(registry)

    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert [token["role"] for token in server.connect(secret).items("/v1/tokens")] == ["admin"]


def test_a_revoked_admin_token_stays_revoked_and_the_operator_can_mint_another(server, admin):
    ok(admin.delete(f"/v1/tokens/{admin.read('/v1/whoami')['id']}"))
    ensure_first_admin(server.registry)
    problem(admin.get("/v1/whoami"), 401, "token_revoked")
    rescued = server.connect(mint_admin_token(server.registry, "admin"))
    assert rescued.read("/v1/whoami")["role"] == "admin"


def test_the_examples_load_cleanly_and_loading_again_undoes_nothing(server, admin):
    load_examples(server.registry)
    skills = admin.items("/v1/skills")
    assert len(skills) >= 12
    for skill in skills:
        detail = admin.read(f"/v1/skills/default/{skill['name']}")
        assert (detail["warnings"], detail["findings"]) == ([], [])
    best = admin.search(EXAMPLE_SEARCH)[0]
    assert "rebase" in best["name"]

    admin.serve(best["name"], body="Edited.")
    load_examples(server.registry)
    assert admin.read(f"/v1/skills/default/{best['name']}")["body"] == "Edited."
