//! `nodegate import`

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use jiff::Timestamp;

use super::config_file::ConfigFile;
use crate::config::Config;
use crate::engine::batch::in_namespace;
use crate::engine::{Change, Member, ObjectSet};
use crate::kinds::node_config::import::{self, Column, Import, Options, Server};
use crate::manifest::{self, File};
use crate::policy::{Cause, FieldPath, Finding};
use crate::report::output::{print_compact, print_documents};
use crate::report::{ExitStatus, ObjectResult, Report, Unreadable};

/// More would bury the first, which often explains the rest.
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
    secrets: Option<Secrets>,
    #[command(flatten)]
    config: ConfigFile,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Secrets {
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
    ensure!(
        args.bmc.as_ref().is_none_or(|it| it.contains("{}")),
        "--bmc must have {{}} where the host goes"
    );
    let mut values = args.values.clone();
    values.extend(args.namespace.clone().map(|name| (Column::Namespace, name)));
    let options = Options { titles: args.titles.clone(), values, bmc_pattern: args.bmc.clone() };
    let name = if args.sheet.as_os_str() == "-" {
        "<stdin>".to_owned()
    } else {
        args.sheet.display().to_string()
    };
    let bytes =
        manifest::read_bytes(&args.sheet).map_err(|error| anyhow!("{name}: {}", error.message))?;
    let text = crate::syntax::text::decode(&bytes)
        .map_err(|_| anyhow!("{name} is not text in UTF-8; save the sheet as \"CSV UTF-8\""))?;

    let import = match import::read(&text, &options) {
        Ok(import) => import,
        Err(mut errors) => {
            let more = errors.len().saturating_sub(MOST_ERRORS);
            errors.truncate(MOST_ERRORS);
            let errors = Unreadable::parts_of(&File::unreadable(name, errors)).collect();
            let unchecked =
                Vec::from_iter((more > 0).then(|| format!("{more} more errors are not shown")));
            return Ok(Report { errors, unchecked, ..Report::default() }.print_aside());
        }
    };
    let secrets = Vec::from_iter(import.servers.iter().filter_map(|server| server.secret.clone()));
    ensure!(
        args.secrets.is_none() || !secrets.is_empty(),
        "--secrets needs columns bmc_username and bmc_password"
    );
    let mut report = judge(&import, &name, &config, args.config.is_given());
    if !import.unknown.is_empty() {
        report.unchecked.push(format!(
            "these columns are not used: {}; see --column",
            import.unknown.join(", ")
        ));
    }
    if args.secrets.is_none() && !secrets.is_empty() {
        report
            .unchecked
            .push("the passwords are left out; --secrets=only prints their Secrets".to_owned());
    }
    let padded = import.servers.iter().filter(|server| server.has_padded_password);
    report.unchecked.extend(padded.take(MOST_ERRORS).map(|server| {
        format!(
            "row {}: the spaces around the password are kept, but Metal3 logs in without them",
            server.row
        )
    }));
    // With some servers missing, a GitOps tool would prune the others.
    let status = report.print_aside();
    if matches!(status, ExitStatus::Admitted) {
        if args.secrets.is_some() {
            print_documents(&secrets)?;
        }
        if args.secrets != Some(Secrets::Only) {
            import.servers.iter().try_for_each(|server| print_compact(&server.config))?;
        }
    }
    Ok(status)
}

fn judge(import: &Import, file: &str, config: &Config, knows_defaults: bool) -> Report {
    let member =
        |server: &Server| Member::new(file, &in_namespace(server.config.clone(), "default"));
    let set = ObjectSet::new(
        import.servers.iter().map(member).collect(),
        Vec::new(),
        false,
        config,
        Timestamp::now(),
    );
    let ids = set
        .members
        .iter()
        .map(|member| member.identity.parts())
        .map(|[.., namespace, name]| (namespace, name));
    let servers: HashMap<_, _> = ids.zip(&import.servers).collect();
    let cell = |namespace: &str, name: &str, field: &FieldPath| {
        let server = servers.get(&(namespace, name))?;
        let column = server
            .column_of(field)
            .and_then(|index| Some((index + 1, &**import.titles.get(index)?)));
        Some((server.row, column))
    };

    let (mut report, mut missing) = (Report::default(), BTreeSet::new());
    for member in &set.members {
        let object = member.object.unpack();
        let Some(mut verdict) = set.judge(member, Change { new: &object, old: None }) else {
            continue;
        };
        let is_left = |finding: &mut Finding| {
            !knows_defaults
                && finding.cause == Cause::Required
                && LEFT_TO_DEFAULTS.contains(&&*finding.field.to_string())
        };
        missing.extend(
            verdict.findings.extract_if(.., is_left).map(|finding| finding.field.to_string()),
        );
        report.results.push(ObjectResult::in_sheet(&object, verdict, file, &cell));
    }
    report.unchecked.extend(missing.into_iter().map(|field| {
        format!("{field} is left to site defaults; pass them with --config, or give it with --set")
    }));
    report
}
