//! An examiner with no disk or process: trees are maps, and a command is a question about one.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use loopdex_backlog::Task;
use loopdex_git::{Candidate, Change, Entry, FileDiff, Hooks, Line, Oid, Patch};
use loopdex_journal::Step;
use loopdex_role::{Review, Verdict};
use loopdex_verify::{CommandResult, Executor, Fate, Outcome, TableExecutor};

use crate::digest::digest;
use crate::executor::{Prompter, Reaction, Rehearsal, Speaker, Stage};
use crate::gates::{Examiner, commands_of};
use crate::halt::{Flow, Halt};

pub(super) type Files = BTreeMap<String, String>;

pub(super) struct Pretend {
    base: Files,
    pub(super) files: Files,
    pub(super) hook: fn(&mut Files) -> Hooks,
    pub(super) verdict: Verdict,
    pub(super) set_aside: Vec<String>,
    pub(super) steps: Vec<Step>,
    pub(super) checks: Vec<String>,
    flags: Vec<String>,
    /// Trees as JSON, and the texts of files.
    objects: RefCell<HashMap<Oid, String>>,
}

impl Pretend {
    /// Each file is written `path=text`. `edits` go on top of `base`.
    pub(super) fn new(base: &[&str], edits: &[&str]) -> Self {
        let file =
            |file: &&str| file.split_once('=').map(|(path, text)| (path.into(), text.into()));
        let files = base.iter().chain(edits).filter_map(file).collect();
        let (base, hook) = (base.iter().filter_map(file).collect(), |_: &mut Files| Hooks::None);
        let (set_aside, steps, checks, flags, objects) = Default::default();
        Self { base, files, hook, verdict: Verdict::Pass, set_aside, steps, checks, flags, objects }
    }

    fn store(&self, text: &str) -> Oid {
        let id = Oid::parse(&digest(text.as_bytes())[..40]).unwrap();
        self.objects.borrow_mut().insert(id.clone(), text.into());
        id
    }

    fn text(&self, entry: Option<&Entry>) -> String {
        entry.map(|entry| self.objects.borrow()[&entry.oid].clone()).unwrap_or_default()
    }

    pub(super) fn id(&self, files: &Files) -> Oid {
        self.store(&serde_json::to_string(files).unwrap())
    }

    fn files_of(&self, tree: &Oid) -> Files {
        serde_json::from_str(&self.objects.borrow()[tree]).unwrap()
    }
}

/// `grep TEXT FILE` looks for the text, and `sh FILE` passes if each line of the file does.
fn passes(files: &Files, command: &str) -> bool {
    match command.split(' ').collect::<Vec<_>>()[..] {
        ["grep", text, path] => files.get(path).is_some_and(|found| found.contains(text)),
        ["sh", path] => {
            files.get(path).is_some_and(|lines| lines.lines().all(|line| passes(files, line)))
        }
        _ => command == "true",
    }
}

impl Executor for Pretend {
    type Tree = Oid;
    type Error = Halt;

    fn run(&mut self, tree: &Oid, commands: &[String]) -> Flow<Vec<CommandResult>> {
        let Ok(results) = TableExecutor(&mut passes).run(&self.files_of(tree), commands);
        Ok(results)
    }
}

impl Examiner for Pretend {
    fn base(&self) -> Oid {
        self.id(&self.base)
    }

    fn tree(&self) -> Oid {
        self.id(&self.files)
    }

    fn freeze(&mut self) -> Flow<Candidate> {
        let changes = self.changes(&self.base(), &self.tree())?;
        Ok(Candidate { tree: self.tree(), changes, ..Candidate::default() })
    }

    fn diff(&self, changes: &[Change]) -> Flow<Vec<FileDiff>> {
        let only_in = |one: &str, other: &str| {
            let lines = (1..).zip(one.lines()).filter(|(_, line)| !other.contains(line));
            lines.map(|(number, text)| Line { number, text: text.into() }).collect()
        };
        let diff = |change: &Change| {
            let (old, new) = (self.text(change.old.as_ref()), self.text(change.new.as_ref()));
            let (added, removed) = (only_in(&new, &old), only_in(&old, &new));
            FileDiff { change: change.clone(), added, removed, ..FileDiff::default() }
        };
        Ok(changes.iter().map(diff).collect())
    }

    fn apply(&self, tree: &Oid, changes: &[Change]) -> Flow<Oid> {
        let mut files = self.files_of(tree);
        for Change { path, new, .. } in changes {
            files.remove(path);
            files.extend(new.as_ref().map(|entry| (path.clone(), self.text(Some(entry)))));
        }
        Ok(self.id(&files))
    }

