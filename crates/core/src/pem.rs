//! Keys and certificates in PEM, however they were saved or pasted.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::Document;

const KEY_LABELS: [&str; 3] = ["PRIVATE KEY", "RSA PRIVATE KEY", "EC PRIVATE KEY"];
const LINE_BYTES: usize = 48;

/// One key or certificate. It has no `Debug`, which would show a key.
#[derive(Clone, PartialEq, Eq)]
pub struct Pem {
    label: &'static str,
    pub der: Vec<u8>,
}

/// To follow the file's name. None shows anything of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPem {
    #[error("holds no certificate in PEM form")]
    NoCertificate,
    #[error("holds no private key in PEM form")]
    NoKey,
    #[error("is damaged or cut short")]
    Damaged,
    #[error("has a passphrase")]
    Encrypted,
}

impl Pem {
    /// At least one. Whatever else the file holds is passed over.
    pub fn certificates(file: &[u8]) -> Result<Vec<Self>, InvalidPem> {
        let text = Document::decode(file).map(|it| it.text).unwrap_or_default();
        let all = Self::labelled(&text, "CERTIFICATE").collect::<Result<Vec<_>, _>>()?;
        if all.is_empty() { Err(InvalidPem::NoCertificate) } else { Ok(all) }
    }

    /// In PKCS#8, PKCS#1 or SEC 1.
    pub fn private_key(file: &[u8]) -> Result<Self, InvalidPem> {
        let text = Document::decode(file).map(|it| it.text).unwrap_or_default();
        if text.contains("BEGIN ENCRYPTED ") || text.contains("4,ENCRYPTED") {
            return Err(InvalidPem::Encrypted);
        }
        let first = KEY_LABELS.into_iter().find_map(|label| Self::labelled(&text, label).next());
        first.unwrap_or(Err(InvalidPem::NoKey))
    }

    /// In the strict form, which every library reads.
    pub fn to_text(&self) -> String {
        let lines = self.der.chunks(LINE_BYTES).map(|line| BASE64_STANDARD.encode(line) + "\n");
        let (label, body) = (self.label, String::from_iter(lines));
        format!("-----BEGIN {label}-----\n{body}-----END {label}-----\n")
    }

    fn labelled(text: &str, label: &'static str) -> impl Iterator<Item = Result<Self, InvalidPem>> {
        let blocks = text.split("-----BEGIN ").skip(1);
        blocks.filter_map(move |it| it.strip_prefix(label)?.strip_prefix("-----")).map(move |it| {
            let (body, _) = it.split_once("-----END ").ok_or(InvalidPem::Damaged)?;
            let der = BASE64_STANDARD.decode(String::from_iter(body.split_whitespace())).ok();
            der.filter(|der| is_whole(der))
                .map(|der| Self { label, der })
                .ok_or(InvalidPem::Damaged)
        })
    }
}

/// A lost line leaves good base64, but not the length that the DER sequence begins with.
fn is_whole(der: &[u8]) -> bool {
    match der {
        [0x30, length @ ..=0x7f, rest @ ..] | [0x30, 0x81, length, rest @ ..] => {
            rest.len() == usize::from(*length)
        }
        [0x30, 0x82, high, low, rest @ ..] => {
            rest.len() == usize::from(u16::from_be_bytes([*high, *low]))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Encoding;

    fn sample(label: &'static str) -> Pem {
        Pem { label, der: [0x30, 0x81, 200].into_iter().chain(0..200).collect() }
    }

    fn as_saved(text: &str) -> Vec<Vec<u8>> {
        let mut files = Vec::from(["\n", "\r\n", "\r", " \n\n", "\n  ", " "].map(|line_end| {
            format!("Issued to a café\n{text}").replace('\n', line_end).into_bytes()
        }));
        let encodings =
            [Encoding::Utf8WithBom, Encoding::Utf16Le, Encoding::Utf16Be, Encoding::SingleByte];
        files.extend(encodings.map(|it| it.encode(&format!("{text}café")).unwrap()));
        files
    }

    #[test]
    fn line_ends_indentation_encoding_and_remarks_change_nothing() {
        for key in KEY_LABELS.map(sample) {
            let certificate = sample("CERTIFICATE");
            // As when two files that each begin with a byte order mark are joined.
            let joined = format!("{0}\u{feff}{0}", certificate.to_text());
            assert_eq!(Pem::certificates(joined.as_bytes()).map(|all| all.len()), Ok(2));
            for file in as_saved(&(certificate.to_text() + &key.to_text())) {
                assert!(Pem::certificates(&file) == Ok(vec![certificate.clone()]), "{file:?}");
                assert!(Pem::private_key(&file) == Ok(key.clone()), "{file:?}");
            }
        }
    }

    #[test]
    fn what_cannot_be_used_is_told_apart() {
        let (key, certificate) = (sample("RSA PRIVATE KEY").to_text(), sample("CERTIFICATE"));
        let line = key.lines().nth(2).unwrap();
        for (file, why) in [
            (String::new(), InvalidPem::NoKey),
            (certificate.to_text(), InvalidPem::NoKey),
            (key.replace(line, ""), InvalidPem::Damaged),
            (key.replace(line, "!"), InvalidPem::Damaged),
            (key[..100].into(), InvalidPem::Damaged),
            (key.replace("RSA", "ENCRYPTED"), InvalidPem::Encrypted),
            (key.replacen('\n', "\nProc-Type: 4,ENCRYPTED\n", 1), InvalidPem::Encrypted),
        ] {
            assert_eq!(Pem::private_key(file.as_bytes()).err(), Some(why), "{file}");
        }
        for file in [key.as_bytes(), &certificate.der] {
            assert_eq!(Pem::certificates(file).err(), Some(InvalidPem::NoCertificate));
        }
    }
}
