from support.claude import Conversation, bash, say, use


def test_the_brief_is_back_after_compaction_and_the_next_session_hears_what_was_done(repo):
    repo.add("Write the parser")
    repo.ok("handoff", "--notes", "Mind the tabs", "--commit")
    # One process throughout, since resuming would bring a brief of its own.
    work = Conversation(repo).type(
        "Begin",
        bash("stepwell start"),
        use("Write", file_path=str(repo.path / "parser.txt"), content="half"),
        bash("echo 'Dates are UTC' >> .stepwell/local/STATE.md"),
        {**bash("true"), "input_tokens": 990_000},
        say("A summary that forgets everything."),
        say("Going on."),
    )
    assert "[stepwell] Next: start" in work.heard(0)
    assert "[stepwell] Next: resume" not in work.heard(-2)
    heard = work.heard(-1)
    assert "A summary that forgets everything." in heard
    assert "[stepwell] Next: resume" in heard
    assert "Mind the tabs\nDates are UTC" in heard
    (snapshot,) = (each for each in repo.ok("snapshot", "list")["snapshots"] if each["kind"] == "precompact")
    assert snapshot["dirty"] == ["parser.txt"]
    assert f"latest-precompact: {snapshot['path']}" in heard

    morning = Conversation(repo).type("Hello", say("Hello.")).heard(0)
    assert "ended with no handoff" in morning
    assert "edited parser.txt" in morning
