CREATE TABLE gates (
    worktree TEXT NOT NULL,
    target TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    question TEXT NOT NULL,
    context TEXT NOT NULL,
    recommendation TEXT NOT NULL,
    covers TEXT NOT NULL,
    seen TEXT NOT NULL,
    move TEXT NOT NULL,
    verdict TEXT NOT NULL,
    by TEXT,
    route TEXT,
    reason TEXT,
    at TEXT,
    PRIMARY KEY (worktree, target, kind)
);

CREATE TABLE flows (id INTEGER PRIMARY KEY, task TEXT NOT NULL, ended_at REAL, flow TEXT NOT NULL);
CREATE UNIQUE INDEX one_flow_under_way ON flows (task) WHERE ended_at IS NULL;
