//! The socket and its connections.

use std::convert::Infallible;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use driveby_engine::{Code, Error, ServerSettings};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};

use super::front::Front;

const BACKLOG: u32 = 4096;
const MOST_HEADER_BYTES: usize = 64 << 10;
/// A connection takes no more requests after this long, and is cut after as long again, so that a
/// client that never reads gives up its place.
const CONNECTION_LIFE: Duration = Duration::from_secs(10 * 60);
/// For the requests that are being answered when the server is told to stop.
const LAST_ANSWERS: Duration = Duration::from_secs(10);

/// `HOST:PORT`, or a port alone, which is on loopback.
pub(super) fn address(given: &str) -> Result<SocketAddr, Error> {
    let given = given.trim();
    if let Ok(port) = given.strip_prefix(':').unwrap_or(given).parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = given.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| {
        let hint = "give HOST:PORT, such as 127.0.0.1:7411 or [::1]:7411, or a port alone";
        Error::new(Code::Usage, format!("`{given}` is no address to listen on"), hint)
    })
}

/// With the address that it got, since port 0 means any.
pub(super) fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), Error> {
    let bind = || -> std::io::Result<_> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let bound = socket.local_addr()?;
        Ok((socket.listen(BACKLOG)?, bound))
    };
    bind().map_err(|cause| {
        let hint = match cause.kind() {
            ErrorKind::AddrInUse => "stop what has that port, or choose another with --listen",
            ErrorKind::PermissionDenied => "choose a port above 1023 with --listen",
            _ => "give --listen an address of this machine, such as 127.0.0.1:7411",
        };
        Error::new(Code::Usage, format!("cannot listen on {address}: {cause}"), hint)
    })
}

/// Answers until `stop` is ready, and then finishes what has been asked.
pub(super) async fn answer_until(
    stop: impl Future<Output = ()>,
    listener: TcpListener,
    front: Front,
    settings: &ServerSettings,
) {
    let most = settings.connections.get();
    let (places, front) = (Arc::new(Semaphore::new(most.into())), Arc::new(front));
    let (stopping, stopped) = watch::channel(());
    let accept = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let patience = settings.read_timeout();
                    let talk = converse(stream, front.clone(), patience, stopped.clone());
                    tokio::spawn(async move {
                        talk.await;
                        drop(place);
                    });
                }
                // Such as too many open files, which passes as connections end.
                Err(cause) => {
                    tracing::warn!(%cause, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop((listener, stopping));
    let _ = timeout(LAST_ANSWERS, places.acquire_many(most.into())).await;
}

async fn converse(
    stream: TcpStream,
    front: Arc<Front>,
    patience: Duration,
    mut stopped: watch::Receiver<()>,
) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(move |request: hyper::Request<Incoming>| {
        let front = front.clone();
        async move { Ok::<_, Infallible>(front.answer(request.map(Body::new)).await) }
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(MOST_HEADER_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = stopped.changed() => {}
        () = sleep(CONNECTION_LIFE) => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = timeout(CONNECTION_LIFE, connection).await;
}