    fn show(&mut self, tree: &Oid) -> Flow {
        self.files = self.files_of(tree);
        Ok(())
    }

    fn read(&self, tree: &Oid, path: &str) -> Option<String> {
        self.files_of(tree).remove(path)
    }

    fn take_fixes(&mut self) -> Vec<Change> {
        Vec::new()
    }

    fn base_contains(&self, text: &str) -> bool {
        self.base.values().any(|found| found.contains(text))
    }

    fn base_files_with(&self, words: &[&str]) -> Flow<Vec<String>> {
        let found =
            self.base.iter().filter(|(_, text)| words.iter().any(|word| text.contains(word)));
        Ok(found.map(|(path, _)| path.clone()).collect())
    }

    fn hook_paths(&self) -> Vec<String> {
        Vec::new()
    }

    fn run_hooks(&mut self, _: &str) -> Flow<Hooks> {
        Ok((self.hook)(&mut self.files))
    }

    fn can_confine_critic(&self) -> bool {
        false
    }

    fn has(&self, tree: &Oid, path: &str) -> bool {
        self.read(tree, path).is_some()
    }

    fn checks(&mut self, task: &Task) -> Vec<String> {
        self.checks.iter().filter(|_| task.checks).cloned().collect()
    }

    fn drop_check(&mut self, _: &Outcome) -> Flow {
        Ok(())
    }

    fn first_tests(&self) -> &[String] {
        &[]
    }

    fn work_of(&mut self, _: &str) -> Option<Patch> {
        None
    }

    fn may_improvise(&self, _: &[String]) -> bool {
        false
    }

    fn try_claim(&mut self, _: &str) -> Flow<Result<CommandResult, String>> {
        Ok(Err(String::new()))
    }

    fn rehearse(&mut self, _: &[CommandResult], commands: &[String], _: bool) -> Flow<Rehearsal> {
        let results = self.run(&self.tree(), commands)?;
        Ok(Rehearsal::Passed(Stage {
            results,
            terms: Ok(Default::default()),
            passes_unbuilt: false,
            rebuild: Default::default(),
        }))
    }

    fn try_planted(
        &mut self,
        stage: &Stage,
        tree: &Oid,
        _: Option<Instant>,
    ) -> Flow<Option<Reaction>> {
        let survives =
            self.run(tree, &commands_of(&stage.results))?.iter().all(CommandResult::passed);
        let fate = if survives { Fate::Survived } else { Fate::Caught };
        Ok(Some(Reaction { fate, failed: Vec::new() }))
    }

    fn end_probes(&mut self, _: &Stage) -> Flow {
        Ok(())
    }

    fn run_unbuilt(&mut self, tree: &Oid, commands: &[String]) -> Flow<Vec<CommandResult>> {
        self.run(tree, commands)
    }

    fn changes(&self, from: &Oid, to: &Oid) -> Flow<Vec<Change>> {
        let (from, to) = (self.files_of(from), self.files_of(to));
        let entry = |text: &String| Entry { oid: self.store(text), ..Entry::default() };
        let paths: BTreeSet<_> = from.keys().chain(to.keys()).cloned().collect();
        let changes = paths.into_iter().map(|path| {
            let (old, new) = (from.get(&path).map(entry), to.get(&path).map(entry));
            Change { path, old, new }
        });
        Ok(changes.filter(|change| change.old != change.new).collect())
    }

    fn with_file(&self, tree: &Oid, path: &str, text: &str) -> Flow<Oid> {
        let mut files = self.files_of(tree);
        files.insert(path.into(), text.into());
        Ok(self.id(&files))
    }

    fn ask_critic(&mut self, _: Speaker, _: Prompter) -> Flow<Review> {
        let (reason, criteria, findings, dismissed) = Default::default();
        Ok(Review { verdict: self.verdict.clone(), reason, criteria, findings, dismissed })
    }

    fn set_aside(&self) -> Vec<String> {
        self.set_aside.clone()
    }

    fn enter(&mut self, step: Step) -> Flow {
        self.steps.push(step);
        Ok(())
    }

    fn note(&mut self, _: String) -> Flow {
        Ok(())
    }

    fn flag(&mut self, text: String) -> Flow {
        self.flags.push(text);
        Ok(())
    }

    fn flags(&self) -> Vec<String> {
        self.flags.clone()
    }

    fn write(&mut self, _: &str, _: &str) -> Flow {
        Ok(())
    }

    fn evidence_path(&self, name: &str) -> String {
        name.into()
    }
}
