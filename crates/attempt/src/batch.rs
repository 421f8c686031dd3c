//! Fixing what the built-in checks find, in batches that are each proved as a whole.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use driveby_checks::{Defect, Inspection, Inspector, Remedy};
use driveby_core::{
    Builtin, CheckRun, CitedFile, Document, FileChange, FileVersion, FindingId, FixedBy, Hold,
    Judgement, Patch, Proof, RepoPath, Scope, Verdict, Verified,
};
use driveby_gate::Gate;

use crate::builtin::{Sighting, inspector, sight};
use crate::lab::{Blocked, Lab};
use crate::reading::for_approval;
use crate::report::strictest_reasons;
use crate::review::review;
use crate::{Batch, BuiltinTask, Context, Fault, Fix, Report, Setback};

pub(crate) fn fix(
    context: &Context<'_>,
    tasks: &[BuiltinTask],
    batch_size: usize,
    max_batches: usize,
) -> Result<Report, Fault> {
    let mut report = Report::default();
    let sightings = sight(&context.base, tasks, &mut report)?;
    let mut fixer = Fixer::prepare(context, &sightings)?;

    let mut groups: Vec<Vec<Candidate<'_>>> = Vec::new();
    for sighting in &sightings {
        if groups.iter().filter(|group| group.len() == batch_size).count() == max_batches {
            break;
        }
        let candidate = match fixer.candidate(sighting, &mut report)? {
            Ok(candidate) => candidate,
            Err(setback) => {
                report.setbacks.push((sighting.task.task.finding, setback));
                continue;
            }
        };
        match groups.iter_mut().find(|group| group.len() < batch_size && candidate.joins(&group[0]))
        {
            Some(group) => group.push(candidate),
            None => groups.push(vec![candidate]),
        }
    }
    for group in &groups {
        // The rest waits for a share of its own, rather than have its review cut off.
        let tokens = context.spec.tokens;
        if report.batches.len() == max_batches || context.meter.left_of(tokens) < tokens / 2 {
            break;
        }
        match fixer.settle(group, &mut report) {
            // What has been reviewed is kept. If the outage lasts, the next attempt reports it.
            Err(Fault::Outage(_)) if !report.batches.is_empty() => break,
            settled => settled?,
        }
    }
    Ok(report)
}

/// A reproduced defect whose fix, taken alone, the gate does not refuse.
struct Candidate<'a> {
    sighting: &'a Sighting<'a>,
    defect: Defect,
    before: [CheckRun; 2],
    gate: Judgement,
}

impl Candidate<'_> {
    fn finding(&self) -> FindingId {
        self.sighting.task.task.finding
    }

    /// A sensitive patch is approved by its digest, so it stays alone.
    fn joins(&self, other: &Self) -> bool {
        self.gate.verdict < Verdict::Sensitive
            && self.sighting.task.check == other.sighting.task.check
            && self.sighting.task.group == other.sighting.task.group
            && (self.gate.class, self.gate.verdict) == (other.gate.class, other.gate.verdict)
    }
}

struct Fixer<'a> {
    context: &'a Context<'a>,
    gate: Gate<'a>,
    inspectors: BTreeMap<Builtin, Box<dyn Inspector + 'a>>,
    on_base: HashMap<(Builtin, RepoPath), [Inspection; 2]>,
    lab: OnceCell<Result<Lab<'a>, Blocked>>,
}

