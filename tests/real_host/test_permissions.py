"""What Claude Code makes of the rules that `init` writes."""

import json

from support.claude import Conversation, bash, say

from stepwell.install.permissions import ALLOWED


def test_the_listed_commands_need_no_prompt_and_nothing_rides_along(repo):
    trusted = {"projects": {str(repo.path): {"hasTrustDialogAccepted": True}}}
    repo.write(f"{repo.env['HOME']}/claude/.claude.json", json.dumps(trusted))
    free = [
        "stepwell status",
        " && ".join(f"stepwell {command} --help" for command in ALLOWED),
        'stepwell handoff --summary "Export works; see app.txt"',
    ]
    asked = [
        "stepwell add Task --check 'touch ran'",
        "stepwell check",
        "stepwell flow start apex",
        "stepwell statusline --install",
        "stepwell status > app.txt",
        "stepwell status; touch ran",
        'stepwell note "$(touch ran)"',
        "GIT_TRACE=$PWD/ran stepwell status",
    ]
    exchange = Conversation(repo, tools="Read").type("Look around", *map(bash, free + asked), say("Seen."))
    assert [each["tool_input"]["command"] for each in exchange.result["permission_denials"]] == asked
    assert list(repo.path.glob(".stepwell/journal/*"))
