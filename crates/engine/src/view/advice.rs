//! Why a finding stands where it does, and what moves it on.

use driveby_core::{Cause, Check, Finding, FindingId, Hold, Status};

pub(super) fn reason(finding: &Finding, paused: bool) -> Option<String> {
    match finding.status {
        Status::New if paused => Some(format!("{} is paused for flooding", finding.nominator)),
        Status::New => Some("over the hourly limit on nominations".into()),
        _ => finding.status.reason(),
    }
}

pub(super) fn next_for_a_pull(id: FindingId, url: Option<&str>) -> String {
    match url {
        Some(url) => format!("merging {url} lands it; `driveby dismiss {id}` declines it"),
        None => "`driveby run --once` opens its pull request".into(),
    }
}

pub(super) fn next(finding: &Finding, paused: bool) -> Option<String> {
    let id = finding.id;
    let is_builtin = matches!(finding.check, Some(Check::Builtin(_)));
    Some(match &finding.status {
        Status::New if paused => {
            let account = finding.nominator.account();
            format!("it waits until a person runs `driveby resume {account}`")
        }
        Status::New => format!("it waits its turn; `driveby release {id}` lets it in now"),
        Status::Queued { .. } => "`driveby run --once` takes it up, as the limits allow".into(),
        Status::Opinion { .. } => "nothing will be fixed unless it is nominated with a check that \
                                   fails: --check NAME or --run COMMAND"
            .into(),
        Status::Bounced { advice: Some(advice), .. }
            if finding.check.is_none() && finding.inquiry.is_none() =>
        {
            advice.clone()
        }
        Status::Bounced { advice: Some(advice), .. } => {
            format!("{advice}; or `driveby retry {id}`")
        }
        Status::Bounced { .. } if is_builtin => {
            "if it is a defect all the same, nominate it with --run COMMAND".into()
        }
        Status::Bounced { .. } => {
            format!("mend the check and nominate it again, or `driveby retry {id}`")
        }
        Status::Duplicate { of } => format!("`driveby show {of}` follows the work"),
        Status::Reported { issue } => {
            format!("{} has it; `driveby retry {id}` triages it again", issue.url)
        }
        Status::Held { hold } => match hold {
            Hold::CannotRun { remedy, .. } => format!("{remedy}; then `driveby retry {id}`"),
            Hold::Sensitive { releasable: true, .. } => format!(
                "read the patch with `driveby show {id}`; `driveby release {id}` approves it"
            ),
            Hold::Sensitive { .. } => {
                format!("it cannot be released: fix it by hand, or `driveby dismiss {id}`")
            }
            Hold::ForAPerson { cause: Cause::Draft(_), .. } => format!(
                "read it with `driveby show {id}`; `driveby release {id}` approves the issue and \
                 the work; `driveby dismiss {id}` drops it"
            ),
            Hold::ForAPerson { cause, .. } if cause.is_releasable() => format!(
                "`driveby release {id}` lets an agent at it; `driveby dismiss {id}` drops it"
            ),
            Hold::ForAPerson { .. } => {
                format!("it cannot be released: fix it by hand, or `driveby dismiss {id}`")
            }
            Hold::NoFix { .. } => format!("fix it by hand, or `driveby dismiss {id}`"),
            Hold::OutOfAttempts { .. } | Hold::NoVerdict { .. } => {
                format!("`driveby retry {id}` or `driveby dismiss {id}`")
            }
        },
        Status::Refused { .. } if finding.last_attempt.is_none() && finding.inquiry.is_some() => {
            "edit its issue, to say only what is wrong".into()
        }
        Status::Refused { .. } if finding.last_attempt.is_none() => {
            "nominate it again, saying only what is wrong".into()
        }
        Status::Refused { .. } => {
            format!("`driveby show {id}` has the details; `driveby retry {id}` tries again")
        }
        Status::Proposed { branch, .. } => {
            format!("`git merge {branch}` lands it; `driveby dismiss {id}` declines it")
        }
        Status::Declined { .. } | Status::Reverted { .. } if finding.check.is_some() => {
            format!("it stays out unless a person runs `driveby retry {id}`")
        }
        _ => return None,
    })
}
