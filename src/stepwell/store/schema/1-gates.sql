CREATE TABLE gates (
    worktree TEXT NOT NULL,
    target TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    question TEXT NOT NULL,
    context TEXT NOT NULL,
    verdict TEXT NOT NULL,
    by TEXT,
    route TEXT,
    reason TEXT,
    at TEXT,
    PRIMARY KEY (worktree, target, kind)
);
