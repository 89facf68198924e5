-- Tasks whose uncommitted work is kept under a ref, and where it was taken from.
CREATE TABLE suspensions (task TEXT PRIMARY KEY, worktree TEXT NOT NULL);
-- Closings on remote branches that `reopen` has set aside.
CREATE TABLE dismissed_closings (task TEXT, at TEXT, PRIMARY KEY (task, at));
