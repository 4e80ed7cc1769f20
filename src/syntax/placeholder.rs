//! Parts of a text that something has yet to fill in. Only this module knows what they look like.

mod variable;

pub(crate) use self::variable::Variable;
use super::names;

/// The variables that belong to the shell on the machine.
const SHELL_NAMES: [&str; 4] = ["HOME", "PATH", "PWD", "USER"];
/// What only Helm's templates refer to.
const HELM_MARKS: [&str; 5] = [".Values", ".Release.", ".Chart.", "include \"", ".Capabilities."];

/// Each text with which a placeholder starts.
const OPENINGS: [(&str, Form); 9] = [
    ("${", Form::Braced),
    ("$(", Form::Parenthesised),
    ("$", Form::Bare),
    ("{{", Form::Action),
    ("{%", Form::Statement),
    ("<", Form::Angled),
    ("@@", Form::Marker),
    ("%%", Form::Marker),
    ("PROVIDER_ID", Form::Marker),
];
/// The first characters of [`OPENINGS`].
const FIRST_SIGNS: [char; 6] = ['$', '{', '<', '@', '%', 'P'];

/// How a placeholder is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// `${NAME}`, also with a default or another operation after the name.
    Braced,
    /// `$(command)`
    Parenthesised,
    /// `$NAME`, which starts with a capital or an underscore.
    Bare,
    /// `{{ … }}`, of a Go template or of Jinja.
    Action,
    /// `{% … %}`, of Jinja.
    Statement,
    /// `<NAME>` or `<< NAME >>`
    Angled,
    /// `@@NAME@@`, `%%NAME%%` or `PROVIDER_ID`
    Marker,
}

/// What fills a placeholder in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    /// A tool or a person, before the manifest is applied.
    Variable,
    /// cloud-init, Tinkerbell or Cluster API, when a machine is made.
    Template,
    /// A command such as sed, on the machine.
    Marker,
    /// The shell on the machine.
    Shell,
}

/// The start of a placeholder in a text. It need not be well formed.
#[derive(Clone, Copy)]
pub(crate) struct Placeholder<'a> {
    pub form: Form,
    /// All the text before it.
    before: &'a str,
    /// All the text after its opening.
    rest: &'a str,
}

/// Each placeholder in `text`, in order.
pub(crate) fn scan(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    let last_closing_angle = text.rfind('>');
    text.match_indices(FIRST_SIGNS).filter_map(move |(offset, _)| {
        let (before, from_here) = text.split_at_checked(offset)?;
        let (form, rest) = opening_of(from_here)?;
        let is_placeholder = match form {
            Form::Bare => rest.starts_with(|c: char| c.is_ascii_uppercase() || c == '_'),
            Form::Angled => last_closing_angle.is_some_and(|closing| closing > offset),
            _ => true,
        };
        is_placeholder.then_some(Placeholder { form, before, rest })
    })
}

/// The form whose opening `text` starts with, and the text after that opening.
fn opening_of(text: &str) -> Option<(Form, &str)> {
    OPENINGS.iter().find_map(|(opening, form)| Some((*form, text.strip_prefix(opening)?)))
}

impl<'a> Placeholder<'a> {
    pub(crate) fn sort(&self) -> Sort {
        match self.form {
            Form::Braced | Form::Bare if SHELL_NAMES.contains(&self.leading_name()) => Sort::Shell,
            Form::Braced | Form::Bare | Form::Angled => Sort::Variable,
            Form::Action if self.helm_reference().is_some() => Sort::Variable,
            Form::Action | Form::Statement => Sort::Template,
            Form::Marker => Sort::Marker,
            Form::Parenthesised => Sort::Shell,
        }
    }

    /// The name that directly follows the opening. It is empty if there is none.
    pub(crate) fn leading_name(&self) -> &'a str {
        self.rest.split(|c| !is_in_name(c)).next().unwrap_or_default()
    }

    /// What stands between an action's braces, and the text from there to the next action.
    fn split_action(&self) -> Option<(&'a str, &'a str)> {
        self.rest.split("{{").next()?.split_once("}}")
    }

    /// What an action takes from Helm, such as `.Values.image.url`.
    fn helm_reference(&self) -> Option<&'a str> {
        let (action, _) = self.split_action()?;
        let start = HELM_MARKS.iter().find_map(|mark| action.find(mark))?;
        action.get(start..)?.split(|c| !is_in_name(c) && c != '.').next()
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether something has yet to fill in a part of `text`, so that it cannot be judged. A Jinja
/// statement does not count, because it stands for no value.
pub(crate) fn has_placeholder(text: &str) -> bool {
    scan(text).any(|found| found.form != Form::Statement)
}

