//! DSSE, for one in-toto statement and one Ed25519 signature.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use driveby_core::Digest;
use ed25519_dalek::{Signature, Signer as _, SigningKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PublicKey;

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

/// A payload with a signature that may or may not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Seal {
    pub payload: Vec<u8>,
    pub signer: PublicKey,
    pub signature: Signature,
}

impl Seal {
    pub(super) fn sign(payload: Vec<u8>, key: &SigningKey) -> Self {
        let signature = key.sign(&pre_authentication_encoding(PAYLOAD_TYPE, &payload));
        Self { payload, signer: PublicKey::of(key), signature }
    }

    /// Says nothing of whether the signer is to be trusted.
    pub(super) fn is_intact(&self) -> bool {
        let signed = pre_authentication_encoding(PAYLOAD_TYPE, &self.payload);
        self.signer.signed(&signed, &self.signature)
    }

    /// What the next statement of a proposal names as its `previous`.
    pub(super) fn digest(&self) -> Digest {
        Digest::of(&self.payload)
    }

    pub(super) fn envelope(&self) -> Envelope {
        let sig = STANDARD.encode(self.signature.to_bytes());
        Envelope {
            payload: STANDARD.encode(&self.payload),
            payload_type: PAYLOAD_TYPE.into(),
            signatures: vec![EnvelopeSignature { keyid: self.signer, sig }],
        }
    }
}

/// The JSON form that other DSSE tools read.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload: String,
    payload_type: String,
    signatures: Vec<EnvelopeSignature>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct EnvelopeSignature {
    keyid: PublicKey,
    sig: String,
}

fn pre_authentication_encoding(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    let head = format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len());
    [head.as_bytes(), payload].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_encoding_matches_the_vector_of_the_dsse_specification() {
        assert_eq!(
            pre_authentication_encoding("http://example.com/HelloWorld", b"hello world"),
            b"DSSEv1 29 http://example.com/HelloWorld 11 hello world"
        );
        assert_eq!(pre_authentication_encoding("é", "ü".as_bytes()), "DSSEv1 2 é 2 ü".as_bytes());
    }

    #[test]
    fn a_seal_holds_only_for_its_payload_and_its_signer() {
        let seal = Seal::sign(b"{}".into(), &SigningKey::from_bytes(&[1; 32]));
        let stranger = PublicKey::of(&SigningKey::from_bytes(&[2; 32]));
        assert!(seal.is_intact());
        assert!(!Seal { payload: b"{ }".into(), ..seal.clone() }.is_intact());
        assert!(!Seal { signer: stranger, ..seal }.is_intact());
    }
}
