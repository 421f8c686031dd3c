//! Gives the workers one address, whichever server is active.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub(super) struct Balancer {
    pub url: String,
    target: Arc<Mutex<String>>,
}

impl Balancer {
    pub(super) fn before(address: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let target = Arc::new(Mutex::new(address.to_owned()));
        let chosen = target.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let address = chosen.lock().unwrap().clone();
                let Ok(server) = TcpStream::connect(address) else { continue };
                relay(client.try_clone().unwrap(), server.try_clone().unwrap());
                relay(server, client);
            }
        });
        Self { url, target }
    }

    pub(super) fn switch_to(&self, address: &str) {
        *self.target.lock().unwrap() = address.into();
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream) {
    thread::spawn(move || {
        let _ = to.set_nodelay(true);
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    });
}
