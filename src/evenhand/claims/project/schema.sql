-- Times are ISO 8601 in UTC. Records, codings and claims are JSON, as in the corpus format.

CREATE TABLE settings (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE strata (number INTEGER PRIMARY KEY, population INTEGER NOT NULL);

CREATE TABLE draws (
    stratum INTEGER NOT NULL REFERENCES strata,
    size INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    time TEXT NOT NULL
);

-- Narrow, so that queues are quick. The text is in `records`.
CREATE TABLE articles (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    digest TEXT NOT NULL,
    story TEXT NOT NULL,  -- its group, or else its id
    date TEXT,
    source TEXT,
    heading TEXT NOT NULL,
    keywords TEXT NOT NULL,
    model TEXT,  -- whose suggestions are shown
    doubt REAL NOT NULL DEFAULT 0,  -- how many of them are expected to be wrong
    rarity INTEGER,  -- how often the rarest of their actors is suggested in the project
    stratum INTEGER REFERENCES strata,
    draw INTEGER,  -- its place in its stratum's random sample
    finishers INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX by_digest ON articles (digest);
CREATE INDEX drawn_digests ON articles (digest) WHERE draw IS NOT NULL;
CREATE INDEX drawn_stories ON articles (story) WHERE draw IS NOT NULL;
CREATE INDEX by_doubt ON articles (doubt DESC) WHERE draw IS NULL AND finishers = 0;
CREATE INDEX by_rarity ON articles (rarity, doubt DESC) WHERE draw IS NULL AND finishers = 0;
CREATE INDEX by_draw ON articles (draw, stratum) WHERE draw IS NOT NULL;

CREATE TABLE records (article INTEGER PRIMARY KEY REFERENCES articles, record TEXT NOT NULL);

-- A digest of each article, codings and all, as it came in a file.
CREATE TABLE imports (digest TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE suggestions (
    article INTEGER NOT NULL REFERENCES articles,
    model TEXT NOT NULL,
    coding TEXT NOT NULL,
    claims TEXT NOT NULL,
    UNIQUE (article, model)
);

-- Never deleted. Of a coder's decisions on one subject, the last that is not undone stands.
CREATE TABLE decisions (
    number INTEGER PRIMARY KEY,
    step TEXT,  -- what is undone together; NULL if it was imported
    article INTEGER NOT NULL REFERENCES articles,
    coder TEXT NOT NULL,
    time TEXT NOT NULL,
    subject TEXT NOT NULL,  -- a claim's key, or 'article'
    verdict TEXT NOT NULL CHECK (verdict IN ('accepted', 'rejected', 'finished', 'reopened')),
    claim TEXT,
    undone TEXT  -- when
);
CREATE INDEX by_article ON decisions (article, coder);
CREATE INDEX by_step ON decisions (step) WHERE step IS NOT NULL;

CREATE TABLE work (
    article INTEGER NOT NULL REFERENCES articles,
    coder TEXT NOT NULL,
    finished INTEGER NOT NULL DEFAULT 0,
    saw_suggestions INTEGER NOT NULL DEFAULT 0,
    coding TEXT NOT NULL DEFAULT '{}',  -- as it was imported
    UNIQUE (article, coder)
);

CREATE TRIGGER count_finishers AFTER UPDATE OF finished ON work BEGIN
    UPDATE articles SET finishers = finishers + new.finished - old.finished
    WHERE number = new.article;
END;

-- For completion.
CREATE TABLE names (
    field TEXT NOT NULL,
    name TEXT NOT NULL,
    keywords TEXT NOT NULL,
    uses INTEGER NOT NULL,
    actor_kind TEXT,
    organization TEXT,
    PRIMARY KEY (field, name)
) WITHOUT ROWID;
