//! Each attempt on a thread that knows nothing of the store. It ends with the process.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::mpsc::Sender;

use driveby_attempt::Work;
use driveby_core::AttemptId;
use driveby_store::Transaction;

use super::{Memo, News, Order, Release, Runner, faulted, run};
use crate::{Engine, Result, STACK_BYTES};

pub(crate) struct InProcess {
    news: Sender<News>,
    orders: RefCell<HashMap<AttemptId, Order>>,
}

impl InProcess {
    pub(crate) fn new(news: Sender<News>) -> Self {
        Self { news, orders: RefCell::default() }
    }
}

impl Runner for InProcess {
    fn is_remote(&self) -> bool {
        false
    }

    fn book(&self, _: &Transaction<'_>, _: AttemptId, _: &Memo) -> Result<()> {
        Ok(())
    }

    fn order(&self, _: &Transaction<'_>, attempt: AttemptId, order: Order) -> Result<()> {
        self.orders.borrow_mut().insert(attempt, order);
        Ok(())
    }

    fn start(&self, engine: &Engine, attempt: AttemptId) -> Result<()> {
        let (machine, news) = (engine.machine()?, self.news.clone());
        let Some(Order { spec, work, .. }) = self.orders.borrow_mut().remove(&attempt) else {
            let why = "it was meant for a worker, and no carrier is configured any more";
            let _ = news.send(News::Dropped(attempt, why.into()));
            return Ok(());
        };
        if let Work::FixBuiltin { tasks, .. } = &work {
            engine.step(&format!("fixing and proving {} of the findings", tasks.len()));
        }
        let fly = move || {
            let progress = |doing: &str| drop(news.send(News::Step(doing.into())));
            let report = run(&spec, &work, &machine.host(&progress));
            let _ = news.send(News::Ended(attempt, report.into()));
        };
        if let Err(cause) = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(fly) {
            let report = faulted(format!("cannot start a thread: {cause}"));
            let _ = self.news.send(News::Ended(attempt, report.into()));
        }
        Ok(())
    }

    fn release(&self, _: AttemptId, _: Release) {}
}
