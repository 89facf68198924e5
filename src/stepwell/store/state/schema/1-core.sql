CREATE TABLE claims (
    task TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    kind TEXT NOT NULL,
    worktree TEXT NOT NULL,
    claimed_at REAL NOT NULL,
    started_at REAL,
    taken_from TEXT
);
CREATE UNIQUE INDEX one_task_in_progress ON claims (worktree) WHERE started_at IS NOT NULL;

CREATE TABLE baselines (task TEXT, worktree TEXT, baseline TEXT NOT NULL, PRIMARY KEY (task, worktree));

-- Where tasks were closed, so that another branch does not offer them again.
CREATE TABLE closings (task TEXT, branch TEXT, path TEXT NOT NULL, at TEXT NOT NULL, PRIMARY KEY (task, branch));

CREATE TABLE parked (task TEXT PRIMARY KEY, reason TEXT NOT NULL, branch TEXT);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    worktree TEXT NOT NULL,
    process TEXT,
    started_at REAL NOT NULL,
    ended_at REAL,
    end_reason TEXT,
    handed_off_at REAL
);

CREATE TABLE evidence (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    command TEXT NOT NULL,
    work TEXT NOT NULL,
    failure TEXT,
    tests INTEGER,
    seconds REAL NOT NULL,
    at TEXT NOT NULL,
    log TEXT NOT NULL,
    worktree TEXT NOT NULL,
    task TEXT
);
CREATE INDEX evidence_by_content ON evidence (command, work);
CREATE INDEX evidence_by_worktree ON evidence (worktree, command);

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    task TEXT,
    session TEXT,
    owner TEXT,
    summary TEXT NOT NULL,
    details TEXT NOT NULL
);
CREATE INDEX events_by_kind ON events (kind);
CREATE INDEX events_by_task ON events (task);
CREATE INDEX events_by_session ON events (session);
