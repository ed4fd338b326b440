from app.evidence.trials.ranking_boost import refresh_standing
from tests.evidence.trials.conftest import TASK
from tests.support.server import ok


def ranking(user, task=TASK):
    return [result["name"] for result in user.search(task, min_confidence=0)]


def publish_rivals(fleet):
    """Two equally relevant skills, the lower of which is returned, and a less relevant one."""
    fleet.publish("Build the image, then switch traffic over.", "alpha")
    fleet.publish("Copy the files, then reload every worker.", "omega")
    fleet.server.admin.serve("notes", "Write release notes for a web service.", "List changes.")
    *rivals, last = ranking(fleet.agents[0])
    assert last == "notes"
    return rivals[1]


def test_a_proven_skill_wins_among_equals_but_not_against_a_more_relevant_one(server, fleet):
    lower = publish_rivals(fleet)
    for n in range(45):
        agent = fleet.agents[n % 3]
        shown = [hit["name"] for hit in agent.search(TASK, episode=f"run-{n}", min_confidence=0)]
        report = {"task": TASK, "success": lower in shown}
        ok(agent.put(f"/v1/episodes/default/run-{n}", json=report))
    fleet.judge()

    best = agent.search(TASK, explain=True)[0]
    assert (best["name"], best["evidence"]) == (lower, "helps")
    assert best["explanation"]["parts"]["trials"] > 0
    assert ranking(agent, "write release notes for the web service")[0] == "notes"


def test_reports_move_a_skill_only_when_several_principals_agree(server, fleet):
    lower = publish_rivals(fleet)

    def praise(agents):
        for agent in agents:
            report = {"outcome": "success", "effect": "helped"}
            ok(agent.post(f"/v1/skills/default/{lower}/experiences", json=report))
        [(skill_id,)] = server.sql("SELECT id FROM skills WHERE name = %s", lower)
        refresh_standing(server.registry, namespace_id=1, skill_id=skill_id, number=1)
        return ranking(fleet.agents[0]).index(lower)

    assert praise(fleet.agents[:1] * 20) == 1
    assert praise([server.user("agent", f"fan-{n}") for n in range(8)]) == 0


def test_min_utility_gives_a_full_page_of_what_passes(server, admin):
    for n in range(40):
        admin.serve(f"deploy-{n}", f"Deploy the web service to region {n}.", f"Step {n}.")
    admin.serve("bake", "Bake a loaf of bread.", "Knead it.")
    server.sql(
        "INSERT INTO description_vectors SELECT namespace_id, id, 1, 1, '' FROM skills;"
        "INSERT INTO utilities"
        " (namespace_id, skill_id, number, utility, verdict, task_count, model_id, corpus_digest)"
        " SELECT namespace_id, id, 1,"
        " CASE WHEN name IN ('bake', 'deploy-33') THEN 0.75 ELSE 0.1 END,"
        " 'useful', 50, 1, '' FROM skills"
    )
    results = admin.search(TASK, min_utility=0.5, min_confidence=0)
    assert [(r["name"], r["utility"]) for r in results] == [("deploy-33", 0.75), ("bake", 0.75)]
