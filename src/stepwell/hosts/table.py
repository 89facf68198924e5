"""The table of hosts. A new host is a row here, an adapter `hosts/<name>.py` and `skills/mappings/<name>.toml`.

Its folder also goes into `model/wiring.py`, and one that works unattended needs a class in `headless/`.
Every hook reads this table, so it holds plain values and imports nothing heavy.
"""

from __future__ import annotations

from stepwell.model.record import Record
from stepwell.model.wiring import HostTraces

AGENTS = "AGENTS.md"
_WITH_HOOKS = "the session summary, prompt shortcuts, blocked edits and commands, and finishing a started task"


class Host(Record):
    name: str  # as in `--host`; also its program, its adapter and its skill mapping
    title: str
    enforces: str = "only what `stepwell done` and the git hook check"

    # Its files. The local ones are for one clone alone.
    settings: str = ""  # holds its hooks, if it has any
    local_settings: str = ""
    settings_allow_comments: bool = False
    other_rule_files: tuple[str, ...] = ()  # what else can switch hooks off
    instructions: str = AGENTS
    local_instructions: str = ""
    instructions_setting: tuple[str, str] | None = None  # the section and key that may name another file
    instructions_override: str = ""  # a file that it reads in their place
    instructions_kib: int = 0  # it reads no more of them
    skills: str = ".agents/skills"
    plans: str = ""  # where its plan mode writes

    # Its event, Stepwell's name for it, a matcher in which `{tools}` is the tools below, and the limit in seconds.
    hooks: tuple[tuple[str, str, str, int], ...] = ()
    edit_tools: tuple[str, ...] = ()
    shell_tools: tuple[str, ...] = ()
    scheduling_tools: tuple[str, ...] = ()

    # How a hook is registered.
    layout: str = "nested"  # of an entry: `nested` in a group, or `flat`
    entry: dict[str, str] = {"type": "command", "command": "{command}"}  # may also use `{kind}`
    timeout_key: str = "timeout"
    timeout_per_second: int = 1
    notice_key: str = "systemMessage"  # of the reply that says that Stepwell is not installed
    uses_login_shell: bool = False  # the person's, which may be zsh or fish
    failure_refuses: bool = False  # it takes a hook that cannot start for a refusal

    # How it runs hooks.
    waits_for_session_start: bool = True  # before it sends the first prompt
    shows_notice_at_stop: bool = True
    guest_key: str = ""  # it also runs Claude Code's hooks, and then this key is in the payload
    guest_variable: str = ""  # and this variable is set, where the key alone does not tell
    how_to_trust: str = ""  # where it runs hooks only once a person trusts them
    trust_lapses: bool = False  # whenever an entry changes
    sandboxes_git: bool = False  # see `sandbox.py`

    # Its shell.
    shell_variable: str = ""  # is set there
    session_variable: str = ""
    variable_prefixes: tuple[str, ...] = ()  # how the variables begin that give it away

    # For `stepwell run`.
    headless: str = ""  # the class in `headless/<name>.py` that builds its command line and reads its result
    headless_hint: str = ""  # why its hooks may not have run

    @property
    def settings_files(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.settings, self.local_settings)))

    def event_name(self, kind: str) -> str:
        return next((hook[0] for hook in self.hooks if hook[1] == kind), "")


