//! A topology's objects, for `nodegate render`.

use serde_json::{Value, json};

use crate::adapters;
use crate::adapters::topology::{Blueprint, Object, Outcome, Rendered, Step, Traced, Writer};
use crate::engine::{ReviewContext, Secrets};
use crate::model::class::Class;
use crate::model::{AnyPart, Id};
use crate::neighbours::Neighbours;
use crate::policy::{FieldPath, Path, RenderOptions, Rendering, Section};

/// A field or a variable is secret if its name, in lower case, has one of these in it. The list is
/// for the kinds whose secret fields nodegate does not know, and for what a patch moves elsewhere.
const SECRET_WORDS: [&str; 8] =
    ["commands", "content", "credential", "apikey", "passw", "privatekey", "secret", "token"];

/// It is `None` unless the object is a Cluster with a topology.
pub(in crate::engine) fn rendering(
    object: &Value,
    context: ReviewContext<'_>,
    options: &RenderOptions,
) -> Option<Rendering> {
    let AnyPart::Cluster(cluster) = adapters::convert(object) else { return None };
    if !cluster.topology.is_written {
        return None;
    }
    let neighbours = Neighbours::new(context.lookup);
    let class = neighbours.follow::<Class>(&cluster.topology.class);
    let find = |id: &Id| neighbours.get(id);
    let blueprint = Blueprint { cluster: &cluster, class: class.as_deref(), find: &find };

    let (mut objects, mut gaps) = (Vec::new(), Vec::new());
    if class.is_none() {
        gaps.push(format!("ClusterClass {} is not in view", cluster.topology.class.name.as_str()));
    }
    for section in blueprint.sections().map(|section| section.render()) {
        gaps.extend(gaps_in(&section));
        for object in section.objects() {
            objects.push(if options.show_secrets { object.value } else { masked(&object) });
        }
    }
    gaps.dedup();
    let gaps =
        (!gaps.is_empty()).then(|| Section { title: "Not rendered".into(), text: gaps.join("\n") });
    Some(Rendering { sections: Vec::from_iter(gaps), objects })
}

fn gaps_in(section: &Rendered<'_>) -> Vec<String> {
    let mut gaps = Vec::new();
    for template in &section.templates {
        let (reference, title) = (&template.of_class.reference, section.section.title());
        let subject = format!("{} {} of {title}", reference.kind, reference.name.as_str());
        if template.written.is_none() {
            gaps.push(format!("{subject} is not in view"));
            continue;
        }
        for step in &template.steps {
            let gap = match step.outcome {
                Outcome::Unknown(why) => format!("is left out, since {why}"),
                Outcome::MadeUp => "writes a name or a uid that is made up".to_owned(),
                Outcome::Known(_) => continue,
            };
            gaps.push(format!(
                "{subject}: patch {} at {} {gap}",
                step.patch.name.as_str(),
                step.field()
            ));
        }
    }
    gaps
}

fn masked(object: &Object<'_, '_>) -> Value {
    let secrets = Secrets::of(&object.value);
    let is_from_secret = |step: &Step<'_>| {
        let mut texts = step.operation.into_iter().flat_map(|it| [&it.variable, &it.template]);
        texts.any(|text| is_secret_name(text.as_str()))
    };
    let is_secret = |field: &FieldPath, text: &str| {
        let is_patched_in = match (object.trace(field), object.template) {
            (Traced::Template(at), Some(template)) => {
                matches!(template.writer_of(&at), Writer::Step(step) if is_from_secret(step))
            }
            _ => false,
        };
        let mut names = field.segments().iter().filter_map(|segment| segment.name());
        is_patched_in
            || names.any(is_secret_name)
            || text.contains('\n')
            || secrets.hides_value(field)
    };
    let mut value = object.value.clone();
    if let Some(spec) = value.get_mut("spec") {
        mask(spec, Path::root("spec"), &is_secret);
    }
    value
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

fn mask(value: &mut Value, path: Path<'_>, is_secret: &dyn Fn(&FieldPath, &str) -> bool) {
    match value {
        Value::String(text) if is_secret(&path.into(), text) => *value = json!("***"),
        Value::Array(items) => {
            items
                .iter_mut()
                .enumerate()
                .for_each(|(index, it)| mask(it, path.index(index), is_secret));
        }
        Value::Object(members) => {
            members.iter_mut().for_each(|(name, it)| mask(it, path.member(name), is_secret));
        }
        _ => {}
    }
}
