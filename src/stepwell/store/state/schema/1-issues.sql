-- How the worktree stood when an issue was opened: the code that has the bug.
CREATE TABLE issue_openings (task TEXT PRIMARY KEY, severity TEXT NOT NULL, head TEXT, work TEXT NOT NULL, dirty TEXT NOT NULL);
