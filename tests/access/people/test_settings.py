import pytest

from app.access.people.groups import GroupRule, read_rules
from app.access.people.setup import check_sign_in_settings
from app.errors import SetupError
from app.settings import Settings

WHOLE = {
    "oidc_issuer": "https://id.example.com/",
    "oidc_client_id": "skillyard",
    "oidc_client_secret": "hunter2",
    "public_url": "http://127.0.0.1:8000",
}


def test_group_names_may_hold_the_punctuation_that_providers_use():
    text = "CN=Admin,OU=admin-team,DC=x = admin;\r\n acme:dev team=agent: a, b;/leads=reviewer;"
    assert read_rules(Settings(oidc_groups=text)) == (
        GroupRule("CN=Admin,OU=admin-team,DC=x", "admin", ("default",)),
        GroupRule("acme:dev team", "agent", ("a", "b")),
        GroupRule("/leads", "reviewer", ("default",)),
    )
    assert read_rules(Settings(oidc_groups="cn=admin,dc=x=reader"))[0].group == "cn=admin,dc=x"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"oidc_client_secret": None}, "also needs SKILLYARD_OIDC_CLIENT_SECRET"),
        ({"oidc_issuer": None}, "also needs SKILLYARD_OIDC_ISSUER"),
        ({"oidc_issuer": "http://localhost.example.com"}, "HTTPS.*SKILLYARD_OIDC_ISSUER"),
        ({"public_url": "http://skills.example.com"}, "HTTPS.*SKILLYARD_PUBLIC_URL"),
        ({"oidc_groups": "developers"}, "names no group"),
        ({"oidc_groups": "a=agent; b=owner"}, "'b=owner' has none of the roles"),
        ({"oidc_groups": "a=admin:team"}, "admins reach every namespace"),
        ({"oidc_groups": "a=agent:"}, "cannot be a namespace"),
        ({"oidc_groups": "a=agent:*"}, "cannot be a namespace"),
        ({"oidc_groups": "a=agent:x, b=admin"}, "need `;`"),
        ({"oidc_groups": "a=agent,b=admin"}, "need `;`"),
    ],
)
def test_a_faulty_setting_is_named(change, said):
    check_sign_in_settings(Settings(**WHOLE))
    with pytest.raises(SetupError, match=said) as refusal:
        check_sign_in_settings(Settings(**WHOLE | change))
    assert "hunter2" not in str(refusal.value)
