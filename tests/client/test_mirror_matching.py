import pytest

from skillyard._mirroring.addresses import is_url, repository_name
from skillyard._mirroring.likeness import alike, phrases_of


@pytest.mark.parametrize(
    "address",
    [
        "https://git.example.test/acme/skills",
        "https://x-access-token:p@ss/w:rd@git.example.test/Acme/Skills.git/",
        "https://token@git.example.test/acme/skills.git?private_token=abc",
        "ssh://git@git.example.test:2222/acme/skills.git",
        "git@git.example.test:acme/skills.git",
        "git.example.test:/acme/skills",
    ],
)
def test_every_address_of_a_repository_gives_one_name(address):
    assert is_url(address)
    assert repository_name(address) == "git.example.test/acme/skills"


@pytest.mark.parametrize("path", ["skills", "C:\\skills", "./a:b", "/srv/a@b"])
def test_a_folder_is_no_url(path):
    assert not is_url(path)


def test_a_shared_template_does_not_make_two_skills_one():
    template = (
        "Always read the team's handbook first, and ask in the channel if you are stuck. " * 3
    )

    def skill(name, own):
        return phrases_of(f"---\nname: {name}\n---\n{template}\n{own}".encode())

    gone = {
        "mow": skill("mow", "Mow the lawn."),
        "trim": skill("trim", "Trim the top of the hedge."),
    }
    new = {
        "dig": skill("dig", "Dig a pond."),
        "cut": skill("cut", "Trim the top of the hedge well."),
    }
    assert list(alike(gone, new, [])) == [("trim", "cut")]
    assert not alike({"mow": gone["mow"]}, {"dig": new["dig"]}, [skill("rake", "Rake it.")])
