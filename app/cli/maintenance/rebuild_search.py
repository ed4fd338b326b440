"""Reading the stored skills into the index again, as is needed when their analysis changes."""

from sqlalchemy import delete, select

from app.infra.db.tables import SearchDocument, Skill, Version, VersionKey
from app.infra.registry import Registry
from app.skill_format import SKILL_MD, read_body
from app.skill_format.files import digest_of
from app.skills import search_index
from app.skills.draft import extra_text
from app.skills.search_index.documents import write_document
from app.skills.search_index.features import analyse_words
from app.skills.storage import load_files


def list_versions(registry: Registry) -> list[VersionKey]:
    key = (Version.namespace_id, Version.skill_id, Version.number)
    with registry.db.read() as session:
        return [VersionKey(*row) for row in session.execute(select(*key).order_by(*key))]


def analyse_again(registry: Registry, key: VersionKey) -> None:
    """This is one transaction, so a served version is never missing from search.

    It only adds to and subtracts from the index, so `repair_indexes` has to run first.
    """
    with registry.db.transaction() as session:
        skill = session.get_one(Skill, key[:2], with_for_update={"key_share": True})
        version = session.get_one(Version, key)
        files = load_files(session, key)
        if digest_of(files) != version.digest:  # The version is purged or damaged.
            return
        skill_md = next(file for file in files if file.path == SKILL_MD)
        text = search_index.SkillText(
            name=skill.name,
            title=version.title,
            description=version.full_description or version.description,
            body=read_body(skill_md.content),
            extra=extra_text(files),
        )
        features = analyse_words(text)
        is_served = skill.served_version == key.number
        if is_served:
            search_index.serve(session, [search_index.Served(key.namespace_id, key.skill_id, None)])
        session.execute(delete(SearchDocument).filter_by(**key._asdict()))
        write_document(session, key, features)
        if is_served:
            search_index.serve(session, [search_index.Served(*key)])
