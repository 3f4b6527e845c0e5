-- A database as format 1 wrote it, with made-up bytes for faces. Never change this file: later releases must open it.
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA application_id = 0x46415246;
PRAGMA user_version = 1;

CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (0);
CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    created REAL NOT NULL
);
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    digest TEXT NOT NULL UNIQUE,
    geometry BLOB NOT NULL,
    image BLOB NOT NULL
);
CREATE INDEX photos_by_person ON photos (person_id);
CREATE TABLE templates (
    photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    fingerprint TEXT NOT NULL,
    arrays BLOB NOT NULL,
    PRIMARY KEY (fingerprint, photo_id)
);
CREATE INDEX templates_by_photo ON templates (photo_id);
CREATE TABLE sightings (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    camera TEXT NOT NULL,
    track TEXT NOT NULL,
    person_id INTEGER REFERENCES people ON DELETE CASCADE,
    named_id INTEGER REFERENCES people ON DELETE SET NULL,
    review TEXT CHECK (review IN ('confirmed', 'corrected', 'rejected')),
    score REAL NOT NULL,
    reason TEXT,
    frame INTEGER NOT NULL,
    box TEXT NOT NULL,
    start REAL NOT NULL,
    finish REAL NOT NULL,
    position REAL,
    file TEXT,
    stored REAL NOT NULL
);
CREATE INDEX sightings_by_time ON sightings (start);
CREATE INDEX sightings_by_person ON sightings (person_id, start);
CREATE INDEX sightings_by_camera ON sightings (camera, start);
CREATE INDEX sightings_by_name_given ON sightings (named_id) WHERE named_id IS NOT NULL;
CREATE INDEX sightings_by_age ON sightings (stored);
CREATE TABLE faces (
    seq INTEGER PRIMARY KEY REFERENCES sightings ON DELETE CASCADE,
    likely_id INTEGER REFERENCES people ON DELETE CASCADE,
    remembered_by TEXT,
    fingerprint TEXT NOT NULL,
    evidence BLOB NOT NULL,
    crop BLOB NOT NULL
);
CREATE INDEX faces_by_likeness ON faces (likely_id) WHERE likely_id IS NOT NULL;
CREATE INDEX faces_by_memory ON faces (remembered_by) WHERE remembered_by IS NOT NULL;
CREATE TABLE learnt (
    camera TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    summary TEXT NOT NULL,
    arrays BLOB NOT NULL,
    PRIMARY KEY (camera, fingerprint)
);
CREATE TABLE areas (camera TEXT PRIMARY KEY, zones TEXT NOT NULL, masks TEXT NOT NULL);
CREATE TABLE cursors (output TEXT PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    action TEXT NOT NULL,
    person_id INTEGER,
    subject TEXT
);

INSERT INTO people VALUES (1, 'Zoë', 1800000000);
INSERT INTO photos VALUES (1, 1, 'digest', X'82a96c616e646d61726b7393a33c6634920502c42800000000000000000000000000000000000000000000000000000000000000000000000000000000a5776964746893a33c663890c4080000000000005440', CAST('photo' AS BLOB));
INSERT INTO templates VALUES (1, 'print', X'81a4726f777393a33c6632920102c404003c0040');
INSERT INTO sightings VALUES
    (1, 'a', 'door', '1', 1, 1, NULL, 0.9, NULL, 7, '[1, 2, 30, 40]', 1800000001, 1800000002, NULL, NULL, 1800000003),
    (2, 'b', 'door', '2', NULL, 1, 'rejected', 0.8, NULL, 9, '[1, 2, 30, 40]', 1800000004, 1800000005, 0.5, '9.jpg', 1800000006);
INSERT INTO faces VALUES
    (1, 1, NULL, 'print', X'81a3726f7793a33c66349101c40400000040', CAST('crop' AS BLOB)),
    (2, 1, 'door', 'print', X'81a3726f7793a33c66349101c40400004040', CAST('crop' AS BLOB));
INSERT INTO learnt VALUES ('door', 'print', '{"visits":1,"faces":1,"updates":4,"rollbacks":0,"drifts":0,"weights":[[1,0.5,0.5]]}', X'80');
INSERT INTO areas VALUES ('door', '[[[0, 0], [1, 0], [1, 1]]]', '[]');
INSERT INTO cursors VALUES ('mqtt', 1);
INSERT INTO audit VALUES (1, 1800000000, 'enrolled', 1, NULL), (2, 1800000007, 'rejected', 1, 'b');
