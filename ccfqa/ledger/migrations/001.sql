CREATE TABLE scans (
    id INTEGER PRIMARY KEY, at REAL NOT NULL,
    source TEXT NOT NULL, format TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kept INTEGER NOT NULL, pooled INTEGER NOT NULL, dropped JSON NOT NULL, malformed JSON NOT NULL
);
CREATE TABLE screenings (
    id INTEGER PRIMARY KEY, at REAL NOT NULL,
    key TEXT NOT NULL UNIQUE, source TEXT NOT NULL, format TEXT NOT NULL, candidate JSON NOT NULL,
    reason TEXT, category TEXT, english JSON, model TEXT NOT NULL, prompt TEXT NOT NULL
);
CREATE INDEX screenings_by_reason ON screenings (reason, source);
CREATE TABLE items (
    id INTEGER PRIMARY KEY, at REAL NOT NULL,
    screening INTEGER NOT NULL UNIQUE REFERENCES screenings, category TEXT
);
CREATE TABLE drops (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, item INTEGER NOT NULL UNIQUE REFERENCES items,
    reason TEXT NOT NULL, detail TEXT NOT NULL
);
CREATE TABLE texts (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, item INTEGER NOT NULL REFERENCES items,
    lang TEXT NOT NULL, wording JSON NOT NULL, origin TEXT NOT NULL, author TEXT NOT NULL,
    prompt TEXT NOT NULL, basis INTEGER REFERENCES texts, unmended JSON
);
CREATE INDEX texts_by_item ON texts (item);
CREATE TABLE checks (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, item INTEGER NOT NULL REFERENCES items,
    text INTEGER NOT NULL UNIQUE REFERENCES texts, findings JSON NOT NULL, back JSON, chrf REAL,
    model TEXT NOT NULL, prompt TEXT NOT NULL
);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, item INTEGER NOT NULL REFERENCES items,
    key TEXT NOT NULL UNIQUE, queue TEXT NOT NULL, texts JSON NOT NULL,
    pivot INTEGER NOT NULL REFERENCES texts, take INTEGER REFERENCES takes
);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, item INTEGER NOT NULL REFERENCES items,
    answer TEXT NOT NULL, queue TEXT NOT NULL, round INTEGER NOT NULL, lang TEXT NOT NULL,
    text INTEGER NOT NULL REFERENCES texts, take INTEGER REFERENCES takes, person TEXT NOT NULL,
    choice TEXT NOT NULL, wording JSON, category TEXT, hint TEXT NOT NULL, note TEXT NOT NULL,
    UNIQUE (answer, text)
);
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, item INTEGER NOT NULL REFERENCES items,
    lang TEXT NOT NULL, speaker TEXT NOT NULL REFERENCES people (person)
);
CREATE TABLE takes (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, item INTEGER NOT NULL REFERENCES items,
    lang TEXT NOT NULL, script TEXT NOT NULL, speaker TEXT NOT NULL REFERENCES people (person),
    path TEXT NOT NULL, sha256 TEXT NOT NULL
);
CREATE TABLE hearings (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, item INTEGER NOT NULL REFERENCES items,
    take INTEGER NOT NULL UNIQUE REFERENCES takes, model TEXT NOT NULL, evidence JSON NOT NULL,
    path TEXT NOT NULL, sha256 TEXT NOT NULL
);
CREATE TABLE people (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, person TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL, lang TEXT NOT NULL, gender TEXT NOT NULL
);
CREATE TABLE invitations (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, person TEXT NOT NULL REFERENCES people (person),
    digest TEXT NOT NULL UNIQUE
);
CREATE TABLE accounts (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, person TEXT NOT NULL REFERENCES people (person),
    digest TEXT NOT NULL, UNIQUE (person, digest)
);
CREATE TABLE consents (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, person TEXT NOT NULL REFERENCES people (person),
    version TEXT NOT NULL, terms TEXT NOT NULL, license TEXT NOT NULL, UNIQUE (person, version)
);
CREATE TABLE presences (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, person TEXT NOT NULL REFERENCES people (person),
    state TEXT NOT NULL
);
CREATE TABLE releases (
    id INTEGER PRIMARY KEY, at REAL NOT NULL,
    version TEXT NOT NULL UNIQUE, members JSON NOT NULL, about JSON NOT NULL, up_to JSON NOT NULL
);

-- The two tables below are rewritten in place.

-- Candidates not drawn yet. A new scan of a source replaces its rows.
CREATE TABLE pool (
    key TEXT PRIMARY KEY, source TEXT NOT NULL, position INTEGER NOT NULL, candidate JSON NOT NULL
);
CREATE INDEX pool_in_order ON pool (position, source);
-- Bookkeeping, such as how far each queue has been collected.
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES
    ('id', json_quote(lower(hex(randomblob(4))))), ('salt', json_quote(lower(hex(randomblob(16)))));
