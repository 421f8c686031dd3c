//! Every host named here is a loopback listener that the test started.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use driveby_sandbox::{Fault, Finished, Job, Refusal, RefusedHost, Settings, Workspace};

use crate::caller::{self, output_of};
use crate::support::{Bench, PATIENCE};

tests![
    a_listed_host_is_reached_by_tunnel_and_by_plain_request,
    other_hosts_and_private_addresses_are_refused_and_reported,
    the_callers_own_proxy_is_used_unless_the_host_is_exempt,
    an_invalid_host_is_a_fault,
];

const OK: &str = "HTTP/1.1 200 OK\r\n\r\nhello";
const ESTABLISHED: &str = "HTTP/1.1 200 Connection established\r\n\r\n";

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// Answers one request, and returns its head.
fn answer_once(listener: TcpListener) -> JoinHandle<String> {
    thread::spawn(move || {
        let (stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        (&stream).write_all(OK.as_bytes()).unwrap();
        head.join("\n")
    })
}

fn assert_never_called(listener: &TcpListener) {
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

/// A command that sends `heads` to the proxy that the sandbox names, and prints the answer.
fn sending(heads: &[&str]) -> String {
    let text: String = heads.iter().map(|head| format!("{head} HTTP/1.1\r\n\r\n")).collect();
    format!(
        "at=${{HTTPS_PROXY#http://}}; exec 3<> /dev/tcp/${{at/:/\\/}}; cat <<< '{text}' | head -c -1 >&3; cat <&3"
    )
}

fn run(bench: &Bench, hosts: &[&str], heads: &[&str]) -> Finished {
    let hosts = hosts.iter().map(|&host| host.into()).collect();
    let job = Job { hosts, ..Job::new(sending(heads), PATIENCE) };
    bench.sandbox.run(&bench.workspace, &job).unwrap()
}

fn a_listed_host_is_reached_by_tunnel_and_by_plain_request() {
    let (listener, host) = listen();
    let mut bench =
        Bench::with(Settings { private_hosts: vec![host.clone()], ..Settings::default() });
    // Longer than the path of a socket may be.
    bench.workspace = Workspace::create(&bench.scratch.path().join("long".repeat(40))).unwrap();

    let server = answer_once(listener.try_clone().unwrap());
    let finished = run(&bench, &[&host], &[&format!("CONNECT {host}"), "GET /tunnelled"]);
    assert_eq!(finished.output, format!("{ESTABLISHED}{OK}"));
    assert_eq!(server.join().unwrap(), "GET /tunnelled HTTP/1.1");

    let server = answer_once(listener);
    let finished = run(&bench, &[&host], &[&format!("GET http://{host}/plain")]);
    assert_eq!((finished.output.as_str(), finished.refused_hosts), (OK, vec![]));
    assert_eq!(
        server.join().unwrap(),
        format!("GET /plain HTTP/1.1\nHost: {host}\nConnection: close")
    );
}

fn other_hosts_and_private_addresses_are_refused_and_reported() {
    let (listener, host) = listen();
    let port = listener.local_addr().unwrap().port();
    let (any, by_name) = (format!("*:{port}"), format!("localhost:{port}"));
    let mapped = format!("[::ffff:127.0.0.1]:{port}");
    let bench = Bench::new();
    for (listed, asked, why) in [
        (&by_name, &host, Refusal::NotListed),
        (&"*".into(), &host, Refusal::NotListed),
        (&host, &host, Refusal::Private),
        (&any, &by_name, Refusal::Private),
        (&any, &mapped, Refusal::Private),
    ] {
        let finished = run(&bench, &[listed], &[&format!("CONNECT {asked}")]);
        assert!(finished.output.starts_with("HTTP/1.1 403"), "{}", finished.output);
        assert_eq!(finished.refused_hosts, [RefusedHost { host: asked.clone(), why }]);
    }
    assert_never_called(&listener);
}

fn the_callers_own_proxy_is_used_unless_the_host_is_exempt() {
    let scratch = tempfile::tempdir().unwrap();
    let ((origin, host), (upstream, upstream_address)) = (listen(), listen());
    let caller_sending = |heads: &[&str]| {
        let command = format!("env | grep -c planted; {}", sending(heads));
        let mut caller = caller::running(scratch.path(), &command);
        caller.arg(&host).env("HTTPS_PROXY", format!("http://me:planted@{upstream_address}"));
        caller
    };
    let connect = format!("CONNECT {host}");

    let server = answer_once(upstream.try_clone().unwrap());
    assert_eq!(output_of(&mut caller_sending(&[&connect])), format!("0\n{ESTABLISHED}hello"));
    let login = "Proxy-Authorization: Basic bWU6cGxhbnRlZA==";
    assert_eq!(server.join().unwrap(), format!("{connect} HTTP/1.1\nHost: {host}\n{login}"));
    assert_never_called(&origin);

    origin.set_nonblocking(false).unwrap();
    let server = answer_once(origin);
    let output = output_of(caller_sending(&[&connect, "GET /"]).env("NO_PROXY", "127.0.0.0/8"));
    assert_eq!(output, format!("0\n{ESTABLISHED}{OK}"));
    assert_eq!(server.join().unwrap(), "GET / HTTP/1.1");
    assert_never_called(&upstream);
}

fn an_invalid_host_is_a_fault() {
    let bench = Bench::new();
    let job = Job { hosts: vec!["http://localhost".into()], ..Job::new("true", PATIENCE) };
    assert!(matches!(bench.sandbox.run(&bench.workspace, &job), Err(Fault::InvalidHost(_))));
    bench.output("true");
}
