-- Plans and work that a person sent back. The version is a SentBack, as JSON.
CREATE TABLE sent_back (id INTEGER PRIMARY KEY, task TEXT NOT NULL, closed_at TEXT, version TEXT NOT NULL);
CREATE INDEX sent_back_by_task ON sent_back (task);
