//! The tools on a server, as a token's holder. There is no working copy here.

use driveby_engine::commands::{Gossip, GossipLine, Known, Next, NominateAt, TestFile};
use driveby_engine::{Caller, Claims, Code, Command, Error};
use driveby_spool::OneLine;
use serde_json::{Value, json};

use super::handler::{Call, Desk, actions, as_json};
use super::tools::{Arguments, Reach, Verb};
use crate::serve::App;

/// For one request.
#[derive(Clone)]
pub(crate) struct Served {
    pub app: App,
    pub grant: driveby_core::Grant,
    /// What its headers say.
    pub claims: Claims,
}

impl Desk for Served {
    const REACH: Reach = Reach::Served;

    async fn answer(&self, call: Call) -> Result<Value, Error> {
        let (caller, arguments) = (self.caller(&call), &call.arguments);
        let answered = match call.verb {
            Verb::Gossip => self.gossip(&arguments.required("text"), caller).await,
            Verb::Nominate => self.execute(nomination(arguments)?, caller).await.and_then(as_json),
            Verb::Known => {
                let known = Known { text: arguments.required("text") };
                self.execute(known, caller).await.and_then(as_json)
            }
            Verb::Next => self.execute(Next, caller).await.and_then(actions),
        };
        answered.map_err(|error| match error.code {
            Code::NotARepository => Error { hint: "name it as `repo`".into(), ..error },
            _ => error,
        })
    }
}

impl Served {
    fn caller(&self, call: &Call) -> Caller {
        let claims = self.claims.clone();
        let evident = call.is_codex.then(|| "codex".into()).or(call.client.clone());
        let claims = Claims {
            agent: claims.agent.or(evident),
            session: call.session.clone().or(claims.session),
            in_agent_session: true,
            ..claims
        };
        Caller::granted(self.grant.clone(), claims).in_repo(call.arguments.text("repo").as_deref())
    }

    async fn execute<C>(&self, command: C, caller: Caller) -> Result<C::Response, Error>
    where
        C: Command<Response: Send + 'static> + Send + 'static,
    {
        self.app.with_engine(move |engine| command.execute(engine, &caller)).await
    }

    async fn gossip(&self, typed: &str, caller: Caller) -> Result<Value, Error> {
        let hint = "say what got in your way";
        let line = OneLine::new(typed).ok_or(Error::new(Code::Usage, "there is no text", hint))?;
        let lines = vec![GossipLine { text: line.text.clone(), ..<_>::default() }];
        self.app.charge_lines(&caller, lines.len())?;
        let taken = self.execute(Gossip { lines, ..<_>::default() }, caller).await?;
        self.app.metrics.gossip_taken(taken.stored, taken.repeated, taken.refused.len() as u64);
        match taken.refused.first() {
            Some(refused) => Err(Error::new(Code::Usage, &refused.why, hint)),
            None => {
                Ok(json!({"text": line.text, "cut": line.was_cut, "redacted": line.was_redacted}))
            }
        }
    }
}

fn nomination(arguments: &Arguments) -> Result<NominateAt, Error> {
    let test = match (arguments.text("test"), arguments.text("test_text")) {
        (Some(path), Some(text)) => Some(TestFile { path, text, executable: false }),
        (None, None) => None,
        _ => {
            let message = "a server cannot read your files, so a test needs its path and its text";
            return Err(Error::new(Code::Usage, message, "give both `test` and `test_text`"));
        }
    };
    let base = arguments.text("base").map(|id| id.trim().to_lowercase().parse()).transpose();
    let hint = "give what `git rev-parse HEAD` prints, or leave it out";
    Ok(NominateAt {
        base: base.map_err(|_| Error::new(Code::Usage, "`base` is no full commit id", hint))?,
        claim: arguments.required("claim"),
        check: arguments.text("check"),
        run: arguments.text("run"),
        test,
        ..NominateAt::citing(&arguments.required("location"))?
    })
}
