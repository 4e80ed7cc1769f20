//! The workflow that the template gives for a sample host: its tasks and their actions.

mod decode;

use std::collections::{BTreeMap, HashSet};

use self::decode::{Members, Record, Type, seconds, text};
use super::actions::{ActionFault, TaskAction, Variable};
use super::{HardwareMap, RenderedWorkflow, devices, images, order, settings};
use crate::kinds::tinkerbell::expansion::{at_line, past_limit};
use crate::policy::{FieldPath, Finding, Findings, Path, Rule, rules};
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
    /// Current agents take a timeout of 0 to have expired at once, and the global timeout ends a
    /// longer action.
    TIMEOUT = warn "workflow-timeout";
    /// A task without actions does nothing.
    TASK_EMPTY = warn "workflow-task-empty" in "workflow-suspicious";
    /// Every machine of a template gets the same workflow, so a fixed worker sends them all to one
    /// host.
    FIXED_WORKER = warn "workflow-fixed-worker" in "workflow-suspicious";
    /// Tinkerbell ignores a key that it does not know, so a misspelt one has no effect.
    UNKNOWN_KEY = warn "workflow-unknown-key" in "workflow-suspicious";
}

/// A name must have fewer bytes than this.
const NAME_LIMIT: usize = 200;

const WORKFLOW: Members = &[
    ("name", Type::Text),
    ("version", Type::Text),
    ("id", Type::Text),
    ("global_timeout", Type::Seconds),
    ("tasks", Type::Records),
];
const TASK: Members = &[
    ("name", Type::Text),
    ("worker", Type::Text),
    ("actions", Type::Records),
    ("volumes", Type::TextList),
    ("environment", Type::TextMap),
];
const ACTION: Members = &[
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
    /// Whether every host gets the same workflow, but for its id and its disks' names.
    pub is_exact: bool,
    /// Absent if the template was run on the sample's disks.
    pub disks: Option<&'a [String]>,
    pub map: HardwareMap<'a>,
}

// Certain: tinkerbell `tink/controller/internal/workflow/template_validator.go` refuses, in
// `parse`, `validate` and `renderTemplateHardware`, all that this file denies.
pub(super) fn check(
    output: &Output,
    input: Input<'_>,
    findings: &mut Findings,
) -> Option<RenderedWorkflow> {
    let mut checker = Checker { output, input, findings, visits: 0, is_past_limits: false };
    let mut workflow = None;
    match libyaml::parse(&output.text) {
        Ok(root) => workflow = checker.workflow(&root),
        Err(Error::Syntax { offset, problem }) => {
            checker.report(&YAML, offset, &format!("must be YAML: {problem}"));
        }
        Err(Error::TooDeep) => checker.is_past_limits = true,
        Err(Error::NotChecked) => {}
    }
    if checker.is_past_limits {
        let requirement = "must give at most 20,000 values, 64 levels and 8 levels of <<";
        past_limit(input.field, requirement, findings);
    }
    workflow
}

/// Judges what the actions of one task do. `disks` are the host's, if it is known.
fn faults_of_task(actions: &[TaskAction<'_>], disks: &[String]) -> Vec<ActionFault> {
    let unwrapped = Vec::from_iter(actions.iter().map(TaskAction::unwrapped));
    let mut faults = Vec::new();
    for (written, unwrapped) in actions.iter().zip(&unwrapped) {
        faults.extend(order::unreported_restart(written));
        settings::check(written, unwrapped, &mut faults);
        faults.extend(images::source_fault(unwrapped));
    }
    devices::check(&unwrapped, disks, &mut faults);
    faults.extend(order::action_after_restart(&unwrapped));
    faults
}

/// Reads a workflow and reports its faults. A method gives `None` if it cannot read on.
struct Checker<'a> {
    output: &'a Output,
    input: Input<'a>,
    findings: &'a mut Findings,
    /// How many YAML values have been read.
    visits: usize,
    is_past_limits: bool,
}

