"""Who may call each operation and each MCP tool, with a request that works for them.

Writes are tried in this order, so those that destroy come after those that need the thing.
"""

from tests.access.scene import (
    ADMINS,
    AGENTS,
    EVALS,
    NAMESPACE,
    OWNER,
    OWNER_AND_REVIEWERS,
    PENDING,
    PERSON,
    READERS,
    REVIEWERS,
    SCREEN,
    SERVED,
    TASK,
)


class Rule:
    """`path` overrides the path's parameters; its `id` may name a kind of thing in the scene."""

    def __init__(self, allowed, body=None, *, query=None, conflict=None, **path):
        self.allowed, self.body, self.query, self.path = allowed, body, query or {}, path
        # The 409 that an allowed caller gets, where success would take a whole trial to set up.
        self.conflict = conflict


HERE = {"namespace": NAMESPACE}
IN_PATH = HERE | {"name": "rotate-logs", "number": SERVED, "path": "notes.txt", "id": "live"}
SEARCH = {"q": TASK, "min_confidence": 0, "max_tokens": 4000, "explain": True}
NEW_SKILL = HERE | {"description": f"{TASK}.", "body": "Write a logrotate rule."}
IMPORT = HERE | {"skills": [{"media_type": "text/markdown", "content": "U2F5IGhlbGxvLg=="}]}
RECALL = HERE | {"observation": SCREEN, "goal": "Order soup"}
REVISION = {"base_version": SERVED, "reasons": ["It is vague."], "description": "Turn logs over."}
BENCHMARK = '{"run_summary": {"with_skill": {}, "without_skill": {}}}'
REJECTION = HERE | {"name": "rotate-logs", "version": PENDING, "decision": "reject"}

# These need no token.
OPEN = {"check_alive", "check_ready", "start_login", "collect_login"}

