"""Reading stored versions into the search index again, as is needed when the analysis changes."""

import time

from pgvector import SparseVector
from sqlalchemy import delete, select, tuple_, update
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import Routing, SearchDocument, Skill, Version, VersionFile, VersionKey
from app.infra.job_types import AnalyseOutdated
from app.infra.registry import Registry
from app.skill_format import SKILL_MD, read_body
from app.skill_format.evals import is_eval_file, read_suite
from app.skill_format.files import digest_of
from app.skills import search_index
from app.skills.draft import extra_text
from app.skills.eval_prompts import Unrouted, prompts_to_index, route_later
from app.skills.key_list import KEY
from app.skills.search_index.documents import write_document
from app.skills.search_index.features import analyse_words
from app.skills.search_index.words import TERM_SPACE
from app.skills.storage import load_files

# A job works for this long and then queues the rest, so other jobs and a shutdown get their turn.
WORK_SECONDS = 5.0
_VERSIONS_PER_JOB = 2000


def list_versions(registry: Registry) -> list[VersionKey]:
    with registry.db.read() as session:
        return [VersionKey(*row) for row in session.execute(select(*KEY).order_by(*KEY))]


def analyse_again(registry: Registry, key: VersionKey) -> None:
    """Rewrite a version's words, and keep its vector.

    This changes the term counts by increments, so any damage to them has to be repaired first.
    """
    with registry.db.transaction() as session:
        skill = _lock_skill(session, key)
        if text := _read_text(session, key):
            _replace(session, skill, key, analyse_words(text), with_vector=False)


def analyse_outdated(registry: Registry) -> None:
    """The job that an upgrade queues. Search uses each old document until it is replaced."""
    columns = (SearchDocument.namespace_id, SearchDocument.skill_id, SearchDocument.number)
    outdated = select(*columns).filter_by(exclusion=None).limit(_VERSIONS_PER_JOB)
    with registry.db.read() as session:
        keys = [VersionKey(*row) for row in session.execute(outdated)]
    deadline = time.monotonic() + WORK_SECONDS
    for key in keys:
        _bring_up_to_date(registry, key)
        if time.monotonic() > deadline:
            break
    if keys:
        with registry.db.transaction() as session:
            jobs.enqueue(session, AnalyseOutdated())


def read_stored_evals(registry: Registry) -> None:
    """The job that an upgrade queues, for versions that were published before evals were read."""
    columns = (VersionFile.namespace_id, VersionFile.skill_id, VersionFile.number)
    unread = select(*columns, VersionFile.path).where(
        VersionFile.path.regexp_match("eval|trigger|-workspace/", "i"),
        tuple_(*columns).not_in(select(Routing.namespace_id, Routing.skill_id, Routing.number)),
    )
    with registry.db.read() as session:
        keys = {VersionKey(*row[:3]) for row in session.execute(unread) if is_eval_file(row.path)}
    for key in sorted(keys):
        with registry.db.transaction() as session:
            skill = _lock_skill(session, key)
            if not session.get(Routing, key) and (text := _read_text(session, key)):
                _replace(session, skill, key, features := analyse_words(text), with_vector=False)
                cases = read_suite(load_files(session, key), skill.name).cases
                route_later(session, [Unrouted(key, skill.name, cases, features)])


def _bring_up_to_date(registry: Registry, key: VersionKey) -> None:
    mark = update(SearchDocument).filter_by(**key._asdict()).values(exclusion="")
    with registry.db.transaction() as session:
        text = _read_text(session, key)
        # Most documents come out the same, and those need no new postings and no new vector.
        if text is None or _is_stored(session, key, analyse_words(text)):
            session.execute(mark)
            return
    (features,) = search_index.analyse(registry, [text])
    with registry.db.transaction() as session:
        skill = _lock_skill(session, key)
        if session.get_one(Version, key).status != "purged":
            _replace(session, skill, key, features, with_vector=True)


def _is_stored(session: Session, key: VersionKey, features: search_index.Features) -> bool:
    terms = SparseVector(
        dict(zip(features.terms.tolist(), features.weights.tolist(), strict=True)), TERM_SPACE
    )
    same = select(SearchDocument.number).filter_by(
        **key._asdict(), passage=features.passage, terms=terms
    )
    return not features.exclusion and bool(session.scalar(same))


def _lock_skill(session: Session, key: VersionKey) -> Skill:
    return session.get_one(Skill, key[:2], with_for_update={"key_share": True})


def _read_text(session: Session, key: VersionKey) -> search_index.SkillText | None:
    """None if the version is purged or damaged."""
    version, files = session.get_one(Version, key), load_files(session, key)
    if digest_of(files) != version.digest:
        return None
    name = session.get_one(Skill, key[:2]).name
    cases = read_suite(files, version.name or name).cases
    return search_index.SkillText(
        name=name,
        title=version.title,
        description=version.full_description or version.description,
        body=read_body(next(file for file in files if file.path == SKILL_MD).content),
        extra=extra_text(files),
        prompts=prompts_to_index(cases),
    )


def _replace(
    session: Session,
    skill: Skill,
    key: VersionKey,
    features: search_index.Features,
    *,
    with_vector: bool,
) -> None:
    """Replaces the document in one transaction, so a served version never drops out of search."""
    is_served = skill.served_version == key.number
    if is_served:
        search_index.serve(session, [search_index.Served(key.namespace_id, key.skill_id, None)])
    if with_vector:
        search_index.forget(session, key)
        search_index.store(session, {key: features})
    else:
        session.execute(delete(SearchDocument).filter_by(**key._asdict()))
        write_document(session, key, features)
    if is_served:
        search_index.serve(session, [search_index.Served(*key)])
