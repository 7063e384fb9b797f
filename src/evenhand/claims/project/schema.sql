-- Times are ISO 8601 in UTC. Values are JSON, and articles and claims are as in the corpus format.

-- What belongs to this file alone, and is not merged.
CREATE TABLE settings (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- The history. Its rows are never deleted, and their ids are the same in every copy.

-- What is done and undone as one: a key press, an added file, a detector's run.
CREATE TABLE steps (
    id TEXT PRIMARY KEY,
    action TEXT NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    undoes TEXT,
    native INTEGER NOT NULL DEFAULT 1,  -- it was taken in this file, not brought by a copy
    present INTEGER NOT NULL DEFAULT 1,  -- native, or in `arrivals`
    live INTEGER NOT NULL DEFAULT 1  -- present, and no present step undoes it
);
CREATE INDEX by_undone ON steps (undoes) WHERE undoes IS NOT NULL;
CREATE INDEX titled ON steps (time) WHERE title != '';

-- A new value for the register that kind, target, coder and subject name.
CREATE TABLE changes (
    id TEXT PRIMARY KEY,
    step TEXT NOT NULL REFERENCES steps,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    coder TEXT NOT NULL,
    subject TEXT NOT NULL,
    time TEXT NOT NULL,
    parents TEXT NOT NULL,  -- the changes that it replaces, with spaces between
    value TEXT NOT NULL
);
CREATE INDEX by_register ON changes (kind, target);
CREATE INDEX by_step ON changes (step);

-- The steps that each added copy of the project holds.
CREATE TABLE arrivals (
    step TEXT NOT NULL REFERENCES steps,
    copy TEXT NOT NULL REFERENCES steps,
    PRIMARY KEY (step, copy)
) WITHOUT ROWID;

-- Digests of the articles, codings and all, that a project of version 1 had been given.
CREATE TABLE imports (digest TEXT PRIMARY KEY) WITHOUT ROWID;

-- The index: tables that follow from the history, and make the page quick.

-- What the index has yet to follow.
CREATE TABLE stale (kind TEXT, target TEXT, PRIMARY KEY (kind, target)) WITHOUT ROWID;

CREATE TABLE articles (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,  -- its target in `changes`
    origin TEXT NOT NULL REFERENCES changes,  -- which has its text
    added TEXT NOT NULL,
    id TEXT NOT NULL,
    digest TEXT NOT NULL,
    story TEXT NOT NULL,  -- its group, or else its id
    date TEXT,
    source TEXT,
    heading TEXT NOT NULL,
    keywords TEXT NOT NULL,
    model TEXT,  -- whose suggestions are shown
    doubt REAL NOT NULL DEFAULT 0,  -- how many of them are expected to be wrong
    rarity INTEGER,  -- how often the rarest of their actors is named in the project
    stratum INTEGER,
    draw INTEGER,  -- its place in its stratum's random sample
    finishers INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX by_id ON articles (id);
CREATE INDEX by_digest ON articles (digest);
CREATE INDEX drawn_digests ON articles (digest) WHERE draw IS NOT NULL;
CREATE INDEX drawn_stories ON articles (story) WHERE draw IS NOT NULL;
CREATE INDEX by_doubt ON articles (doubt DESC) WHERE draw IS NULL AND finishers = 0;
CREATE INDEX by_rarity ON articles (rarity, doubt DESC) WHERE draw IS NULL AND finishers = 0;
CREATE INDEX by_draw ON articles (draw, stratum) WHERE draw IS NOT NULL;

-- The sampling design, also of articles that have been taken out.
CREATE TABLE design (key TEXT PRIMARY KEY, stratum INTEGER NOT NULL, draw INTEGER) WITHOUT ROWID;

CREATE TABLE work (
    article INTEGER NOT NULL REFERENCES articles,
    coder TEXT NOT NULL,
    finished INTEGER NOT NULL,
    PRIMARY KEY (article, coder)
) WITHOUT ROWID;

-- Which models have read an article.
CREATE TABLE readings (
    article INTEGER NOT NULL REFERENCES articles,
    model TEXT NOT NULL,
    codebook TEXT,  -- the digest of the concepts that it knew, or '?'
    claims INTEGER NOT NULL,
    trained_on INTEGER NOT NULL,
    PRIMARY KEY (article, model)
) WITHOUT ROWID;

-- A row for each concept of each claim that is accepted, or that waits for a decision.
CREATE TABLE statements (
    article INTEGER NOT NULL REFERENCES articles,
    coder TEXT NOT NULL,  -- empty for a suggestion
    subject TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('open', 'accepted', 'proposed')),
    start INTEGER NOT NULL,
    actor TEXT,
    actor_kind TEXT,
    organization TEXT,
    concept TEXT,
    score REAL
);
CREATE INDEX by_article ON statements (article);
CREATE INDEX proposals ON statements (coder, article) WHERE status = 'proposed';

-- The actors and concepts that those claims point at.
CREATE TABLE names (
    field TEXT NOT NULL CHECK (field IN ('actor', 'organization', 'concept')),
    key TEXT NOT NULL,
    coder TEXT NOT NULL,
    keywords TEXT NOT NULL,
    uses INTEGER NOT NULL,
    actor_kind TEXT,
    organization TEXT,
    PRIMARY KEY (field, key, coder)
) WITHOUT ROWID;

CREATE TABLE conflicts (
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    coder TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (target, kind, coder, subject)
) WITHOUT ROWID;

-- A model's likeliest concepts for a claim. They can be computed again, and are not merged.
CREATE TABLE rankings (
    article TEXT NOT NULL,  -- its key
    place TEXT NOT NULL,
    digest TEXT NOT NULL,  -- of the concepts and the model
    concepts TEXT NOT NULL,
    PRIMARY KEY (article, place)
) WITHOUT ROWID;