impl Checker<'_> {
    /// Reports on the line of the template that gave the byte at `offset` of the workflow.
    fn report(&mut self, rule: &'static Rule, offset: usize, message: &str) -> &mut Finding {
        let last_byte = self.output.text.len().saturating_sub(1);
        let line = self.output.line_at(offset.min(last_byte));
        at_line(rule, self.input.field, line, message, self.findings)
            .certain_if(self.input.is_exact)
    }

    /// Reports on `node`. A fault in a value that depends on the host is not certain.
    fn fault(&mut self, rule: &'static Rule, node: &Node, path: Path<'_>, message: &str) {
        let place = FieldPath::from(path).to_string();
        let place = if place.is_empty() { "the workflow" } else { &place };
        let is_sampled = text(node).is_some() && self.is_computed(node);
        self.report(rule, node.bytes.start, &format!("{place} {message}")).certain_if(!is_sampled);
    }

    /// Whether some of `node` comes from the template's data, rather than from its text.
    fn is_computed(&self, node: &Node) -> bool {
        self.output.is_computed(node.bytes.clone())
    }

    fn workflow(&mut self, root: &Node) -> Option<RenderedWorkflow> {
        let path = Path::root("");
        let workflow = self.record(root, WORKFLOW, path)?;
        self.check_name(&workflow, path, &mut HashSet::new());
        let global_timeout = self.timeout(&workflow, "global_timeout", path);
        let tasks = workflow.items("tasks");
        if tasks.is_empty() {
            self.fault(&STRUCTURE, workflow.at("tasks"), path, "must have a task");
        }
        let mut names = HashSet::new();
        let mut first_worker = None;
        let mut all_actions = Vec::new();
        for (position, (path, node)) in Path::root("tasks").items(&tasks).enumerate() {
            let Some(task) = self.record(node, TASK, path) else { continue };
            self.check_name(&task, path, &mut names);
            self.check_worker(&task, position, path);
            first_worker.get_or_insert(task.text("worker"));
            let actions = self.actions(&task, path, global_timeout)?;
            for fault in faults_of_task(&actions, self.input.disks.unwrap_or_default()) {
                self.report(fault.rule, fault.offset, &fault.message).certain_if(fault.is_certain);
            }
            all_actions.extend(actions);
        }
        Some(RenderedWorkflow {
            worker: first_worker?.to_owned(),
            never_restarts: order::never_restarts(&all_actions),
            installs_nothing: order::installs_nothing(&all_actions),
        })
    }

    fn check_worker(&mut self, task: &Record<'_>, position: usize, path: Path<'_>) {
        let worker = task.at("worker");
        let path = path.field("worker");
        // A later task may well be meant for another host.
        let is_for_each_machine =
            position == 0 && matches!(self.input.map, HardwareMap::OfClusterApi);
        if task.text("worker").is_empty() {
            self.fault(&STRUCTURE, worker, path, "must be set, usually to {{.device_1}}");
        } else if is_for_each_machine && !self.is_computed(worker) {
            self.fault(&FIXED_WORKER, worker, path, "names one host; use {{.device_1}}");
        }
    }

    fn actions<'n>(
        &mut self,
        task: &Record<'n>,
        path: Path<'_>,
        global_timeout: Option<f64>,
    ) -> Option<Vec<TaskAction<'n>>> {
        let nodes = task.items("actions");
        self.visit(nodes.len())?;
        if nodes.is_empty() {
            self.fault(&TASK_EMPTY, task.node, path, "has no actions");
        }
        let mut names = HashSet::new();
        let mut actions = Vec::new();
        for (path, node) in path.field("actions").items(&nodes) {
            let Some(action) = self.record(node, ACTION, path) else { continue };
            self.check_name(&action, path, &mut names);
            if let Some(fault) = images::reference_fault(action.text("image")) {
                self.fault(&images::REFERENCE, action.at("image"), path.field("image"), fault);
            }
            let timeout = self.timeout(&action, "timeout", path);
            if timeout.zip(global_timeout).is_some_and(|(own, global)| own > global) {
                let message = "is above global_timeout";
                self.fault(&TIMEOUT, action.at("timeout"), path.field("timeout"), message);
            }
            actions.push(self.action(task, &action, path)?);
        }
        Some(actions)
    }

    fn action<'n>(
        &mut self,
        task: &Record<'n>,
        action: &Record<'n>,
        path: Path<'_>,
    ) -> Option<TaskAction<'n>> {
        let mut environment = self.environment(task, path)?;
        environment.extend(self.environment(action, path)?);
        let texts = |record: &Record<'n>, key| record.items(key).into_iter().filter_map(text);
        let volumes = Vec::from_iter(texts(task, "volumes").chain(texts(action, "volumes")));
        let has_host_pid = self.pid_namespace(action, path) == "host";
        self.visit(volumes.len())?;
        Some(TaskAction {
            place: FieldPath::from(path).to_string(),
            offset: action.node.bytes.start,
            image: if self.is_computed(action.at("image")) { "" } else { action.text("image") },
            environment,
            command: texts(action, "command").collect(),
            volumes,
            has_host_pid,
        })
    }

    /// The variables that a task or an action sets itself.
    fn environment<'n>(
        &mut self,
        record: &Record<'n>,
        path: Path<'_>,
    ) -> Option<BTreeMap<&'n str, Variable<'n>>> {
        let mut variables = BTreeMap::new();
        let Some(map) = record.members.get("environment") else { return Some(variables) };
        let has_real_map = matches!(self.input.map, HardwareMap::OfWorkflow(_));
        for (key, node) in self.pairs_again(map, path)? {
            let value = text(node)?;
            let is_real =
                self.input.disks.is_some() && (has_real_map || value.starts_with("/dev/"));
            let is_sampled = self.is_computed(node) && !is_real;
            variables
                .insert(text(key)?, Variable { text: value, offset: node.bytes.start, is_sampled });
        }
        Some(variables)
    }

    /// `namespaces.pid` wins over the older `pid`.
    fn pid_namespace<'n>(&mut self, action: &Record<'n>, path: Path<'_>) -> &'n str {
        let namespaces =
            action.members.get("namespaces").and_then(|map| self.pairs_again(map, path));
        let pid = namespaces.into_iter().flatten().find(|(key, _)| text(key) == Some("pid"));
        pid.and_then(|(_, value)| text(value)).unwrap_or(action.text("pid"))
    }

    fn check_name<'n>(
        &mut self,
        record: &Record<'n>,
        path: Path<'_>,
        siblings: &mut HashSet<&'n str>,
    ) {
        let message = match record.text("name") {
            "" => "must be set",
            name if name.len() >= NAME_LIMIT => "must have fewer than 200 bytes",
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
