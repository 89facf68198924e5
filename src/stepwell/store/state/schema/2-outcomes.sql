-- What became of each test in one run of a check. `log` is that of its evidence.
CREATE TABLE outcomes (
    id INTEGER PRIMARY KEY,
    log TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    packed BLOB NOT NULL
);