impl<'a> Fixer<'a> {
    fn prepare(context: &'a Context<'a>, sightings: &[Sighting<'_>]) -> Result<Self, Fault> {
        let paths_for = |checks: &[Builtin]| {
            let cited = sightings.iter().filter(|sighting| checks.contains(&sighting.task.check));
            let mut paths: Vec<_> = cited.map(|sighting| &sighting.file.path).collect();
            paths.sort_unstable();
            paths.dedup();
            paths
        };
        let mut inspectors = BTreeMap::new();
        for (check, paths) in Builtin::ALL.map(|check| (check, paths_for(&[check]))) {
            if !paths.is_empty() {
                inspectors
                    .entry(check)
                    .or_insert(inspector(check, &context.base))
                    .prepare(&paths)?;
            }
        }
        let gate = Gate::new(&context.base, &context.spec.policy);
        gate.prepare(&paths_for(&Builtin::ALL))?;
        Ok(Self { context, gate, inspectors, on_base: HashMap::new(), lab: OnceCell::new() })
    }

    fn inspect_twice(
        &self,
        check: Builtin,
        path: &RepoPath,
        text: &str,
    ) -> Result<[Inspection; 2], Fault> {
        let inspector = &self.inspectors[&check];
        Ok([inspector.inspect(path, text)?, inspector.inspect(path, text)?])
    }

    fn candidate<'s>(
        &mut self,
        sighting: &'s Sighting<'s>,
        report: &mut Report,
    ) -> Result<Result<Candidate<'s>, Setback>, Fault> {
        let (check, file) = (sighting.task.check, &*sighting.file);
        let key = (check, file.path.clone());
        if !self.on_base.contains_key(&key) {
            self.on_base.insert(key.clone(), self.inspect_twice(check, &file.path, &file.text)?);
        }
        let runs = &self.on_base[&key];
        let [Some(defect), Some(_)] = runs.each_ref().map(|run| sighting.defect_in(run)) else {
            return Ok(Err(sighting.passed(&runs[0])));
        };
        report.reproduced.push(sighting.reproduced());

