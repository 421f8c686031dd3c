//! The JSON that others build on. A line that leaves a snapshot, or changes, breaks their code; one
//! that is added is a new promise. `INSTA_UPDATE=always` records it.

mod commands;
mod protocols;
mod shape;
