//! The workflow that the template gives for a sample host: its tasks and their actions.

mod decode;

use std::collections::{BTreeMap, HashSet};

use self::decode::{Keys, Record, Type, seconds, text};
use super::Run;
use super::actions::{self, Action, Variable};
use crate::kinds::tinkerbell::expansion::{at_line, past_limit};
use crate::policy::{FieldPath, Findings, Path, Rule, rules};
use crate::syntax::go_template::Output;
use crate::syntax::libyaml::{self, Error, Node};

rules! {
    /// Tinkerbell cannot decode the workflow. It is only a warning if the workflow depends on more
    /// of the host than its id and disks, as it is then tried on a sample.
    YAML = deny "workflow-yaml";
    /// Tinkerbell needs a name of under 200 bytes for the workflow, each task and each action,
    /// distinct among its siblings; at least one task; and a worker for each. On a sampled
    /// workflow it is only a warning.
    STRUCTURE = deny "workflow-structure";
    /// Tinkerbell refuses an action whose image is no container image reference. On a sampled
    /// workflow it is only a warning.
    ACTION_IMAGE = deny "workflow-action-image";
    /// Current agents take a timeout of 0 to have expired at once, and the global timeout ends a
    /// longer action.
    TIMEOUT = warn "workflow-timeout";
    /// A task without actions does nothing, a fixed worker sends every machine's workflow to one
    /// host, and a misspelt key is ignored.
    SUSPICIOUS = warn "workflow-suspicious";
}

const WORKFLOW: Keys = &[
    ("name", Type::Text),
    ("version", Type::Text),
    ("id", Type::Text),
    ("global_timeout", Type::Seconds),
    ("tasks", Type::Records),
];
const TASK: Keys = &[
    ("name", Type::Text),
    ("worker", Type::Text),
    ("actions", Type::Records),
    ("volumes", Type::TextList),
    ("environment", Type::TextMap),
];
const ACTION: Keys = &[
    ("name", Type::Text),
    ("image", Type::Text),
    ("timeout", Type::Seconds),
    ("command", Type::TextList),
    ("on-timeout", Type::TextList),
    ("on-failure", Type::TextList),
    ("volumes", Type::TextList),
    ("environment", Type::TextMap),
    ("pid", Type::Text),
    ("namespaces", Type::Record(&[("network", Type::Text), ("pid", Type::Text)])),
];

/// What the template was run with.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub field: Path<'a>,
    pub is_exact: bool,
    /// Absent for a sample's.
    pub disks: Option<&'a [String]>,
    /// Whether the keys of `hardwareMap` had their real values.
    pub is_for_one_host: bool,
    /// Whether many machines are certain to use it.
    pub is_shared: bool,
}

// Certain: tinkerbell `tink/controller/internal/workflow/template_validator.go` refuses, in
// `parse`, `validate` and `renderTemplateHardware`, all that this file denies.
pub(super) fn check(output: &Output, input: Input<'_>, findings: &mut Findings) -> Option<Run> {
    let mut checker = Checker { output, input, findings, visits: 0, is_past_limits: false };
    let mut run = None;
    match libyaml::parse(&output.text) {
        Ok(root) => run = checker.workflow(&root),
        Err(Error::Syntax { offset, problem }) => {
            checker.report(&YAML, offset, &format!("must be YAML: {problem}"), true);
        }
        Err(Error::TooDeep) => checker.is_past_limits = true,
        Err(Error::NotChecked) => {}
    }
    if checker.is_past_limits {
        let requirement = "must give at most 20,000 values, 64 levels and 8 levels of <<";
        past_limit(input.field, requirement, findings);
    }
    run
}

struct Checker<'a> {
    output: &'a Output,
    input: Input<'a>,
    findings: &'a mut Findings,
    visits: usize,
    is_past_limits: bool,
}

