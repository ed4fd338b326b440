PAGE = "heading 'Café'\nbutton 'Pay'\nbutton 'Empty the basket'"
PAY = {"name": "click", "arguments": {"label": "Pay"}}


def test_recall_from_the_library_and_the_command(client, run, tmp_path):
    client.update_namespace("default", share_verbatim=True)
    paying = {"observation": PAGE, "action": PAY, "result": "Paid.\nScore 1.00 \u202e"}
    client.record_episode("a", task="Buy tea", steps=[paying], success=True)
    emptying = {"observation": PAGE, "action": "empty the basket"}
    client.record_episode("b", task="Buy tea", steps=[emptying], success=False)

    (result,) = client.recall(PAGE, "Buy coffee").results
    assert (result.action.model_dump(), result.succeeded) == (PAY, 1)
    assert client.recall(PAGE, "Buy coffee", previous_action=result.action).warnings[0].failed == 1

    out = run("recall", "-", "--goal", "Buy coffee", stdin=PAGE.encode()).out
    assert out.startswith('click {"label": "Pay"}\n')
    assert "  Then: Paid. Score 1.00 \\u202e\nOnly in failed runs: empty the basket" in out
    (tmp_path / "page").write_text(PAGE, encoding="utf-16", newline="\r\n")
    assert run("recall", tmp_path / "page", "--goal", "Buy coffee").out == out
    assert "No recorded step" in run("recall", "-", "--goal", "Sleep", stdin=b"A bed.").err
    assert "absent" in run("recall", "absent", "--goal", "Sleep", exits=2).err
