use std::fs;
use std::num::NonZeroUsize;

use driveby_cluster::{DamagedVector, Embedder, MINI_LM, ModelError, Vector};

use crate::stream::{FULL_DISK, LEXICAL, MODEL, model_directory};

/// Texts, and the vectors that onnxruntime 1.32 and `tokenizers` give them, in thousandths.
const REFERENCE: &str = include_str!("reference.jsonl");

#[test]
fn vectors_agree_with_onnxruntime() {
    for row in REFERENCE.lines() {
        let (text, expected): (String, Vec<f32>) = serde_json::from_str(row).unwrap();
        let actual = MODEL.embed(&text).unwrap().to_floats();
        let cosine: f32 = actual.iter().zip(expected).map(|(a, b)| a * b / 1000.0).sum();
        assert!(cosine > 0.985, "{cosine} for {text}");
    }
}

#[test]
fn a_vector_depends_on_neither_its_company_nor_the_threads() {
    let embedder = Embedder::load(&model_directory()).unwrap();
    let texts: Vec<_> = (0..21).map(|more| FULL_DISK[more % 3].repeat(more % 8)).collect();
    let together = embedder.with_threads(NonZeroUsize::new(2).unwrap()).embed_all(&texts);
    let alone: Vec<_> = texts.iter().map(|text| MODEL.embed(text).unwrap()).collect();
    assert_eq!(together.unwrap(), alone);
}

#[test]
fn a_model_that_is_not_the_pinned_one_is_run_by_its_graph() {
    let copy = tempfile::tempdir().unwrap();
    fs::copy(model_directory().join("tokenizer.json"), copy.path().join("tokenizer.json")).unwrap();
    let weights = fs::read(model_directory().join("onnx/model_quantized.onnx")).unwrap();
    let remark = b"\x32\x01x";
    fs::write(copy.path().join("model.onnx"), [&weights[..], remark].concat()).unwrap();
    let other = Embedder::load(copy.path()).unwrap();
    assert_ne!(other.id(), MODEL.id());
    for text in FULL_DISK {
        let [ours, theirs] = [&*MODEL, &other].map(|it| it.embed(text).unwrap().to_floats());
        assert!(ours.iter().zip(theirs).map(|(a, b)| a * b).sum::<f32>() > 0.985, "{text}");
    }
}

#[test]
fn any_text_has_a_finite_vector_that_survives_storage() {
    for text in ["", "\0\u{200b}", "İ🦀\u{301}", &"x".repeat(1 << 20), &"a ".repeat(5000)] {
        for embedder in [&*MODEL, &*LEXICAL] {
            let vector = embedder.embed(text).unwrap();
            assert!(vector.similarity(&vector).is_finite());
            assert_eq!(Vector::from_bytes(&vector.to_bytes()), Ok(vector));
        }
    }
    assert_eq!(Vector::from_bytes(&[1; 20]), Err(DamagedVector));
    assert_eq!(Vector::from_bytes(&[255; 456]), Err(DamagedVector));
}

#[test]
fn a_directory_is_checked_and_its_id_follows_its_content() {
    let copy = tempfile::tempdir().unwrap();
    let load = || Embedder::load(copy.path());
    assert!(matches!(load(), Err(ModelError::Missing(_))));
    let [tokenizer, weights] = ["tokenizer.json", "model.onnx"].map(|name| copy.path().join(name));
    let vocabulary = fs::read_to_string(model_directory().join("tokenizer.json")).unwrap();
    fs::write(&tokenizer, &vocabulary).unwrap();
    fs::write(&weights, "not a model").unwrap();
    assert!(matches!(load(), Err(ModelError::Unusable { file, .. }) if file == weights));
    fs::copy(model_directory().join("onnx/model_quantized.onnx"), &weights).unwrap();
    assert_eq!(load().unwrap().id(), MODEL.id());
    fs::write(&tokenizer, vocabulary.replace("[unused1]", "[other]")).unwrap();
    assert_ne!(load().unwrap().id(), MODEL.id());
    let from_windows = driveby_core::Encoding::Utf16Le.encode(&vocabulary.replace('\n', "\r\n"));
    fs::write(&tokenizer, from_windows.unwrap()).unwrap();
    let floats =
        |embedder: &Embedder| embedder.embed("The café’s disk is full").unwrap().to_floats();
    assert_eq!(floats(&load().unwrap()), floats(&MODEL));
    assert!(LEXICAL.id().is_lexical() && !MODEL.id().is_lexical());
}

#[test]
fn the_tests_use_the_model_that_users_get() {
    let script = include_str!("../../../../scripts/fetch-model");
    assert!(script.contains(&format!("{}/resolve/{}", MINI_LM.repository, MINI_LM.revision)));
    for file in MINI_LM.files {
        assert!(script.contains(&format!("{} {}", file.name, file.sha256)));
        assert_eq!(fs::metadata(model_directory().join(file.name)).unwrap().len(), file.bytes);
    }
}
