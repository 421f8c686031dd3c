//! `driveby clusters --from`: clusters a file of lines, and stores nothing.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use driveby_cluster::{Clustering, LineId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Caller, Code, Command, Engine, Error, Result};

const MOST_MEBIBYTES: u64 = 64;
const MOST_LINES: usize = 250_000;
const LINES_PER_STEP: usize = 1024;
const FORMAT: &str =
    r#"give one JSON object a line, such as {"id": 1, "text": "the build is slow"}"#;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClusterFile {
    pub file: PathBuf,
}

/// In the order of the file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Assignments(pub Vec<Assignment>);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Assignment {
    /// A string or a number, as it was given.
    pub id: Value,
    /// Numbered from 1 in order of first appearance. Not the id of a stored cluster.
    pub cluster: usize,
}

impl Command for ClusterFile {
    type Response = Assignments;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Assignments> {
        let rows = read(&caller.dir.join(&self.file)).and_then(|bytes| parse(&bytes));
        let (ids, texts) = rows.map_err(|error| error.about(&self.file.to_string_lossy()))?;
        if texts.is_empty() {
            return Ok(Assignments(Vec::new()));
        }
        let clustering = cluster(engine, &texts)?;
        let mut numbers = HashMap::new();
        let assignments = (0..).zip(ids).map(|(line, id)| {
            let next = numbers.len() + 1;
            let cluster = *numbers.entry(clustering.cluster_of(LineId(line))).or_insert(next);
            Assignment { id, cluster }
        });
        Ok(Assignments(assignments.collect()))
    }
}

/// One part is clustered while the next is embedded.
fn cluster(engine: &Engine, texts: &[String]) -> Result<Clustering> {
    let embedder = &*engine.embedder()?;
    let mut clustering = Clustering::new(embedder.id());
    thread::scope(|scope| {
        let (sender, embedded) = mpsc::sync_channel(1);
        let mut parts = texts.chunks(LINES_PER_STEP);
        scope.spawn(move || parts.try_for_each(|part| sender.send(embedder.embed_all(part))));
        let mut lines = (0..).map(LineId).zip(texts);
        for (vectors, done) in embedded.into_iter().zip((0..).step_by(LINES_PER_STEP)) {
            engine.step(&format!("Clustering line {} of {}", done + 1, texts.len()));
            for (vector, (line, text)) in vectors.map_err(Error::fault)?.into_iter().zip(&mut lines)
            {
                clustering.add(line, text, vector).map_err(Error::fault)?;
            }
        }
        Ok(clustering)
    })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MOST_MEBIBYTES << 20);
    File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)).map_err(
        |cause| {
            Error::new(
                Code::NotFound,
                format!("cannot read it: {cause}"),
                "name a file of JSON lines",
            )
        },
    )?;
    if bytes.len() as u64 > limit {
        return Err(too_large(format!("it is larger than {MOST_MEBIBYTES} MiB")));
    }
    Ok(bytes)
}

fn too_large(message: String) -> Error {
    Error::new(Code::TooLarge, message, "cluster a part of it")
}

fn parse(bytes: &[u8]) -> Result<(Vec<Value>, Vec<String>)> {
    let (mut ids, mut texts, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
    for (line, number) in bytes.split(|&byte| byte == b'\n').zip(1..) {
        let bad = |why: &str, hint| Error::new(Code::Usage, format!("line {number}: {why}"), hint);
        let line = str::from_utf8(line).map_err(|_| bad("it is not UTF-8", "save it as UTF-8"))?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let (id, text) = row(line).map_err(|why| bad(&why, FORMAT))?;
        // Whoever reads the answer may well take 1 and "1" for the same id.
        let name = id.as_str().map_or_else(|| id.to_string(), String::from);
        if let Some(earlier) = seen.insert(name, number) {
            return Err(bad(
                &format!("its id is that of line {earlier}"),
                "give each line its own",
            ));
        }
        if ids.len() == MOST_LINES {
            return Err(too_large(format!("it has more than {MOST_LINES} lines")));
        }
        ids.push(id);
        texts.push(text);
    }
    Ok((ids, texts))
}

fn row(line: &str) -> Result<(Value, String), String> {
    let mut fields = match serde_json::from_str(line) {
        Ok(Value::Object(fields)) => fields,
        Ok(_) => return Err("it is not a JSON object".into()),
        Err(cause) => return Err(format!("it is not JSON, at column {}", cause.column())),
    };
    match (fields.remove("id"), fields.remove("text")) {
        (Some(id @ (Value::String(_) | Value::Number(_))), Some(Value::String(text))) => {
            Ok((id, text))
        }
        (Some(Value::String(_) | Value::Number(_)), _) => Err(r#""text" must be a string"#.into()),
        _ => Err(r#""id" must be a string or a number"#.into()),
    }
}