OPERATIONS = {
    "whoami": Rule(READERS),
    "log_out": Rule(READERS, conflict="not_a_login"),
    "list_namespaces": Rule(READERS),
    "get_namespace": Rule(READERS, name=NAMESPACE),
    "search_skills": Rule(READERS, query=SEARCH),
    "search_skills_by_post": Rule(READERS, HERE | SEARCH),
    "recall_actions": Rule(READERS, RECALL),
    "list_skills": Rule(READERS),
    "get_skill": Rule(READERS, query={"q": TASK}),
    "list_versions": Rule(READERS),
    "get_version": Rule(READERS),
    "get_call_graph": Rule(READERS),
    "get_diff": Rule(READERS),
    "get_file": Rule(READERS),
    "get_original": Rule(READERS),
    "get_archive": Rule(READERS),
    "get_tests": Rule(READERS),
    "get_evals": Rule(READERS, name="evaluated", number=1),
    "list_experiences": Rule(READERS),
    "get_memory": Rule(READERS, query={"q": TASK}),
    "get_links": Rule(READERS),
    "get_evidence": Rule(READERS),
    "get_version_evidence": Rule(READERS),
    "get_impact": Rule(READERS, query=HERE),
    "get_transfer": Rule(READERS),
    "list_mirrored": Rule(READERS, query=HERE),
    "preview_import": Rule(READERS, IMPORT),
    "list_usage": Rule(READERS),
    "get_utility": Rule(READERS),
    "get_utility_report": Rule(READERS),
    "list_maintainers": Rule(READERS),
    # Below a reviewer, each sees their own.
    "list_episodes": Rule(READERS),
    "list_inductions": Rule(READERS),
    #
    "list_briefs": Rule(AGENTS),
    "get_brief": Rule(AGENTS),
    "preview_utility": Rule(AGENTS, HERE | {"skills": [{"name": "a", "description": TASK}]}),
    "publish_skill": Rule(AGENTS, NEW_SKILL | {"name": "new"}),
    "import_skills": Rule(AGENTS, IMPORT),
    "report_deletions": Rule(AGENTS, HERE | {"repository": "a.test/b", "names": ["rotate-logs"]}),
    "start_test_run": Rule(AGENTS, NEW_SKILL),
    "start_eval": Rule(AGENTS, NEW_SKILL | {"files": [EVALS]}, query={"mode": "chat"}),
    "start_version_eval": Rule(AGENTS, {"mode": "command"}, name="evaluated", number=1),
    "upload_eval_results": Rule(AGENTS, {"files": {"benchmark.json": BENCHMARK}}),
    "add_experience": Rule(AGENTS, {"outcome": "success", "note": "Fine.", "task": TASK}),
    "export_traces": Rule(AGENTS, {}, query=HERE),
    "add_tasks": Rule(AGENTS, HERE | {"tasks": ["Do it."]}),
    "estimate_induction": Rule(AGENTS, HERE),
    "start_induction": Rule(AGENTS, HERE),
    "claim_brief": Rule(AGENTS),
    "release_brief": Rule(AGENTS),
    "revise_skill": Rule(AGENTS, REVISION),
    #
    "put_episode": Rule(OWNER, {"task": "Do it."}),
    "append_steps": Rule(OWNER, {"steps": [{"action": "look"}]}),
    "append_history": Rule(OWNER, {"messages": [{"role": "user", "content": "Go on."}]}),
    "put_scratchpad": Rule(OWNER, {"text": "Next: pay."}),
    "get_context": Rule(OWNER, {"observation": SCREEN}),
    "hand_over_episode": Rule(OWNER, {"to": "agent"}, id="done-4"),
    "get_test_run": Rule(OWNER, id="test_run"),
    "get_eval_steps": Rule(OWNER, id="eval_run"),
    "put_eval_step": Rule(OWNER, {"kind": "task", "output": "Done."}, id="eval_run", position=1),
    #
    "get_episode": Rule(OWNER_AND_REVIEWERS, id="done-0"),
    "get_working_memory": Rule(OWNER_AND_REVIEWERS),
    "delete_episode": Rule(OWNER_AND_REVIEWERS, id="done-5"),
    "get_induction": Rule(OWNER_AND_REVIEWERS, id="induction"),
    "get_eval_run": Rule(OWNER_AND_REVIEWERS, id="eval_run"),
    "refine_skill": Rule(OWNER_AND_REVIEWERS, {"method": "fold"}),
    "add_maintainer": Rule(OWNER_AND_REVIEWERS, principal="agent"),
    "remove_maintainer": Rule(OWNER_AND_REVIEWERS, principal="owner"),
    "dismiss_similar": Rule(OWNER_AND_REVIEWERS, name="tidy-up", other="renew"),
    #
    "list_queue": Rule(REVIEWERS),
    "list_pending_notes": Rule(REVIEWERS),
    "list_alerts": Rule(REVIEWERS),
    "list_proposals": Rule(REVIEWERS),
    "list_sources": Rule(REVIEWERS),
    "list_tasks": Rule(REVIEWERS),
    "list_feeds": Rule(REVIEWERS),
    "list_audit_events": Rule(REVIEWERS),
    "list_added_cases": Rule(REVIEWERS),
    "add_case": Rule(REVIEWERS, {"episode": "live", "checks": ["It orders jam."]}),
    "remove_case": Rule(REVIEWERS, id="case"),
    "get_curation": Rule(REVIEWERS, id="curation"),
    "start_curation": Rule(REVIEWERS, HERE),
    "review_proposal": Rule(REVIEWERS, {"decision": "dismiss"}, id="proposal"),
    "review_experience": Rule(REVIEWERS, {"decision": "hide"}, id="experience"),
    "hide_lesson": Rule(REVIEWERS, id="lesson"),
    "review_many": Rule(REVIEWERS, {"decisions": [REJECTION]}),
    "review_version": Rule(REVIEWERS, {"decision": "quarantine"}, number=PENDING),
    "pin_version": Rule(REVIEWERS, {"version": SERVED}),
    "unpin_version": Rule(REVIEWERS),
    "restart_trial": Rule(REVIEWERS),
    "dismiss_alert": Rule(REVIEWERS, conflict="no_alert"),
    "promote_version": Rule(REVIEWERS, name="on-trial"),
    "rerun_version_tests": Rule(REVIEWERS, name="tested", number=1),
    "promote_skill": Rule(REVIEWERS, {"to": "default"}, conflict="not_proven"),
    "merge_skill": Rule(REVIEWERS, {"into": "renew"}, name="renew-again"),
    "retire_skill": Rule(REVIEWERS, name="spare"),
    "reinstate_skill": Rule(REVIEWERS, name="retired"),
    "delete_task": Rule(REVIEWERS, id="task"),
    "delete_tasks": Rule(REVIEWERS, HERE | {"ids": []}),
    "create_feed": Rule(REVIEWERS, HERE),
    "revoke_feed": Rule(REVIEWERS, id="feed"),
    #
    "get_status": Rule(ADMINS),
    "list_tokens": Rule(ADMINS),
    "list_webhooks": Rule(ADMINS),
    "list_failed_jobs": Rule(ADMINS),
    "retry_job": Rule(ADMINS, id="job"),
    "purge_version": Rule(ADMINS, {}, number=PENDING),
    "erase_experience": Rule(ADMINS, id="experience"),
    "create_namespace": Rule(ADMINS, {"name": "another"}),
    "change_namespace": Rule(ADMINS, {"review": "auto"}, name=NAMESPACE),
    "create_token": Rule(ADMINS, {"name": "new", "role": "reader", "namespaces": [NAMESPACE]}),
    "revoke_token": Rule(ADMINS, id="token"),
    "list_people": Rule(ADMINS),
    "disable_person": Rule(ADMINS, {}, name=PERSON),
    "enable_person": Rule(ADMINS, name=PERSON),
    "create_webhook": Rule(ADMINS, HERE | {"url": "{server}/hook"}),
    "test_webhook": Rule(ADMINS, id="webhook"),
    "retry_webhook": Rule(ADMINS, id="webhook"),
    "delete_webhook": Rule(ADMINS, id="webhook"),
}

_SKILL = HERE | {"name": "rotate-logs"}
_LIVE = HERE | {"episode": "live"}

TOOLS = {
    "search_skills": Rule(READERS, HERE | {"task": TASK, "min_confidence": 0}),
    "get_skill": Rule(READERS, _SKILL),
    "get_skill_file": Rule(READERS, _SKILL | {"path": "notes.txt"}),
    "recall_actions": Rule(READERS, RECALL),
    "report_experience": Rule(AGENTS, _SKILL | {"outcome": "success"}),
    "publish_skill": Rule(AGENTS, NEW_SKILL | {"name": "newer"}),
    "claim_brief": Rule(AGENTS, _SKILL),
    "revise_skill": Rule(AGENTS, _SKILL | REVISION | {"description": "Swap old logs out."}),
    "get_context": Rule(OWNER, _LIVE | {"task": "Do it."}),
    "save_progress": Rule(OWNER, _LIVE | {"scratchpad": "Next: pay."}),
    "finish_episode": Rule(OWNER, _LIVE | {"task": "Do it.", "success": True}),
}

# They are sent by POST, and store nothing.
ONLY_READ = {"search_skills_by_post", "recall_actions", "preview_utility"}
