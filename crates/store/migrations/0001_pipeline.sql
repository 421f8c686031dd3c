-- Only BIGINT and TEXT, so that one schema serves SQLite and PostgreSQL. `body` is the record as
-- JSON; the other columns repeat the parts of it that queries need.

-- The store's `id`, and in a file that is no longer in use, `moved to`.
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE counters (name TEXT PRIMARY KEY, last BIGINT NOT NULL);

CREATE TABLE repos (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    identity TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL
);

CREATE TABLE findings (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    repo BIGINT NOT NULL REFERENCES repos (id),
    state TEXT NOT NULL,
    defect TEXT NOT NULL,
    -- Null where a patrol found it, since only nominations are throttled.
    nominator TEXT,
    -- Whom the limits charge it to: the nominator's token, or else the nominator.
    account TEXT,
    noticed_at BIGINT NOT NULL,
    admitted_at BIGINT,
    body TEXT NOT NULL
);
CREATE INDEX findings_by_state ON findings (repo, state, id);
CREATE INDEX findings_by_defect ON findings (repo, defect);
CREATE INDEX findings_by_nominator ON findings (nominator, noticed_at);
CREATE INDEX findings_by_account ON findings (account, noticed_at);
CREATE INDEX findings_by_admission ON findings (admitted_at);
CREATE INDEX findings_in_state ON findings (state, id, repo);

-- How many findings are in each state.
CREATE TABLE finding_counts (
    repo BIGINT NOT NULL,
    state TEXT NOT NULL,
    findings BIGINT NOT NULL,
    PRIMARY KEY (repo, state)
);

