"""`stepwell-hook HOST EVENT`: the entry point and error boundary of every hook.

It runs on every prompt and tool call, so it and all that it imports at the top stay free of heavy modules.
"""

from __future__ import annotations

import os
import sys

from stepwell.system import own_modules

own_modules.find_directly()

from stepwell.hosts.events import Answer, Event
from stepwell.hosts.identity import find_actor, note_caller
from stepwell.hosts.table import HOSTS
from stepwell.model.wiring import MARKER, PROBE
from stepwell.store.layout import find_repository
from stepwell.store.state import hook_state
from stepwell.system import fastjson
from stepwell.system.encoding import use_utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal as _signal
    from typing import Any, NoReturn

    from stepwell.hosts.events import Adapter
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout
else:
    import _signal  # `signal` is this module plus enums, and `enum` is slow to import

MAX_PAYLOAD_BYTES = 64 * 1024 * 1024
DEADLINE_SECONDS = 25  # under the limit that hosts are given, so that Stepwell can say that it ran out of time
_EVENTS = {
    "session-start": "session_start",
    "subagent-start": "session_start",
    "prompt": "prompt",
    "expansion": "expansion",
    "before-tool": "before_tool",
    "after-tool": "after_tool",
    "stop": "stop",
    "before-compact": "before_compact",
    "config-change": "config_change",
    "session-end": "session_end",
}


def main() -> NoReturn:
    use_utf8()
    host, kind, *arguments = (*sys.argv[1:], "", "")
    code = 0
    try:
        if os.name == "nt" or sys.platform.startswith("win"):  # importing the rule would cost every hook
            _say_once_that_windows_is_unguarded(host, kind)
        elif (host, kind) == ("git", "commit-msg"):
            check = _load("hooks.commit_msg").run
            code = _load("hooks.probe").probe_git() if arguments[0] == PROBE else check(arguments[0])
        elif (host, kind) == ("claude", "statusline"):
            _load("hooks.statusline").main()
        elif host in HOSTS and HOSTS[host].hooks and kind in _EVENTS:
            sys.stdout.write(respond(host, kind, sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)))
        else:
            sys.stderr.write(f"Stepwell has no hook `{host} {kind}`. `stepwell upgrade` renews the hooks.\n")
        sys.stdout.flush()
    except BaseException as error:
        sys.stderr.write(_failure(kind, error) + "\n")
    # Nothing is left to tidy, and the interpreter's own shutdown is a tenth of the budget.
    os._exit(code)


def _say_once_that_windows_is_unguarded(host: str, kind: str) -> None:
    """A teammate on Windows gets the project's hooks with its settings, and their work must go on."""
    if kind == "session-start" and host in HOSTS:
        notice = f"{_load('system.windows').NEEDS_WSL} Nothing is enforced here."
        sys.stdout.write(fastjson.dumps({HOSTS[host].notice_key: notice}))


def respond(host: str, kind: str, payload: bytes) -> str:
    """What the hook prints. Whatever goes wrong, the host carries on and the person is told."""
    adapter: Adapter = _load(f"hosts.{host}")
    event: Event | None = Event(kind=kind, host=host)
    try:
        values = _parse(payload)
        if PROBE in values:
            return str(_load("hooks.probe").probe_host(host, kind, values["cwd"], _load(f"hooks.{_EVENTS[kind]}")))
        if guest := _guest_of_claude(values) if host == "claude" else None:
            adapter = _load(f"hosts.{guest}")
        event = adapter.read_event(kind, values)
        answer = _handle(event, borrowed=bool(guest)) if event else None
    except Exception as error:
        answer = Answer(notice=_failure(kind, error))
    output = adapter.write_answer(event, answer) if event and answer else None
    return fastjson.dumps(output) + "\n" if output else ""


