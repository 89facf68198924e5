CREATE TABLE verdicts (id INTEGER PRIMARY KEY, task TEXT NOT NULL, verdict TEXT NOT NULL);
CREATE INDEX verdicts_by_task ON verdicts (task);
