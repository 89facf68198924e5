"""`run` with the real Codex and Gemini, which `scripts/test-hosts` installs."""

import pytest
from support.night import Night
from support.other_hosts import Codex, Gemini, beside_apis, create, say, shell
from support.repo import BIN, QUICK_CHECK

VARIABLES = {"DUMMY_KEY": "dummy", "GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": "@API@"}
# The API's address is known only once it listens.
RUN = f'sed -i "s|http://127.0.0.1:[0-9]*|@API@|" ~/.codex/config.toml 2>/dev/null; exec "{BIN}/stepwell" run --json'


@pytest.fixture(params=[Codex, Gemini])
def night(request, plain):
    host = request.param(plain)
    plain.ok("init", "--host", host.name, "--check", f"test={QUICK_CHECK}")
    night = Night(plain)
    night.task("a", model="gemini-2.5-flash" if request.param is Gemini else "sonnet", body="Mind the tabs.")
    night.save("rate_limit_seconds = 1")
    if request.param is Codex:
        host.trust()
    return night


def run(night, *script):
    return beside_apis(night.repo, ["sh", "-c", RUN], script, VARIABLES)


def test_a_task_is_closed_by_the_agent_and_lands(night):
    exchange = run(night, create("made.txt"), shell('stepwell done -m "make a file"'), say("Done."))
    assert exchange.process.json["done"] == night.landed() == ["a"], exchange.process.text
    assert exchange.process.json["cost_usd"] > 0
    assert "Mind the tabs." in exchange.heard(0)
    assert night.repo.git("log", "-1", "--format=%s", "stepwell/run") == "feat(a): make a file"


@pytest.mark.parametrize("night", [Codex], indirect=True)  # Gemini spends minutes on ten tries of its own
def test_a_rate_limit_is_waited_out(night):
    exchange = run(night, {"status": 429}, create("made.txt"), shell("stepwell done"), say("Done."))
    assert exchange.process.json["done"] == ["a"]
    assert "rate-limited" in exchange.process.err


@pytest.mark.parametrize("night", [Gemini], indirect=True)
def test_a_command_that_is_not_allowed_parks_the_task(night):
    (parked,) = run(night, shell("touch made.txt"), say("I may not.")).process.json["parked"]
    assert parked["reason"].startswith("permission denied: run_shell_command")


def test_a_failed_login_stops_the_run(night):
    assert run(night, *[{"status": 401}] * 30).process.json["reason"] == "login"