impl Checker<'_> {
    fn report(&mut self, rule: &'static Rule, offset: usize, message: &str, certain: bool) {
        let line = self.output.line_at(offset.min(self.output.text.len().saturating_sub(1)));
        at_line(rule, self.input.field, line, message, self.findings)
            .certain_if(certain && self.input.is_exact);
    }

    /// A fault in a value that came from the sample host is not certain.
    fn fault(&mut self, rule: &'static Rule, node: &Node, path: Path<'_>, message: &str) {
        let place = FieldPath::from(path).to_string();
        let place = if place.is_empty() { "the workflow" } else { &place };
        let is_sampled = text(node).is_some() && self.output.is_computed(node.bytes.clone());
        self.report(rule, node.bytes.start, &format!("{place} {message}"), !is_sampled);
    }

    fn workflow(&mut self, root: &Node) -> Option<Run> {
        let path = Path::root("");
        let workflow = self.record(root, WORKFLOW, path)?;
        self.name(&workflow, path, &mut HashSet::new());
        let global = self.timeout(&workflow, "global_timeout", path);
        let (tasks, mut names) = (workflow.items("tasks"), HashSet::new());
        if tasks.is_empty() {
            self.fault(&STRUCTURE, workflow.at("tasks"), path, "must have a task");
        }
        let (mut first_worker, mut all) = (None, Vec::new());
        for (position, (path, node)) in Path::root("tasks").items(&tasks).enumerate() {
            let Some(task) = self.record(node, TASK, path) else { continue };
            self.name(&task, path, &mut names);
            let worker = task.at("worker");
            if task.text("worker").is_empty() {
                self.fault(
                    &STRUCTURE,
                    worker,
                    path.field("worker"),
                    "must be set, usually to {{.device_1}}",
                );
            } else if position == 0
                && self.input.is_shared
                && !self.output.is_computed(worker.bytes.clone())
            {
                self.fault(
                    &SUSPICIOUS,
                    worker,
                    path.field("worker"),
                    "names one host; use {{.device_1}}",
                );
            }
            first_worker.get_or_insert(task.text("worker"));
            let of_task = self.actions(&task, path, global)?;
            for fault in actions::check(&of_task, self.input.disks.unwrap_or_default()) {
                self.report(fault.rule, fault.offset, &fault.message, fault.is_certain);
            }
            all.extend(of_task);
        }
        Some(Run {
            worker: first_worker?.to_owned(),
            never_restarts: actions::never_restarts(&all),
            installs_nothing: actions::installs_nothing(&all),
        })
    }

    fn actions<'n>(
        &mut self,
        task: &Record<'n>,
        path: Path<'_>,
        global: Option<f64>,
    ) -> Option<Vec<Action<'n>>> {
        let mut read = Vec::new();
        let (actions, mut names) = (task.items("actions"), HashSet::new());
        self.visit(actions.len())?;
        if actions.is_empty() {
            self.fault(&SUSPICIOUS, task.node, path, "has no actions");
        }
        for (path, node) in path.field("actions").items(&actions) {
            let Some(action) = self.record(node, ACTION, path) else { continue };
            self.name(&action, path, &mut names);
            if let Some(fault) = image_fault(action.text("image")) {
                self.fault(&ACTION_IMAGE, action.at("image"), path.field("image"), fault);
            }
            if self
                .timeout(&action, "timeout", path)
                .zip(global)
                .is_some_and(|(own, all)| own > all)
            {
                self.fault(
                    &TIMEOUT,
                    action.at("timeout"),
                    path.field("timeout"),
                    "is above global_timeout",
                );
            }
            read.push(self.action(task, &action, path)?);
        }
        Some(read)
    }

    fn action<'n>(
        &mut self,
        task: &Record<'n>,
        action: &Record<'n>,
        path: Path<'_>,
    ) -> Option<Action<'n>> {
        let mut environment = BTreeMap::new();
        for map in [task, action].into_iter().filter_map(|record| record.members.get("environment"))
        {
            for (key, value) in self.pairs_again(map, path)? {
                let text_of_value = text(value)?;
                let is_real = self.input.is_for_one_host || text_of_value.starts_with("/dev/");
                let is_sampled = self.output.is_computed(value.bytes.clone())
                    && !(is_real && self.input.disks.is_some());
                environment.insert(
                    text(key)?,
                    Variable { text: text_of_value, offset: value.bytes.start, is_sampled },
                );
            }
        }
        let texts = |record: &Record<'n>, key| record.items(key).into_iter().filter_map(text);
        let namespaces =
            action.members.get("namespaces").and_then(|node| self.pairs_again(node, path));
        let pid = namespaces.into_iter().flatten().find(|(key, _)| text(key) == Some("pid"));
        let action = Action {
            place: FieldPath::from(path).to_string(),
            offset: action.node.bytes.start,
            image: if self.output.is_computed(action.at("image").bytes.clone()) {
                ""
            } else {
                action.text("image")
            },
            environment,
            command: texts(action, "command").collect(),
            volumes: texts(task, "volumes").chain(texts(action, "volumes")).collect(),
            has_host_pid: pid.and_then(|(_, value)| text(value)).unwrap_or(action.text("pid"))
                == "host",
        };
        self.visit(action.volumes.len())?;
        Some(action)
    }

    fn name<'n>(&mut self, record: &Record<'n>, path: Path<'_>, siblings: &mut HashSet<&'n str>) {
        let message = match record.text("name") {
            "" => "must be set",
            name if name.len() >= 200 => "must have fewer than 200 bytes",
            name if !siblings.insert(name) => "must differ from the names before it",
            _ => return,
        };
        self.fault(&STRUCTURE, record.at("name"), path.field("name"), message);
    }

    fn timeout(&mut self, record: &Record<'_>, key: &str, path: Path<'_>) -> Option<f64> {
        let given = seconds(record.at(key)).filter(|seconds| *seconds > 0.0);
        if given.is_none() {
            self.fault(&TIMEOUT, record.at(key), path.field(key), "should be above 0");
        }
        given
    }
}

fn image_fault(image: &str) -> Option<&'static str> {
    // No real one is this long, and an alias could have us scan it many times.
    let image = image.get(..image.floor_char_boundary(1024))?;
    let name = image.split('@').next()?;
    // A host and a tag may have upper case.
    let path = name.split_once('/').map_or(name, |(_, path)| path);
    let repository = path.rsplit_once(':').map_or(path, |(repository, _)| repository);
    Some(match image {
        "" => "must be set",
        _ if image.contains(char::is_whitespace) || image.contains('$') => {
            "must hold no white space or $"
        }
        _ if image.contains("//") || image.starts_with('/') => {
            "must have no scheme and no empty part"
        }
        _ if image.ends_with(':') => "must have a tag after its colon",
        _ if repository.contains(|c: char| c.is_ascii_uppercase()) => {
            "must have a repository in lower case"
        }
        _ => return None,
    })
}
