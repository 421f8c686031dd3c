//! The store, read with SQL and not through driveby.

use driveby_testkit::Postgres;
use serde_json::Value;

/// The audit log has no amounts, so the database itself notes the sums at each write of an attempt.
/// It also notes when each order stops taking results, which frees its place.
const WITNESS: &str = "
    CREATE SCHEMA witness;
    CREATE TABLE witness.charges (step BIGSERIAL, in_all BIGINT, in_repo BIGINT);
    CREATE FUNCTION witness.note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
        INSERT INTO witness.charges (in_all, in_repo)
        SELECT sum(tokens), sum(tokens) FILTER (WHERE repo = NEW.repo) FROM attempts;
        RETURN NULL;
    END';
    CREATE TRIGGER witness AFTER INSERT OR UPDATE ON attempts
    FOR EACH ROW EXECUTE FUNCTION witness.note();
    CREATE TABLE witness.closings (attempt BIGINT, at TIMESTAMPTZ);
    CREATE FUNCTION witness.closing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
        INSERT INTO witness.closings VALUES (OLD.attempt, clock_timestamp());
        RETURN NULL;
    END';
    CREATE TRIGGER closed AFTER UPDATE ON orders
    FOR EACH ROW WHEN (NEW.closed = 1) EXECUTE FUNCTION witness.closing();
    CREATE TRIGGER removed AFTER DELETE ON orders
    FOR EACH ROW EXECUTE FUNCTION witness.closing()";

pub(super) struct Database {
    pub server: Postgres,
    pub url: String,
}

impl Database {
    pub(super) fn start() -> Self {
        let server = Postgres::start();
        Self { url: server.new_database(), server }
    }

    /// Once driveby has made its tables.
    pub(super) fn witness(&self) {
        self.sql(WITNESS);
    }

    pub(super) fn rows(&self, select: &str) -> Vec<Value> {
        let all = format!("SELECT coalesce(jsonb_agg(found), '[]') FROM ({select}) found");
        serde_json::from_str(&self.sql(&all)).unwrap()
    }

    pub(super) fn number(&self, select: &str) -> usize {
        self.sql(&format!("SELECT coalesce(({select}), 0)")).trim().parse().unwrap()
    }

    fn sql(&self, sql: &str) -> String {
        self.server.sql(&self.url, &sql.replace('\n', " "))
    }
}
