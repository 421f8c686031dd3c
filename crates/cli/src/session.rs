//! What a command is carried out with.

use std::path::PathBuf;

use driveby_engine::{Caller, Code, Command, Engine, Error};

use crate::render::Render;
use crate::terminal::Terminal;

pub(crate) struct Session<'a> {
    pub engine: Engine,
    pub caller: Caller,
    pub terminal: &'a Terminal,
}

impl<'a> Session<'a> {
    pub(crate) fn open(dir: Option<PathBuf>, terminal: &'a Terminal) -> Result<Self, Error> {
        let progress = terminal.clone();
        Ok(Self {
            engine: Engine::for_a_user(move |news| progress.progress(news))?,
            caller: Caller::from_environment(directory(dir)?),
            terminal,
        })
    }

    /// Prints the response, and says whether it is a yes.
    pub(crate) fn call<C: Command<Response: Render> + 'static>(
        &self,
        command: C,
    ) -> Result<bool, Error> {
        Ok(self.terminal.print(&self.engine.dispatch(command, &self.caller)?))
    }
}

pub(crate) fn directory(given: Option<PathBuf>) -> Result<PathBuf, Error> {
    let given = given.unwrap_or_else(|| ".".into());
    given.canonicalize().ok().filter(|dir| dir.is_dir()).ok_or_else(|| {
        let message = format!("there is no directory {}", given.display());
        Error::new(Code::Usage, message, "pass one that exists with -C DIR")
    })
}
