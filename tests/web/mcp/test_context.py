def test_a_model_saves_progress_and_gets_it_back(agent, connect):
    model = connect(agent)
    assert "`task`" in model.error("get_context", episode="a")
    assert "get_context" in model.error("save_progress", episode="a", scratchpad="Early.")
    assert "Tidy the attic" in model.call("get_context", episode="a", task="Tidy the attic")
    progress = {"steps": [{"action": "climb ladder"}], "scratchpad": "Boxes are left."}
    for _ in range(2):
        assert model.call("save_progress", episode="a", **progress)["steps_saved"] == 1
    for before in (0, 5):
        error = model.error(
            "save_progress", episode="a", steps=[{"action": "x"}], steps_before=before
        )
        assert "steps_before=1" in error
        assert "`start`" not in error
    prompt = model.call("get_context", episode="a", task="Something else", max_tokens=300)
    for text in ("Tidy the attic", "Step 1: climb ladder", "Boxes are left."):
        assert text in prompt
    model.call("finish_episode", episode="a", task="Tidy the attic", success=True, steps=[])
    assert agent.read("/v1/episodes/default/a")["step_count"] == 1
