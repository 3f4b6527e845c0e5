-- Format 2. Times are Unix seconds. Names, pictures and features stand only behind a padding column: see private.py.

-- Rises whenever a running pipeline must reload people or what cameras have learnt.
CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (0);

-- The retention limits last set, as JSON, and the last time that was believed: see clock.py.
CREATE TABLE retention (limits TEXT NOT NULL, believed REAL, doubted REAL);
INSERT INTO retention VALUES ('{}', NULL, NULL);

-- The name is NULL while the person is being erased. The checksum is of its spelling-free form.
CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created REAL NOT NULL,
    checksum INTEGER,
    consent_ends REAL,
    padding BLOB NOT NULL,
    name TEXT,
    outside_id TEXT
);
CREATE INDEX people_by_consent ON people (consent_ends) WHERE consent_ends IS NOT NULL;
CREATE INDEX people_by_checksum ON people (checksum);

-- Everyone ever enrolled, known by the time of it, and who they are now: themselves, another after a merge, or erased.
CREATE TABLE enrolments (time REAL NOT NULL, person_id INTEGER REFERENCES people ON DELETE SET NULL);
CREATE INDEX enrolments_by_person ON enrolments (person_id);

-- The face and its surroundings as JPEG, from which templates can be computed again. The checksum is the JPEG's.
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    checksum INTEGER NOT NULL,
    padding BLOB NOT NULL,
    content BLOB NOT NULL
);
CREATE INDEX photos_by_person ON photos (person_id);
CREATE INDEX photos_by_checksum ON photos (checksum);

CREATE TABLE templates (
    photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    fingerprint TEXT NOT NULL,
    padding BLOB NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (fingerprint, photo_id)
);
CREATE INDEX templates_by_photo ON templates (photo_id);

-- person_id is who it was, after any review, and named_id who the recognizer said.
-- likely_id is whom the face resembled, named or not. remembered says that its camera's memory holds it,
-- and displaced_by which sighting took its place there. width is the face's in the picture that its crop is from.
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
    stored REAL NOT NULL,
    has_face INTEGER NOT NULL DEFAULT 0,
    likely_id INTEGER REFERENCES people ON DELETE SET NULL,
    remembered INTEGER NOT NULL DEFAULT 0,
    displaced_by INTEGER,
    recording TEXT,
    visitor TEXT,
    visits INTEGER,
    width INTEGER
);
CREATE INDEX sightings_displaced ON sightings (displaced_by) WHERE displaced_by IS NOT NULL;
CREATE INDEX sightings_by_recording ON sightings (recording) WHERE recording IS NOT NULL;
CREATE INDEX sightings_by_visitor ON sightings (visitor, start) WHERE visitor IS NOT NULL;
CREATE INDEX visitors_by_time ON sightings (start) WHERE visitor IS NOT NULL;
CREATE INDEX sightings_of_visitors ON sightings (seq) WHERE visitor IS NOT NULL;
CREATE INDEX sightings_by_time ON sightings (start);
CREATE INDEX sightings_by_person ON sightings (person_id, start);
CREATE INDEX sightings_by_camera ON sightings (camera, start);
CREATE INDEX sightings_by_person_and_camera ON sightings (person_id, camera, start);
CREATE INDEX sightings_by_name_given ON sightings (named_id) WHERE named_id IS NOT NULL;
CREATE INDEX sightings_by_likeness ON sightings (likely_id) WHERE likely_id IS NOT NULL;
CREATE INDEX sightings_by_age ON sightings (stored);
CREATE INDEX sightings_in_memory ON sightings (camera) WHERE remembered;
CREATE INDEX sightings_reviewed ON sightings (seq) WHERE review IS NOT NULL;
CREATE INDEX strangers_by_age ON sightings (stored) WHERE has_face AND person_id IS NULL AND review IS NULL;