_ROWS = (
    Host(
        name="claude",
        title="Claude Code",
        enforces=f"{_WITH_HOOKS}, and approvals in the session",
        settings=".claude/settings.json",
        local_settings=".claude/settings.local.json",
        instructions="CLAUDE.md",
        local_instructions="CLAUDE.local.md",
        skills=".claude/skills",
        plans=".claude/plans",
        hooks=(
            ("SessionStart", "session-start", "", 30),
            ("SubagentStart", "subagent-start", "", 30),
            ("UserPromptSubmit", "prompt", "", 30),
            ("UserPromptExpansion", "expansion", "", 30),
            ("PreToolUse", "before-tool", "{tools}|Skill", 30),
            ("PostToolUse", "after-tool", "", 30),
            ("PostToolUseFailure", "after-tool", "", 30),
            ("Stop", "stop", "", 30),
            ("PreCompact", "before-compact", "", 30),
            ("ConfigChange", "config-change", "", 30),
            ("SessionEnd", "session-end", "", 30),
        ),
        edit_tools=("Write", "Edit", "MultiEdit", "NotebookEdit"),
        shell_tools=("Bash", "Monitor", "PowerShell"),
        scheduling_tools=("CronCreate", "ScheduleWakeup"),
        shell_variable="CLAUDECODE",
        session_variable="CLAUDE_CODE_SESSION_ID",
        variable_prefixes=("CLAUDECODE", "CLAUDE_CODE_SESSION"),
        headless="Claude",
        headless_hint="Commit .claude/settings.json, and see that nothing sets `disableAllHooks` or passes `--bare`.",
    ),
    Host(
        name="codex",
        title="Codex",
        enforces=_WITH_HOOKS,
        settings=".codex/hooks.json",
        other_rule_files=(".codex/config.toml", ".codex/rules"),
        instructions_override="AGENTS.override.md",
        instructions_kib=32,
        # Any change to an entry makes every user trust it again.
        hooks=(
            ("SessionStart", "session-start", "", 30),
            ("SubagentStart", "subagent-start", "", 30),
            ("UserPromptSubmit", "prompt", "", 30),
            ("PreToolUse", "before-tool", "Bash|Edit|Write", 30),
            ("PostToolUse", "after-tool", "", 30),
            ("Stop", "stop", "", 30),
            ("PreCompact", "before-compact", "", 30),
            ("SessionEnd", "session-end", "", 3),
        ),
        edit_tools=("apply_patch",),
        shell_tools=("Bash",),
        uses_login_shell=True,
        how_to_trust="Start `codex` here, trust the folder, then type /hooks and trust Stepwell's hooks.",
        trust_lapses=True,
        sandboxes_git=True,
        shell_variable="CODEX_THREAD_ID",
        session_variable="CODEX_SESSION_ID",
        variable_prefixes=("CODEX_",),
        headless="Codex",
        headless_hint=(
            "Commit .codex/hooks.json. Then start `codex` here once, trust the project, and review its `/hooks`."
        ),
    ),
    Host(
        name="gemini",
        title="Gemini CLI",
        enforces=f"{_WITH_HOOKS}; its shell runs no git hooks",
        settings=".gemini/settings.json",
        settings_allow_comments=True,
        instructions="GEMINI.md",
        instructions_setting=("context", "fileName"),
        plans=".gemini/plans",
        # PreCompress is left out: it fires before every request to the model.
        hooks=(
            ("SessionStart", "session-start", "", 30),
            ("BeforeAgent", "prompt", "", 30),
            ("BeforeTool", "before-tool", "{tools}", 30),
            ("AfterTool", "after-tool", "", 30),
            ("AfterAgent", "stop", "", 30),
            ("SessionEnd", "session-end", "", 30),
        ),
        edit_tools=("write_file", "replace"),
        shell_tools=("run_shell_command",),
        entry={"name": "stepwell-{kind}", "type": "command", "command": "{command}"},
        timeout_per_second=1000,
        failure_refuses=True,
        how_to_trust="Start `gemini` in the repository's root and trust the folder, or type /permissions there.",
        shell_variable="GEMINI_CLI",
        variable_prefixes=("GEMINI_CLI",),
        headless="Gemini",
        headless_hint="Commit .gemini/settings.json, and see that nothing turns hooks off or passes `--skip-trust`.",
    ),
    Host(
        name="copilot",
        title="Copilot CLI",
        enforces=_WITH_HOOKS,
        settings=".github/hooks/stepwell.json",
        other_rule_files=(".github/hooks",),
        hooks=(
            ("sessionStart", "session-start", "", 30),
            ("userPromptSubmitted", "prompt", "", 30),
            ("preToolUse", "before-tool", "", 30),
            ("postToolUse", "after-tool", "", 30),
            ("agentStop", "stop", "", 30),
            ("sessionEnd", "session-end", "", 30),
        ),
        edit_tools=("create", "edit", "write", "apply_patch", "str_replace_editor"),
        shell_tools=("bash", "powershell"),
        layout="flat",
        entry={"type": "command", "bash": "{command}"},
        timeout_key="timeoutSec",
        notice_key="additionalContext",
        failure_refuses=True,
        waits_for_session_start=False,
        shows_notice_at_stop=False,
        guest_key="timestamp",
        guest_variable="COPILOT_CLI",  # alone, it would also fit a Claude Code that Copilot started
        how_to_trust="Start `copilot` here and trust the folder for future sessions.",
        shell_variable="COPILOT_CLI",
        session_variable="COPILOT_AGENT_SESSION_ID",
        variable_prefixes=("COPILOT_",),
    ),
    Host(
        name="cursor",
        title="Cursor",
        enforces=f"{_WITH_HOOKS}, by its documentation (unverified)",
        settings=".cursor/hooks.json",
        plans=".cursor/plans",
        # One event name that Cursor does not know is reported to void the whole file.
        hooks=(
            ("sessionStart", "session-start", "", 30),
            ("beforeSubmitPrompt", "prompt", "", 30),
            ("preToolUse", "before-tool", "{tools}", 30),
            ("postToolUse", "after-tool", "", 30),
            ("stop", "stop", "", 30),
            ("preCompact", "before-compact", "", 30),
            ("sessionEnd", "session-end", "", 30),
        ),
        edit_tools=("Write", "Delete"),
        shell_tools=("Shell",),
        layout="flat",
        entry={"command": "{command}"},
        notice_key="additional_context",
        uses_login_shell=True,
        waits_for_session_start=False,
        shows_notice_at_stop=False,
        guest_key="cursor_version",
        how_to_trust="Open the folder in Cursor and trust the workspace.",
        shell_variable="CURSOR_AGENT",
        session_variable="CURSOR_CONVERSATION_ID",
        variable_prefixes=("CURSOR_",),
    ),
    Host(
        name="cline",
        title="Cline",
        other_rule_files=(".clinerules/hooks",),
        shell_variable="CLINE_ACTIVE",
        variable_prefixes=("CLINE_",),
    ),
    Host(
        name="opencode",
        title="OpenCode",
        other_rule_files=(".opencode/plugin/stepwell*", ".opencode/plugins/stepwell*"),
        plans=".opencode/plans",
        shell_variable="OPENCODE",
        variable_prefixes=("OPENCODE",),
    ),
    Host(
        name="portable", title="agents that read AGENTS.md", shell_variable="AI_AGENT", variable_prefixes=("AI_AGENT",)
    ),
)
HOSTS = {host.name: host for host in _ROWS}


def host_traces() -> HostTraces:
    rule_files = [path for host in _ROWS for path in (*host.settings_files, *host.other_rule_files)]
    # A host's folder is its own, but it shares .github/ with much else.
    folders = ("/".join(path.split("/")[: 2 if path.startswith(".github/") else 1]) for path in rule_files)
    return HostTraces(
        agent_variables=(*(prefix for host in _ROWS for prefix in host.variable_prefixes), "STEPWELL_TASK"),
        rule_files=tuple(rule_files),
        rule_folders=tuple(dict.fromkeys(folders)),
        plan_folders=tuple(host.plans for host in _ROWS if host.plans),
    )
