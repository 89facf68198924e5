-- What became of each task that a run took up. The result is a RunResult, as JSON.
CREATE TABLE run_results (task TEXT PRIMARY KEY, state TEXT NOT NULL, result TEXT NOT NULL);
