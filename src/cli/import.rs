//! `nodegate import`

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use jiff::Timestamp;
use serde_json::Value;

use super::config_file::ConfigFile;
use crate::config::Config;
use crate::engine::batch::in_namespace;
use crate::engine::{Change, Member, ObjectSet};
use crate::kinds::node_config::import::{self, Column, Import, Options, Server};
use crate::manifest::{self, File};
use crate::policy::{Cause, FieldPath, Finding};
use crate::report::output::{print_compact, print_documents};
use crate::report::{Cell, CellColumn, ExitStatus, ObjectResult, Report, Unreadable};

/// More errors would bury the first, which often explains the rest.
const MOST_ERRORS: usize = 100;
/// A sheet seldom has these, and the cluster's site defaults usually do.
const LEFT_TO_DEFAULTS: [&str; 2] = ["spec.image", "spec.bmc.credentialsName"];

#[derive(clap::Args)]
pub(super) struct Args {
    /// A sheet with one server in each row, saved as CSV; `-` for standard input
    #[arg(value_name = "FILE")]
    sheet: PathBuf,
    /// The namespace of rows that name none
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// What a column of the sheet means, such as Asset=hostname, Rack=label:rack or Notes=ignore. May be repeated
    #[arg(long = "column", value_name = "TITLE=COLUMN", value_parser = title)]
    titles: Vec<(String, Column)>,
    /// A value for the rows that have none, such as netmask=24. May be repeated
    #[arg(long = "set", value_name = "COLUMN=VALUE", value_parser = value)]
    values: Vec<(Column, String)>,
    /// The address of BMCs for which the sheet has only a host, such as redfish://{}/redfish/v1/Systems/1 [default: IPMI]
    #[arg(long, value_name = "PATTERN")]
    bmc: Option<String>,
    /// Print a Secret with each BMC's password: beside the NodeConfigs, or only those
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "beside")]
    secrets: Option<SecretOutput>,
    #[command(flatten)]
    config: ConfigFile,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum SecretOutput {
    Beside,
    Only,
}

fn title(text: &str) -> Result<(String, Column), String> {
    let (title, column) = text.rsplit_once('=').ok_or("must be TITLE=COLUMN")?;
    Ok((title.to_owned(), column.parse()?))
}

fn value(text: &str) -> Result<(Column, String), String> {
    let (column, value) = text.split_once('=').ok_or("must be COLUMN=VALUE")?;
    Ok((column.parse()?, value.to_owned()))
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let config = args.config.load()?;
    let options = args.options()?;
    let import = match import::read(&args.read_sheet()?, &options) {
        Ok(import) => import,
        Err(errors) => return Ok(unreadable(args.sheet_name(), errors).print_aside()),
    };
    let secrets = Vec::from_iter(import.servers.iter().filter_map(|server| server.secret.clone()));
    ensure!(
        args.secrets.is_none() || !secrets.is_empty(),
        "--secrets needs columns bmc_username and bmc_password"
    );
    let mut report = judge(&import, args, &config);
    report.unchecked.extend(notes(&import, args));
    let status = report.print_aside();
    // Nothing is printed unless all is well, because a GitOps tool would prune a missing server.
    if matches!(status, ExitStatus::Admitted) {
        print_objects(&import, &secrets, args.secrets)?;
    }
    Ok(status)
}

impl Args {
    fn options(&self) -> anyhow::Result<Options> {
        ensure!(
            self.bmc.as_ref().is_none_or(|pattern| pattern.contains("{}")),
            "--bmc must have {{}} where the host goes"
        );
        let mut values = self.values.clone();
        values.extend(self.namespace.clone().map(|name| (Column::Namespace, name)));
        Ok(Options { titles: self.titles.clone(), values, bmc_pattern: self.bmc.clone() })
    }

    fn sheet_name(&self) -> String {
        if self.sheet.as_os_str() == "-" {
            "<stdin>".to_owned()
        } else {
            self.sheet.display().to_string()
        }
    }

