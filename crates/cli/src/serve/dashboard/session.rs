//! Who is logged in. Sessions live in memory, so a restart ends them.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use driveby_engine::{Error, TokenDigest, new_secret};

pub(super) const LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// For each credential, so that nobody can push another's sessions out.
const MOST_SESSIONS: usize = 100;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Credential {
    /// The link that the server printed.
    Link,
    /// Looked up at each request, so that revoking it ends the session.
    Token(TokenDigest),
}

#[derive(Clone)]
pub(super) struct Session {
    pub credential: Credential,
    /// Each form carries it, and no other site can read it.
    pub csrf: String,
    began: Instant,
    outcome: Option<Outcome>,
}

/// What became of a form, for the next page to say.
pub(super) type Outcome = Result<String, Error>;

/// By the digest of their cookie.
#[derive(Default)]
pub(super) struct Sessions(Mutex<HashMap<TokenDigest, Session>>);

impl Sessions {
    /// Gives the value of its cookie.
    pub(super) fn begin(&self, credential: Credential) -> Result<String, Error> {
        let (cookie, csrf, mut all) = (new_secret()?, new_secret()?, self.all());
        all.retain(|_, session| session.began.elapsed() < LIFETIME);
        let kin = Vec::from_iter(all.iter().filter(|(_, it)| it.credential == credential));
        let oldest = kin.iter().min_by_key(|(_, it)| it.began).map(|(id, _)| (*id).clone());
        if let Some(oldest) = oldest.filter(|_| kin.len() >= MOST_SESSIONS) {
            all.remove(&oldest);
        }
        let session = Session { credential, csrf, began: Instant::now(), outcome: None };
        all.insert(TokenDigest::of(&cookie), session);
        Ok(cookie)
    }

    pub(super) fn get(&self, id: &TokenDigest) -> Option<Session> {
        self.all().get(id).filter(|session| session.began.elapsed() < LIFETIME).cloned()
    }

    pub(super) fn end(&self, id: &TokenDigest) {
        self.all().remove(id);
    }

    /// Gives the one that was there.
    pub(super) fn swap_outcome(&self, id: &TokenDigest, next: Option<Outcome>) -> Option<Outcome> {
        std::mem::replace(&mut self.all().get_mut(id)?.outcome, next)
    }

    fn all(&self) -> MutexGuard<'_, HashMap<TokenDigest, Session>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logging_in_without_end_pushes_out_only_ones_own_sessions() {
        let sessions = Sessions::default();
        let begin = |credential| TokenDigest::of(&sessions.begin(credential).unwrap());
        let others = begin(Credential::Link);
        let own = (0..MOST_SESSIONS + 5).map(|_| begin(Credential::Token(TokenDigest::of("t"))));
        let own = Vec::from_iter(own);
        assert!(sessions.get(&others).is_some());
        assert_eq!(own.iter().filter(|id| sessions.get(id).is_some()).count(), MOST_SESSIONS);
    }
}
