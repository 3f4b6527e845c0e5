-- Format 1. Times are Unix seconds.

-- Rises whenever a running pipeline must reload people or what cameras have learnt.
CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (0);

CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    created REAL NOT NULL
);

-- The face and its surroundings as JPEG, from which templates can be computed again.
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

-- person_id is who it was, after any review; named_id is who the recognizer said.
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
CREATE INDEX sightings_by_person_and_camera ON sightings (person_id, camera, start);
CREATE INDEX sightings_by_name_given ON sightings (named_id) WHERE named_id IS NOT NULL;
CREATE INDEX sightings_by_age ON sightings (stored);

-- The biometric part of a sighting, which may expire before it: the best shot and the track's features.
-- likely_id is the enrolled person whom an unnamed face resembled, so that forgetting them erases it too.
-- remembered_by names the camera whose memory holds this visit.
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

-- A camera's SVMs, ensemble weights and counters. They hold no face.
CREATE TABLE learnt (
    camera TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    summary TEXT NOT NULL,
    arrays BLOB NOT NULL,
    PRIMARY KEY (camera, fingerprint)
);

-- Zones and masks drawn in the console. They replace those in the config.
CREATE TABLE areas (camera TEXT PRIMARY KEY, zones TEXT NOT NULL, masks TEXT NOT NULL);

-- The last sighting that each output has delivered.
CREATE TABLE cursors (output TEXT PRIMARY KEY, seq INTEGER NOT NULL);

-- People appear by number, so that an erased name is gone from here too.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    action TEXT NOT NULL,
    person_id INTEGER,
    subject TEXT
);
