-- The acceptance commands that a worktree has seen a task have, so that one cannot go unnoticed from its file.
CREATE TABLE owed_commands (task TEXT, worktree TEXT, command TEXT, PRIMARY KEY (task, worktree, command));