/// Whether two texts are equal, or could be once their placeholders are filled in.
pub(crate) fn may_equal(one: &str, other: &str) -> bool {
    one == other || has_placeholder(one) || has_placeholder(other)
}

pub(crate) fn has_form(text: &str, form: Form) -> bool {
    scan(text).any(|found| found.form == form)
}

/// Whether `text` has an action that is meant for Helm.
pub(crate) fn has_helm_action(text: &str) -> bool {
    scan(text).any(|found| found.form == Form::Action && found.sort() == Sort::Variable)
}

/// Whether `text` starts as a placeholder with brackets does. It is for texts such as passwords
/// and files, which hold the same signs further on for their own reasons.
pub(crate) fn starts_with_placeholder(text: &str) -> bool {
    opening_of(text).is_some_and(|(form, _)| {
        matches!(form, Form::Braced | Form::Parenthesised | Form::Action | Form::Angled)
    })
}

/// Whether `text` has a sign with which some tool marks a variable. It is for values such as
/// numbers and the names of regions, which have no other use for those signs.
pub(crate) fn may_have_placeholder(text: &str) -> bool {
    text.contains(['$', '<', '{'])
}

/// Whether an object's name has yet to be filled in. No API server would store such a name, so
/// this also finds what a script is to replace, such as `CLUSTER_NAME`.
pub(crate) fn is_unfilled_name(name: &str) -> bool {
    !name.is_empty() && !names::is_subdomain(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_placeholder_has_its_sort() {
        for (text, sort) in [
            ("${VERSION:=v1}", Sort::Variable),
            ("v$VERSION", Sort::Variable),
            ("<your address>", Sort::Variable),
            ("{{ .Values.name }}", Sort::Variable),
            ("{{ ds.meta_data.name }}", Sort::Template),
            ("{% if a", Sort::Template),
            ("metal3://PROVIDER_ID", Sort::Marker),
            ("@@ADDRESS", Sort::Marker),
            ("$(hostname)", Sort::Shell),
            ("${HOME}/bin", Sort::Shell),
            ("$PATH", Sort::Shell),
        ] {
            assert_eq!(Vec::from_iter(scan(text).map(|found| found.sort())), [sort], "{text}");
        }
    }

    #[test]
    fn the_scanner_looks_at_the_start_of_every_opening() {
        assert!(OPENINGS.iter().all(|(opening, _)| opening.starts_with(FIRST_SIGNS)));
    }

    #[test]
    fn a_sign_alone_is_no_placeholder() {
        for text in ["${", "$(", "$A", "$_a", "a{{", "@@", "%%", "PROVIDER_ID", "<>", "é<a\nb>"] {
            assert!(has_placeholder(text), "{text}");
        }
        for text in
            ["", "$", "$a", "$6$x", "{a}", "{% a %}", "a@b", "5%", "a<5", "> a <", "PROVIDER"]
        {
            assert!(!has_placeholder(text), "{text}");
        }
    }

    #[test]
    fn the_narrower_questions() {
        assert!(has_form("${{ a }}", Form::Action) && has_form("${{ a }}", Form::Braced));
        assert!(!has_form("$A", Form::Braced));
        assert_eq!(["a", "${B}", "b"].map(|other| may_equal("a", other)), [true, true, false]);
        assert!(["${A}", "$(a)", "{{ a }}", "<a"].into_iter().all(starts_with_placeholder));
        assert!(!["a${A}", "$A", "@@", ""].into_iter().any(starts_with_placeholder));
        assert_eq!(["$a", "{a}", "eu-1"].map(may_have_placeholder), [true, true, false]);
        assert_eq!(["A_B", "${A}", "a-b", ""].map(is_unfilled_name), [true, true, false, false]);
    }
}