def _parse(payload: bytes) -> dict[str, Any]:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"the payload is larger than the limit of {MAX_PAYLOAD_BYTES // 2**20} MiB")
    try:
        values = fastjson.loads(payload.decode(errors="replace").removeprefix("\ufeff"))
    except ValueError:
        values = None
    if not isinstance(values, dict):
        raise ValueError("the host's payload is not a JSON object")
    return values


def _guest_of_claude(payload: dict[str, Any]) -> str | None:
    """Some hosts also run the hooks in Claude Code's settings. One that its payload alone gives away comes first."""
    guests = [host for host in HOSTS.values() if host.guest_key and host.guest_key in payload]
    certain = [host.name for host in guests if not host.guest_variable]
    likely = [host.name for host in guests if os.environ.get(host.guest_variable)]
    return next(iter(certain + likely), None)


def _has_own_hooks(host: str, layout: Layout) -> bool:
    try:
        with open(layout.at(HOSTS[host].settings), "rb") as file:
            return MARKER.encode() in file.read()
    except OSError:
        return False


def _handle(event: Event, borrowed: bool) -> Answer | None:
    event = event if event.cwd else event.replace(cwd=os.getcwd())
    layout = find_repository(event.cwd)
    if layout is None or not layout.is_initialised or (borrowed and _has_own_hooks(event.host, layout)):
        return None
    actor = find_actor(layout.root, session=event.session)
    hook_state.renew(layout, actor.owner)
    _start_deadline()
    try:
        note_caller(event, layout)
        handle = _load(f"hooks.{_EVENTS[event.kind]}").handle
        waits = HOSTS[event.host].waits_for_session_start
        may_overlap = not waits and event.kind in ("session-start", "prompt", "session-end")
        answer: Answer | None = (
            _one_at_a_time(handle, event, layout, actor) if may_overlap else handle(event, layout, actor)
        )
    finally:
        _signal.alarm(0)
    if _can_be_told(event) and (lost := hook_state.take_lost(layout)):
        answer = _with_news(event, answer or Answer(), lost.reason)
    if answer and (refusal := answer.deny or answer.send_back):
        guard = hook_state.read_guard(layout)
        _load("store.state.events").record(
            layout, actor, "refusal", refusal, task=guard and guard.task, hook=event.kind
        )
    return answer


def _can_be_told(event: Event) -> bool:
    """Session start has its news in the brief."""
    if event.in_subagent:
        return False
    return event.kind in ("prompt", "after-tool") or (event.kind == "stop" and HOSTS[event.host].shows_notice_at_stop)


def _with_news(event: Event, answer: Answer, news: str) -> Answer:
    """For the person and, unless the turn is over, for the agent."""
    if answer.reply:
        return answer.replace(reply=f"{news}\n{answer.reply}")
    context = answer.context if event.kind == "stop" else f"[stepwell] {news}\n{answer.context}".rstrip()
    return answer.replace(context=context, notice=f"{news}\n{answer.notice}".rstrip())


def _one_at_a_time(handle: Any, event: Event, layout: Layout, actor: Actor) -> Any:
    """Session start must not undo what the first prompt did, whichever of them gets here first."""
    with _load("system.lock").Lock(_load("store.state.paths").session_lock(layout)):
        turn = hook_state.read_turn(layout, actor.session) if actor.session and event.kind == "session-start" else None
        answer = handle(event, layout, actor)
        if turn and actor.session:
            hook_state.write_turn(layout, actor.session, turn)
        return answer


def _start_deadline() -> None:
    def give_up(*_frame: object) -> None:
        raise TimeoutError(f"it took more than {DEADLINE_SECONDS} seconds")

    _signal.signal(_signal.SIGALRM, give_up)
    _signal.alarm(DEADLINE_SECONDS)


def _failure(kind: str, error: BaseException) -> str:
    cause = " ".join(str(error).split()) or type(error).__name__
    return f"Stepwell's {kind} hook could not do its job, so it enforced nothing: {cause}"


def _load(name: str) -> Any:
    __import__(f"stepwell.{name}")
    return sys.modules[f"stepwell.{name}"]
