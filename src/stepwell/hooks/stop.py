"""Stop: an agent that was told to execute, and has not finished, is sent back a few times."""

from __future__ import annotations

from stepwell.hosts.events import Answer
from stepwell.store.state import hook_state, snapshots
from stepwell.store.state.changed_documents import Touched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stepwell.hosts.events import Event
    from stepwell.model.actor import Actor
    from stepwell.store.layout import Layout

MAX_SEND_BACKS = 3


def handle(event: Event, layout: Layout, actor: Actor) -> Answer | None:
    snapshots.checkpoint(layout)
    if not actor.session or event.background_work:
        return None  # the turn goes on when the background work reports
    answer = _hold_to_task(layout, actor, actor.session)
    touched = Touched(layout, actor.session)
    # Documents wait until the task lets the turn end, so their report neither spends nor resets a send-back.
    if (answer and answer.send_back) or not touched.exists():
        return answer
    from stepwell.hooks.documents import at_stop

    return at_stop(layout, actor, touched, answer)


def _hold_to_task(layout: Layout, actor: Actor, session: str) -> Answer | None:
    turn, guard = hook_state.read_turn(layout, session), hook_state.read_guard(layout)
    if not (turn and guard and _is_unfinished(turn, guard, layout, actor)):
        hook_state.write_turn(layout, session, None)
        return None
    if turn.sent_back >= MAX_SEND_BACKS:
        hook_state.write_turn(layout, session, None)
        return Answer(
            notice=f"Stepwell sent the agent back {MAX_SEND_BACKS} times and is letting go. "
            f"Task {guard.ref} is not done; `r` resumes it."
        )
    hook_state.write_turn(layout, session, turn.replace(sent_back=turn.sent_back + 1))
    finish = (
        "`stepwell check` until it is green"
        if _stops_at_green(turn, guard)
        else "`stepwell done`, which runs the checks and commits"
    )
    if guard.stage:
        finish = f"`stepwell flow status` and finish stage {guard.stage}"
    return Answer(
        send_back=f"[stepwell] Task {guard.ref} ({guard.title}) is not done. Run {finish}. "
        'If you need the person\'s answer, run `stepwell ask "question"` and stop. '
        f'If you cannot finish, run `stepwell block --reason "why"`. ({turn.sent_back + 1} of {MAX_SEND_BACKS})'
    )


def _is_unfinished(turn: hook_state.Turn, guard: hook_state.Guard, layout: Layout, actor: Actor) -> bool:
    if turn.mode == "discuss" or turn.task not in (None, guard.task) or guard.owner != actor.owner:
        return False
    if guard.at_gate or guard.asked or hook_state.read_pause(layout):
        return False
    if _stops_at_green(turn, guard):
        from stepwell.core.checks import are_green
        from stepwell.core.projects import project_at

        return not are_green(project_at(layout))
    return True


def _stops_at_green(turn: hook_state.Turn, guard: hook_state.Guard) -> bool:
    """`xc` asks for the commit, whatever `[commit] auto` says."""
    return guard.stops_at_green and turn.mode != "close"
