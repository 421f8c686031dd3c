//! Passing bytes between two sockets.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::thread;

use rustix::net::{Shutdown, shutdown};

/// Copies both ways, until the server has no more to say or either side fails.
pub(super) fn relay<C, S>(client: &C, server: &S) -> io::Result<()>
where
    C: AsFd + Sync,
    S: AsFd + Sync,
    for<'a> &'a C: Read + Write,
    for<'a> &'a S: Read + Write,
{
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || {
            let sent = io::copy(&mut &*client, &mut &*server);
            let _ = shutdown(server, if sent.is_ok() { Shutdown::Write } else { Shutdown::Both });
        })?;
        let received = io::copy(&mut &*server, &mut &*client);
        let _ = shutdown(client, Shutdown::Both);
        let _ = shutdown(server, Shutdown::Both);
        received.map(drop)
    })
}
