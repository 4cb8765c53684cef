-- Version 1 of a project's store. docs/formats.md explains the columns.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE progress (fresh_at INTEGER);
INSERT INTO progress VALUES (0);

CREATE TABLE chunks (name BLOB UNIQUE, data BLOB);

CREATE TABLE files (
    folder BLOB, name BLOB, stamp INTEGER, inode INTEGER, omitted TEXT, state BLOB,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;
CREATE INDEX omissions ON files (omitted) WHERE omitted != '';

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT, chat TEXT, host TEXT, prompt BLOB, started INTEGER,
    is_open INTEGER DEFAULT 1
);
CREATE INDEX open_turns ON turns (chat) WHERE is_open;

CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, turn INTEGER, call_id TEXT, tool TEXT,
    subject BLOB, paths BLOB, trees BLOB, reach INTEGER, lingers INTEGER,
    started INTEGER, ended INTEGER, until INTEGER, finished INTEGER, partial INTEGER
);
CREATE INDEX steps_by_turn ON steps (turn);
CREATE INDEX steps_by_end ON steps (until, turn);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER, path BLOB, before BLOB, after BLOB,
    claim INTEGER, inode INTEGER, arrival INTEGER, undone_by INTEGER
);
CREATE INDEX changes_by_step ON changes (step);
CREATE INDEX changes_by_path ON changes (path);

CREATE TABLE checkpoints (name TEXT PRIMARY KEY, last_change INTEGER, made INTEGER);

PRAGMA user_version = 1;
COMMIT;