-- The biometric part of a sighting, which may expire before it.
-- The content holds the best shot and the track's features, and the signature is what a search compares.
CREATE TABLE faces (
    seq INTEGER PRIMARY KEY REFERENCES sightings ON DELETE CASCADE,
    fingerprint TEXT NOT NULL,
    signature_kind TEXT NOT NULL,
    padding BLOB NOT NULL,
    signature BLOB NOT NULL,
    content BLOB NOT NULL
);
CREATE INDEX faces_by_kind ON faces (signature_kind);
CREATE TRIGGER face_stored AFTER INSERT ON faces BEGIN UPDATE sightings SET has_face = 1 WHERE seq = new.seq; END;
CREATE TRIGGER face_erased AFTER DELETE ON faces
BEGIN UPDATE sightings SET has_face = 0, likely_id = NULL, remembered = 0, visitor = NULL, visits = NULL
WHERE seq = old.seq; DELETE FROM frames WHERE seq = old.seq; END;

-- A reduced whole picture, where a setting asks for it. It goes with its sighting's face.
CREATE TABLE frames (seq INTEGER PRIMARY KEY REFERENCES sightings ON DELETE CASCADE, padding BLOB NOT NULL, content BLOB NOT NULL);

-- Visitors for whom no `unknown` event is sent.
CREATE TABLE muted (visitor TEXT PRIMARY KEY) WITHOUT ROWID;

-- Recordings, known by a digest of their content. opening is the last sighting before the run that first met them.
-- sightings is how many it gave, once it is finished.
CREATE TABLE recordings (
    content TEXT NOT NULL,
    camera TEXT NOT NULL,
    start REAL NOT NULL,
    seconds REAL NOT NULL,
    opening INTEGER NOT NULL,
    sightings INTEGER,
    PRIMARY KEY (content, camera)
);

-- The MQTT topics on which a broker retains something of ours.
CREATE TABLE retained (topic TEXT PRIMARY KEY) WITHOUT ROWID;

-- What an erasure that is under way has yet to delete: the whole sighting, or only its face.
CREATE TABLE erasing (seq INTEGER PRIMARY KEY REFERENCES sightings ON DELETE CASCADE, whole INTEGER NOT NULL);

-- The sightings and photos that users have erased, so that no restore brings them back.
CREATE TABLE erased (key TEXT PRIMARY KEY) WITHOUT ROWID;

-- Counts of what a camera has learnt. Its classifiers are not stored, but fitted from the visits that it remembers.
CREATE TABLE learnt (camera TEXT PRIMARY KEY, padding BLOB NOT NULL, content BLOB NOT NULL);

-- Zones and masks drawn in the console. The zones replace the config's, and the masks add to them.
CREATE TABLE areas (camera TEXT PRIMARY KEY, zones TEXT NOT NULL, masks TEXT NOT NULL);

-- Cameras that were added in the console. The content holds their settings, with any password.
CREATE TABLE added_cameras (name TEXT PRIMARY KEY, padding BLOB NOT NULL, content BLOB NOT NULL);

-- The name that each address on the command line was given. The digest is slow to compute, as a path may hold a secret.
CREATE TABLE addresses (digest TEXT PRIMARY KEY, camera TEXT NOT NULL UNIQUE);

-- The TLS certificate that each host and port showed first.
CREATE TABLE certificates (host TEXT PRIMARY KEY, pin TEXT NOT NULL);

-- The last sighting that each output has delivered.
CREATE TABLE cursors (output TEXT PRIMARY KEY, seq INTEGER NOT NULL);

-- People appear by number, so that an erased name is gone from here too. The actor is a token's name.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    action TEXT NOT NULL,
    person_id INTEGER,
    subject TEXT,
    actor TEXT
);

-- What a rename changed. It goes with the person.
CREATE TABLE renames (
    audit_id INTEGER PRIMARY KEY,
    person_id INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    padding BLOB NOT NULL,
    change TEXT NOT NULL
);
CREATE INDEX renames_by_person ON renames (person_id);

-- The console's named tokens, by their SHA-256, and the sign-ins that were ended before their time.
CREATE TABLE tokens (name TEXT PRIMARY KEY, role TEXT NOT NULL, digest TEXT NOT NULL UNIQUE);
CREATE TABLE signed_out (session TEXT PRIMARY KEY, ends REAL NOT NULL);