    fn read_sheet(&self) -> anyhow::Result<String> {
        let name = self.sheet_name();
        let bytes = manifest::read_bytes(&self.sheet)
            .map_err(|error| anyhow!("{name}: {}", error.message))?;
        let text = crate::syntax::text::decode(&bytes)
            .map_err(|_| anyhow!("{name} is not text in UTF-8; save the sheet as \"CSV UTF-8\""))?;
        Ok(text.into_owned())
    }
}

fn unreadable(sheet: String, mut errors: Vec<manifest::Error>) -> Report {
    let more = errors.len().saturating_sub(MOST_ERRORS);
    errors.truncate(MOST_ERRORS);
    Report {
        errors: Unreadable::parts_of(&File::unreadable(sheet, errors)).collect(),
        unchecked: Vec::from_iter((more > 0).then(|| format!("{more} more errors are not shown"))),
        ..Report::default()
    }
}

/// Says what the sheet holds that is not used as it is written.
fn notes(import: &Import, args: &Args) -> Vec<String> {
    let mut notes = Vec::new();
    if !import.unknown.is_empty() {
        let titles = import.unknown.join(", ");
        notes.push(format!("these columns are not used: {titles}; see --column"));
    }
    if args.secrets.is_none() && import.servers.iter().any(|server| server.secret.is_some()) {
        notes.push("the passwords are left out; --secrets=only prints their Secrets".to_owned());
    }
    let padded = import.servers.iter().filter(|server| server.has_padded_password);
    notes.extend(padded.take(MOST_ERRORS).map(|Server { row, .. }| {
        format!(
            "row {row}: the spaces around the password are kept, but Metal3 logs in without them"
        )
    }));
    notes
}

fn print_objects(
    import: &Import,
    secrets: &[Value],
    output: Option<SecretOutput>,
) -> anyhow::Result<()> {
    if output.is_some() {
        print_documents(secrets)?;
    }
    if output != Some(SecretOutput::Only) {
        import.servers.iter().try_for_each(|server| print_compact(&server.config))?;
    }
    Ok(())
}

fn judge(import: &Import, args: &Args, config: &Config) -> Report {
    let file = &args.sheet_name();
    let objects =
        import.servers.iter().map(|server| in_namespace(server.config.clone(), "default"));
    let members = objects.map(|object| Member::new(file, &object)).collect();
    let prunes = false;
    let set = ObjectSet::new(members, Vec::new(), prunes, config, Timestamp::now());
    let names = set.members.iter().map(|it| (it.identity.namespace(), it.identity.name()));
    let servers: HashMap<_, _> = names.zip(&import.servers).collect();
    let locate = |namespace: &str, name: &str, field: &FieldPath| {
        Some(cell_of(field, servers.get(&(namespace, name))?, import))
    };

    let mut report = Report::default();
    let mut left_to_defaults = BTreeSet::new();
    for member in &set.members {
        let object = member.object.unpack();
        let Some(mut verdict) = set.judge(member, Change { new: &object, old: None }) else {
            continue;
        };
        if !args.config.is_given() {
            let excused = verdict.findings.extract_if(.., |finding| is_left_to_defaults(finding));
            left_to_defaults.extend(excused.map(|finding| finding.field.to_string()));
        }
        report.results.push(ObjectResult::in_sheet(&object, verdict, file, &locate));
    }
    report.unchecked.extend(left_to_defaults.into_iter().map(|field| {
        format!("{field} is left to site defaults; pass them with --config, or give it with --set")
    }));
    report
}

fn is_left_to_defaults(finding: &Finding) -> bool {
    finding.cause == Cause::Required && LEFT_TO_DEFAULTS.contains(&&*finding.field.to_string())
}

fn cell_of<'a>(field: &FieldPath, server: &Server, import: &'a Import) -> Cell<'a> {
    let column =
        |index: usize| Some(CellColumn { number: index + 1, title: import.titles.get(index)? });
    Cell { row: server.row, column: server.column_of(field).and_then(column) }
}
