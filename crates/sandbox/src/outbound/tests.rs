use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::{fs, thread};

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::*;

fn lookup<'a>(variables: &'a [(&str, &str)]) -> impl Fn(&str) -> Option<String> + 'a {
    |wanted| variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| (*value).into())
}

fn get(variables: &[(&str, &str)], url: &str) -> Result<String, ureq::Error> {
    let client = client_with(&lookup(variables), url, Duration::from_secs(60)).unwrap();
    client.get(url).call()?.body_mut().read_to_string()
}

fn read_head(source: impl Read) -> String {
    let lines = BufReader::new(source).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn listen(serve: impl Fn(TcpStream) + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || listener.incoming().flatten().for_each(serve));
    port
}

/// Its port, and the certificate of the CA that vouches for it.
fn tls_server() -> (u16, String) {
    let mut ca = CertificateParams::default();
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    ca.distinguished_name.push(DnType::CommonName, "test CA");
    let (ca_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let ca_pem = ca.self_signed(&ca_key).unwrap().pem();
    let names = CertificateParams::new(["model.test".into(), "127.0.0.1".into()]).unwrap();
    let certificate = names.signed_by(&key, &Issuer::new(ca, ca_key)).unwrap();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    let config = ServerConfig::builder_with_provider(cryptography())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key.into());
    let config = Arc::new(config.unwrap());
    let port = listen(move |client| {
        let mut tls = StreamOwned::new(ServerConnection::new(Arc::clone(&config)).unwrap(), client);
        read_head(&mut tls);
        let _ = tls.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhello");
    });
    (port, ca_pem)
}

/// Tunnels to `server_port` whatever it is asked for, and reports each request.
fn proxy_to(server_port: u16) -> (u16, Receiver<String>) {
    let (report, requests) = mpsc::channel();
    let port = listen(move |client| {
        report.send(read_head(&client)).unwrap();
        let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
        (&client).write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &client, &mut &server));
            let _ = io::copy(&mut &server, &mut &client);
        });
    });
    (port, requests)
}

#[test]
fn a_private_ca_is_trusted_only_when_named_and_adds_to_the_systems() {
    let (port, ca) = tls_server();
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("ca.pem");
    fs::write(&file, ca).unwrap();
    let url = format!("https://127.0.0.1:{port}/");
    let by_file = [("SSL_CERT_FILE", file.to_str().unwrap())];

    assert!(get(&[], &url).unwrap_err().to_string().contains("UnknownIssuer"));
    assert_eq!(get(&by_file, &url).unwrap(), "hello");
    assert_eq!(
        get(&[("SSL_CERT_DIR", directory.path().to_str().unwrap())], &url).unwrap(),
        "hello"
    );
    assert!(roots(&lookup(&by_file)).unwrap().len() > 1);
}

#[test]
fn a_ca_is_read_as_windows_saves_it_and_a_file_that_holds_none_is_named() {
    let (port, ca) = tls_server();
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("ca.pem");
    let by_file = [("SSL_CERT_FILE", file.to_str().unwrap())];
    let by_directory = [("SSL_CERT_DIR", directory.path().to_str().unwrap())];
    let refusal = || roots(&lookup(&by_file)).err().unwrap().to_string();
    assert!(refusal().contains("ca.pem, which cannot be read"), "{}", refusal());
    fs::write(&file, &ca[..100]).unwrap();
    assert!(refusal().contains("ca.pem, which is damaged"), "{}", refusal());

    fs::write(&file, format!("\u{feff}{}", ca.replace('\n', "\r\n"))).unwrap();
    fs::write(directory.path().join("README"), "Ours.").unwrap();
    for variables in [by_file, by_directory] {
        assert_eq!(get(&variables, &format!("https://127.0.0.1:{port}/")).unwrap(), "hello");
    }
}

#[test]
fn https_goes_through_the_proxy_with_its_login() {
    let (port, ca) = tls_server();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, ca).unwrap();
    let (proxy_port, requests) = proxy_to(port);
    let proxy = format!("http://me:p%40ss@127.0.0.1:{proxy_port}");
    let variables = [("HTTPS_PROXY", &*proxy), ("SSL_CERT_FILE", file.path().to_str().unwrap())];

    assert_eq!(get(&variables, "https://model.test/").unwrap(), "hello");
    let request = requests.try_recv().unwrap();
    assert!(request.starts_with("CONNECT model.test:443 "), "{request}");
    assert!(request.contains("Basic bWU6cEBzcw=="), "{request}");
}

#[test]
fn the_proxy_is_chosen_by_scheme_and_host() {
    let variables = [
        ("https_proxy", "a.test:1"),
        ("HTTP_PROXY", "http://b.test:2"),
        ("NO_PROXY", ".corp.test"),
    ];
    let chosen = |secure, host| {
        proxy_towards(&lookup(&variables), secure, host, 443).unwrap().map(|proxy| proxy.port())
    };
    assert_eq!(chosen(true, "model.test"), Some(1));
    assert_eq!(chosen(false, "model.test"), Some(2));
    assert_eq!(chosen(true, "model.corp.test"), None);
    assert_eq!(chosen(false, "127.0.0.1"), None);
    let socks = proxy_towards(&lookup(&[("HTTPS_PROXY", "socks5://a.test")]), true, "x.test", 443);
    assert_eq!(socks.unwrap_err(), ClientError::InvalidProxy("HTTPS_PROXY"));
}
