//! How each sender shows that it knows the secret. Every comparison takes constant time.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::{Delivery, Sender};

pub(super) fn holds(sender: Sender, secret: &str, delivery: &Delivery<'_>) -> bool {
    let header = |name| (delivery.header)(name).map(str::trim);
    let signs_the_body = |tag: &str| {
        hex::decode(tag).is_ok_and(|tag| is_the_tag(secret.as_bytes(), &[delivery.body], &tag))
    };
    match sender {
        Sender::Github => header("x-hub-signature-256")
            .and_then(|value| value.strip_prefix("sha256="))
            .is_some_and(signs_the_body),
        Sender::Gitea => header("x-forgejo-signature")
            .or(header("x-gitea-signature"))
            .is_some_and(signs_the_body),
        Sender::Gitlab => {
            has_a_standard_signature(secret, delivery) == Some(true)
                || header("x-gitlab-token").is_some_and(|token| is_the_same(secret, token))
        }
        Sender::Linear => header("linear-signature").is_some_and(signs_the_body),
    }
}

/// GitLab's signing token, which follows Standard Webhooks.
fn has_a_standard_signature(secret: &str, delivery: &Delivery<'_>) -> Option<bool> {
    let Delivery { header, body } = delivery;
    let key = STANDARD.decode(secret.strip_prefix("whsec_")?).ok()?;
    let prefix = format!("{}.{}.", header("webhook-id")?, header("webhook-timestamp")?);
    let mac = mac(&key, &[prefix.as_bytes(), body])?;
    let tags = header("webhook-signature")?.split(' ').filter_map(|it| it.strip_prefix("v1,"));
    let mut tags = tags.filter_map(|tag| STANDARD.decode(tag).ok());
    Some(tags.any(|tag| mac.clone().verify_slice(&tag).is_ok()))
}

/// Tags are compared in place of the texts, so that not even the secret's length shows.
fn is_the_same(secret: &str, offered: &str) -> bool {
    let key = secret.as_bytes();
    mac(key, &[offered.as_bytes()])
        .is_some_and(|offered| is_the_tag(key, &[key], &offered.finalize().into_bytes()))
}

fn is_the_tag(key: &[u8], parts: &[&[u8]], tag: &[u8]) -> bool {
    mac(key, parts).is_some_and(|mac| mac.verify_slice(tag).is_ok())
}

fn mac(key: &[u8], parts: &[&[u8]]) -> Option<Hmac<Sha256>> {
    let mut mac = Hmac::new_from_slice(key).ok()?;
    parts.iter().for_each(|part| Mac::update(&mut mac, part));
    Some(mac)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example in GitHub's documentation.
    const SECRET: &str = "It's a Secret to Everybody";
    const BODY: &str = "Hello, World!";
    const TAG: &str = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";

    fn check(sender: Sender, secret: &str, headers: &[(&str, &str)], body: &str) -> bool {
        let header = |name: &str| headers.iter().find(|it| it.0 == name).map(|it| it.1);
        holds(sender, secret, &Delivery { header: &header, body: body.as_bytes() })
    }

    #[test]
    fn a_signature_holds_only_whole_and_for_its_sender_secret_and_body() {
        for (sender, name, value) in [
            (Sender::Github, "x-hub-signature-256", format!("sha256={TAG}")),
            (Sender::Gitea, "x-gitea-signature", TAG.into()),
            (Sender::Gitea, "x-forgejo-signature", TAG.to_uppercase()),
            (Sender::Linear, "linear-signature", TAG.into()),
        ] {
            for other in Sender::ALL {
                assert_eq!(check(other, SECRET, &[(name, &value)], BODY), other == sender);
            }
            assert!(!check(sender, "another", &[(name, &value)], BODY));
            assert!(!check(sender, SECRET, &[(name, &value)], "Hello, World?"));
            assert!((0..value.len()).all(|n| !check(sender, SECRET, &[(name, &value[..n])], BODY)));
        }
    }

    #[test]
    fn gitlab_sends_the_secret_itself() {
        let sends = |token| check(Sender::Gitlab, SECRET, &[("x-gitlab-token", token)], BODY);
        assert_eq!([SECRET, &SECRET[..9], ""].map(sends), [true, false, false]);
        assert!(!check(Sender::Gitlab, SECRET, &[], BODY));
    }

    /// The example of Standard Webhooks.
    #[test]
    fn gitlab_signs_the_id_and_the_time_with_the_body() {
        let secret = format!("whsec_{}", "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw");
        let signed = |time, body| {
            let headers = [
                ("webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek"),
                ("webhook-timestamp", time),
                ("webhook-signature", "v1,AAAA v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="),
            ];
            check(Sender::Gitlab, &secret, &headers, body)
        };
        assert!(signed("1614265330", r#"{"test": 2432232314}"#));
        assert!(!signed("1614265331", r#"{"test": 2432232314}"#));
        assert!(!signed("1614265330", "{}"));
    }
}
