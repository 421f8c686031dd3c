//! A fake's state behind a loopback port.

use std::sync::{Arc, Mutex, MutexGuard};

use driveby_testkit::lock;
use driveby_testkit::loopback::Server;

use crate::http::{Request, Response};

pub(crate) trait Service: Send + 'static {
    /// Leads the list of violations.
    const COMPLAINT: &str;

    /// The state is locked throughout, so that no request sees a push half made.
    fn answer(&mut self, request: &Request) -> Response;

    fn violations(&mut self) -> &mut Vec<String>;
}

/// Serves until it is dropped, and then fails the test for any violation that was not taken.
pub(crate) struct Served<S: Service> {
    server: Server,
    state: Arc<Mutex<S>>,
}

impl<S: Service> Served<S> {
    pub(crate) fn start(state: S) -> Self {
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        let server = Server::start(move |request, client| {
            let response = lock(&shared).answer(&request);
            response.send(client)
        });
        Self { server, state }
    }

    pub(crate) fn url(&self) -> String {
        self.server.url()
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, S> {
        lock(&self.state)
    }

    pub(crate) fn take_violations(&self) -> Vec<String> {
        std::mem::take(self.state().violations())
    }
}

impl<S: Service> Drop for Served<S> {
    fn drop(&mut self) {
        let violations = self.take_violations().join("\n");
        if std::thread::panicking() {
            eprint!("{violations}");
        } else {
            assert!(violations.is_empty(), "{}:\n{violations}", S::COMPLAINT);
        }
    }
}