        let Some(change) = change(file, [&defect.remedy]) else {
            let why = match &defect.remedy {
                Remedy::Unclear(why) => why,
                Remedy::Replace { .. } => "the file's encoding cannot carry the fix",
            };
            let why = format!("{}: {why}", defect.claim);
            return Ok(Err(Setback::held(Hold::NoFix { why }, None)));
        };
        let patch = Patch { changes: vec![change] };
        let gate = self.gate.judge(&patch, &Scope::Paths(vec![file.path.clone()]))?;
        let before = runs.each_ref().map(|run| sighting.run_of(run));
        let refusal = Setback::refusal(&gate, &patch);
        Ok(refusal.map_or(Ok(Candidate { sighting, defect: defect.clone(), before, gate }), Err))
    }

    /// Adds to the report a batch of all in the group that are proved and pass review.
    fn settle(&self, group: &[Candidate<'_>], report: &mut Report) -> Result<(), Fault> {
        let (members, mut fixes) =
            self.prove_all_that_can_be(&group.iter().collect::<Vec<_>>(), report)?;
        let Some((first, fix)) = members.first().zip(fixes.first()) else { return Ok(()) };
        if let Some(hold) =
            Setback::awaiting_release(&first.sighting.task.task, &fix.patch, &fix.proof)
        {
            report.setbacks.push((fix.finding, hold));
            return Ok(());
        }
        let check = format!("driveby's built-in {} check", first.sighting.task.check.name());
        let (mut passed, mut reviewer) = (Vec::new(), None);
        for (&member, ruling) in members.iter().zip(review(self.context, &check, &fixes)?) {
            match ruling {
                Ok(go) => {
                    passed.push(member);
                    reviewer = go;
                }
                Err(setback) => report.setbacks.push((member.finding(), setback)),
            }
        }
        if passed.len() < members.len() {
            (_, fixes) = self.prove_all_that_can_be(&passed, report)?;
        }
        if !fixes.is_empty() {
            fixes.iter_mut().for_each(|fix| fix.proof.review.clone_from(&reviewer));
            report.batches.push(Batch {
                class: first.gate.class,
                verdict: first.gate.verdict,
                fixes,
            });
        }
        Ok(())
    }

    /// Proves the whole group, or else halves what fails until the members to drop are known.
    fn prove_all_that_can_be<'c>(
        &self,
        group: &[&'c Candidate<'c>],
        report: &mut Report,
    ) -> Result<(Vec<&'c Candidate<'c>>, Vec<Fix>), Fault> {
        let (mut kept, mut fixes) = (Vec::new(), Vec::new());
        let mut untried = vec![group];
        while let Some(part) = untried.pop() {
            let members = [&kept, part].concat();
            match self.prove(&members)? {
                Ok(proved) => (kept, fixes) = (members, proved),
                Err(Setback::Failed { .. }) if part.len() > 1 => {
                    let (first, second) = part.split_at(part.len() / 2);
                    untried.extend([second, first]);
                }
                Err(setback) => {
                    report
                        .setbacks
                        .extend(part.iter().map(|lost| (lost.finding(), setback.clone())));
                }
            }
        }
        Ok((kept, fixes))
    }

    fn prove(&self, members: &[&Candidate<'_>]) -> Result<Result<Vec<Fix>, Setback>, Fault> {
        let failed = |why: String| Ok(Err(Setback::Failed { why, output: None }));
        let Some(first) = members.first() else { return Ok(Ok(Vec::new())) };
        let Some(patches) = one_after_another(members) else {
            return failed("its fix overlaps another".into());
        };
        let whole = patches.iter().fold(Patch::default(), Patch::then);
        // A lone member has been judged already.
        if members.len() > 1 {
            let gate = self.gate.judge(&whole, &Scope::of(&whole))?;
            if gate.verdict > first.gate.verdict {
                return failed(format!("with its batch: {}", strictest_reasons(&gate)));
            }
        }

        let mut patched = HashMap::new();
        for FileChange { path, after, .. } in &whole.changes {
            let text = after.as_ref().and_then(FileVersion::text).unwrap_or_default();
            patched.insert(path, self.inspect_twice(first.sighting.task.check, path, &text)?);
        }
        let mut passes = Vec::new();
        for Candidate { sighting, defect, .. } in members {
            let runs = patched
                .get(&defect.path)
                .map(|runs| runs.each_ref().map(|run| sighting.run_of(run)));
            match runs.filter(|runs| runs.iter().all(|run| run.exit_code == 0)) {
                Some(runs) => passes.push(runs),
                None => return failed("the check does not pass with the patch".into()),
            }
        }

        Ok(self.verify(&whole)?.map(|verify| {
            let proved = members.iter().zip(patches).zip(passes);
            let fixes = proved.map(|((member, patch), after)| Fix {
                finding: member.finding(),
                summary: Some(member.defect.claim.clone()),
                test: Patch::default(),
                proof: Proof {
                    base: self.context.spec.base.clone(),
                    before: member.before.clone(),
                    after,
                    verify,
                    gate: member.gate.clone(),
                    fixed_by: FixedBy::Builtin,
                    review: None,
                    patch_digest: patch.digest(),
                    diff: for_approval(&patch.to_diff()),
                    worker: None,
                },
                patch,
            });
            fixes.collect()
        }))
    }

    /// Only a `verify` command runs the repository's code, so only it needs the sandbox.
    fn verify(&self, patch: &Patch) -> Result<Result<Verified, Setback>, Fault> {
        if self.context.spec.verify.is_none() {
            return Ok(Ok(Verified::NotConfigured));
        }
        let lab = match self.lab.get() {
            Some(lab) => lab,
            None => {
                let opened = Lab::open(self.context)?;
                self.lab.get_or_init(|| opened)
            }
        };
        lab.as_ref().map_or_else(|blocked| Ok(Err(blocked.hold())), |lab| lab.verify(patch))
    }
}

fn change<'a>(
    file: &CitedFile,
    remedies: impl IntoIterator<Item = &'a Remedy>,
) -> Option<FileChange> {
    let bytes = Remedy::apply_all(remedies, &Document::decode(&file.version.bytes)?)?;
    let after = FileVersion { mode: file.version.mode, bytes };
    Some(FileChange {
        path: file.path.clone(),
        before: Some(file.version.clone()),
        after: Some(after),
    })
}

/// One patch for each member, which applies after those of the members before it.
fn one_after_another(members: &[&Candidate<'_>]) -> Option<Vec<Patch>> {
    let mut latest = HashMap::new();
    let patches = members.iter().enumerate().map(|(index, member)| {
        let file = &*member.sighting.file;
        let so_far = members[..=index].iter().filter(|other| other.defect.path == file.path);
        let mut change = change(file, so_far.map(|other| &other.defect.remedy))?;
        change.before = latest.insert(&file.path, change.after.clone()).unwrap_or(change.before);
        Some(Patch { changes: vec![change] })
    });
    patches.collect()
}
