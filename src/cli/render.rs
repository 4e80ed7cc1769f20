//! `nodegate render`

use serde_json::Value;

use super::offline::{Input, Run, judge};
use crate::manifest::Extent;
use crate::policy::{RenderOptions, Rendering, Section, redact};
use crate::report::output::{print, print_documents};
use crate::report::{ExitStatus, Unreadable, printable};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// Print passwords, the content of Secrets and credentials in URLs
    #[arg(long)]
    show_secrets: bool,
    /// The version, such as v1.34.1, to put in a machine template's image URL
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<String>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let files = args.input.read(&Default::default(), &Default::default(), Extent::Everything)?;
    let run = Run::new(&files);
    let options = RenderOptions {
        show_secrets: args.show_secrets,
        kubernetes_version: args.kubernetes_version.clone(),
    };
    let mut results = Vec::new();
    let mut failures = Vec::new();
    for (set, entry) in run.batch.members() {
        let result = judge(set, entry);
        let admitted = result.as_ref().filter(|result| result.allowed);
        if let Some((validator, judged)) = entry.validator.zip(admitted) {
            match validator.render(&entry.object.unpack(), set.objects.context(), &options) {
                Ok(rendering) => show(&judged.subject(), rendering, &options)?,
                Err(why) => {
                    let message = format!("cannot render {}: {why}", judged.subject());
                    failures.push(Unreadable::new(Some(entry.place.file), message));
                }
            }
        }
        results.push(result);
    }
    let mut report = run.report(results);
    report.errors.extend(failures);
    Ok(report.print_aside())
}

/// Prints text as comments, so that the whole is a stream of YAML documents.
fn show(subject: &str, mut rendering: Rendering, options: &RenderOptions) -> anyhow::Result<()> {
    if rendering.objects.is_empty() && rendering.sections.is_empty() {
        return Ok(());
    }
    let mut text = format!("{subject}\n");
    for Section { title, text: body } in &rendering.sections {
        text.push_str(&format!("\n{title}:\n"));
        text.extend(body.lines().map(|line| format!("  {line}\n")));
    }
    if !options.show_secrets {
        text = redact(&text);
        rendering.objects.iter_mut().for_each(redact_all);
    }
    let comment = |line| format!("{}\n", format!("# {}", printable(line)).trim_end());
    print(&text.lines().map(comment).collect::<String>())?;
    print_documents(&rendering.objects)
}

fn redact_all(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact(text),
        Value::Array(items) => items.iter_mut().for_each(redact_all),
        Value::Object(members) => members.values_mut().for_each(redact_all),
        _ => {}
    }
}