CREATE TABLE attempts (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    repo BIGINT NOT NULL REFERENCES repos (id),
    running BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX attempts_by_running ON attempts (running);
CREATE INDEX attempts_by_start ON attempts (started_at);

CREATE TABLE proposals (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    repo BIGINT NOT NULL REFERENCES repos (id),
    closed BIGINT NOT NULL,
    branch TEXT NOT NULL,
    class TEXT NOT NULL,
    -- These three are null for a local branch.
    reception TEXT,
    merged_at BIGINT,
    spot_check BIGINT,
    body TEXT NOT NULL
);
CREATE INDEX proposals_by_closed ON proposals (repo, closed);
CREATE INDEX proposals_by_branch ON proposals (repo, branch);
CREATE INDEX proposals_by_reception ON proposals (class, reception, merged_at);

-- Each fix that has landed. `state` is `unread`, `watched` or `reverted`.
CREATE TABLE landings (
    proposal BIGINT NOT NULL REFERENCES proposals (id),
    finding BIGINT NOT NULL REFERENCES findings (id),
    repo BIGINT NOT NULL REFERENCES repos (id),
    state TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (proposal, finding)
);
CREATE INDEX landings_by_state ON landings (repo, state);

-- How far each repository has been searched for reverts.
CREATE TABLE scans (repo BIGINT PRIMARY KEY REFERENCES repos (id), body TEXT NOT NULL);

-- Each revert and missed drill.
CREATE TABLE demotions (class TEXT NOT NULL, at BIGINT NOT NULL, body TEXT NOT NULL);
CREATE INDEX demotions_by_class ON demotions (class, at);

-- `repo` is a repository's identity.
CREATE TABLE drills (repo TEXT PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE incoming_issues (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    repo BIGINT NOT NULL REFERENCES repos (id),
    issue TEXT NOT NULL,
    watched BIGINT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (repo, issue)
);
CREATE INDEX incoming_issues_by_watched ON incoming_issues (repo, watched);

CREATE TABLE filings (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    repo BIGINT NOT NULL REFERENCES repos (id),
    -- Null until the issue is known to exist.
    issue TEXT,
    finished BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX filings_by_finished ON filings (repo, finished);
CREATE INDEX filings_by_issue ON filings (repo, issue);

-- At most one row: the pause on all model work.
CREATE TABLE breaker (body TEXT NOT NULL);

-- At most one row: the operator's pause on all writes.
CREATE TABLE pause (body TEXT NOT NULL);

-- Writes to a forge that have been sent, and are not yet known to have been made or not.
CREATE TABLE intents (marker TEXT PRIMARY KEY, sent_at BIGINT NOT NULL);

CREATE TABLE floods (nominator TEXT PRIMARY KEY, body TEXT NOT NULL);

-- The audit log. `subject` is a record's id as users see it, or a nominator.
CREATE TABLE events (
    id BIGINT PRIMARY KEY,
    subject TEXT NOT NULL,
    finding BIGINT REFERENCES findings (id),
    at BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX events_by_subject ON events (subject, id);

-- Each spool record and transcript item that has been taken in.
-- `at` is the time that a repeat would claim too. A mark with none never expires.
CREATE TABLE deliveries (name TEXT PRIMARY KEY, at BIGINT);
CREATE INDEX deliveries_by_time ON deliveries (at) WHERE at IS NOT NULL;

-- `cluster` is null until the line has been clustered.
CREATE TABLE lines (
    id BIGINT PRIMARY KEY,
    channel TEXT NOT NULL,
    -- Here and below, empty for an agent of the store's own machine.
    token TEXT NOT NULL,
    agent TEXT NOT NULL,
    at BIGINT NOT NULL,
    -- 0 if it is about none.
    repo BIGINT NOT NULL DEFAULT 0,
    cluster BIGINT,
    pinned TEXT,
    -- Whether the distiller has seen it.
    shown BIGINT NOT NULL DEFAULT 0,
    body TEXT NOT NULL
);
CREATE INDEX lines_by_cluster ON lines (cluster, at, id, agent) WHERE cluster IS NOT NULL;
CREATE INDEX lines_by_repo ON lines (repo, cluster, at, id, agent) WHERE cluster IS NOT NULL;
CREATE INDEX lines_that_wait ON lines (token, id) WHERE cluster IS NULL;

-- Clustered lines that may yet give the distiller a question.
CREATE TABLE unconsidered (token TEXT NOT NULL, line BIGINT NOT NULL, PRIMARY KEY (token, line));

-- What each cluster's lines add up to, so that no list has to read them.
CREATE TABLE tallies (
    cluster BIGINT PRIMARY KEY,
    channel TEXT NOT NULL,
    recurs BIGINT NOT NULL,
    -- Orders clusters as their scores do, at any time.
    heat BIGINT NOT NULL,
    -- The token that all of its lines came with, if there is one.
    token TEXT NOT NULL,
    -- Of its first line, or 0.
    repo BIGINT NOT NULL,
    first_line BIGINT NOT NULL,
    lines BIGINT NOT NULL,
    agents BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    -- That of the clusters when it was last changed.
    revision BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX tallies_by_rank ON tallies (channel, recurs DESC, heat DESC, cluster, token, repo);
CREATE INDEX tallies_by_revision ON tallies (revision);

-- Apart from `lines`, so that counting those stays quick.
CREATE TABLE vectors (line BIGINT PRIMARY KEY REFERENCES lines (id), base64 TEXT NOT NULL);

CREATE TABLE clusters (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    finding BIGINT REFERENCES findings (id),
    muted BIGINT NOT NULL,
    resolved BIGINT NOT NULL,
    promoted BIGINT NOT NULL,
    lacks_a_finding BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX clusters_by_finding ON clusters (finding);

-- Where a cluster that was merged away has gone.
CREATE TABLE cluster_merges (gone BIGINT PRIMARY KEY, heir BIGINT NOT NULL);
CREATE INDEX cluster_merges_by_heir ON cluster_merges (heir);

-- Model work that belongs to no attempt.
CREATE TABLE side_runs (
    id BIGINT PRIMARY KEY,
    started_at BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    transcript TEXT NOT NULL
);
CREATE INDEX side_runs_by_start ON side_runs (started_at);

-- The hours since the epoch in which each agent was at work.
CREATE TABLE activity (
    hour BIGINT NOT NULL,
    token TEXT NOT NULL,
    agent TEXT NOT NULL,
    PRIMARY KEY (hour, token, agent)
);
-- How many rows `activity` has had for each hour.
CREATE TABLE active_hours (hour BIGINT PRIMARY KEY, agents BIGINT NOT NULL);

-- Transcripts that wait to be mined.
CREATE TABLE retro_queue (
    transcript TEXT PRIMARY KEY,
    ticket BIGINT NOT NULL,
    agent TEXT NOT NULL,
    dir TEXT NOT NULL,
    at BIGINT NOT NULL
);

-- One row for each mined transcript. `part` names the session, and the subagent if it is one's.
CREATE TABLE session_tallies (part TEXT PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE retro_items (name TEXT PRIMARY KEY, at BIGINT NOT NULL, body TEXT NOT NULL);
CREATE INDEX retro_items_by_time ON retro_items (at);

-- The news that each agent has had through its hooks.
CREATE TABLE told (agent TEXT NOT NULL, news TEXT NOT NULL, PRIMARY KEY (agent, news));

-- `identity` is a digest of the signal and its key.
CREATE TABLE insights (
    id BIGINT PRIMARY KEY,
    repo BIGINT NOT NULL REFERENCES repos (id),
    identity TEXT NOT NULL,
    signal TEXT NOT NULL,
    standing BIGINT NOT NULL,
    finding BIGINT REFERENCES findings (id),
    body TEXT NOT NULL,
    UNIQUE (repo, identity)
);
CREATE INDEX insights_by_standing ON insights (repo, standing);

-- One insight for one developer. `hook_from` is null unless a hook is still to say it.
CREATE TABLE notices (
    insight BIGINT NOT NULL REFERENCES insights (id),
    developer TEXT NOT NULL,
    raised_at BIGINT,
    hook_from BIGINT,
    reaction TEXT,
    reacted_at BIGINT,
    body TEXT NOT NULL,
    PRIMARY KEY (insight, developer)
);
CREATE INDEX notices_by_developer ON notices (developer, raised_at);
CREATE INDEX notices_by_hook ON notices (hook_from);

-- How far each clone, plug-in and patrol has been watched.
CREATE TABLE watch_memory (
    kind TEXT NOT NULL,
    repo BIGINT NOT NULL REFERENCES repos (id),
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, repo, name)
);

-- Each attempt that is out with workers, until it has been concluded.
CREATE TABLE orders (
    attempt BIGINT PRIMARY KEY REFERENCES attempts (id),
    closed BIGINT NOT NULL,
    memo TEXT NOT NULL,
    body TEXT,
    deliveries TEXT,
    ending TEXT
);

-- The server's tokens that are in force. The body holds a digest of the secret.
CREATE TABLE tokens (name TEXT PRIMARY KEY, body TEXT NOT NULL);

-- Repositories that the engine leaves alone. One removed `by_hand` is not enrolled again by itself.
CREATE TABLE removals (repo BIGINT PRIMARY KEY REFERENCES repos (id), by_hand BIGINT NOT NULL);

-- The installations of a GitHub App whose repositories are enrolled. `scope` is `HOST/OWNER/*`.
CREATE TABLE installations (scope TEXT PRIMARY KEY, body TEXT NOT NULL);
