//! The variable that a tool, or a colleague, is to fill in before a manifest is applied.

use super::{Form, Placeholder, SHELL_NAMES, is_in_name, may_have_placeholder, scan};

/// What may follow the name in `${NAME…}`, to start a default or another operation.
const OPERATORS: [char; 8] = [':', '=', '-', '/', '#', '%', '^', ','];

/// A well-formed variable in a value of one line.
pub(crate) struct Variable<'a> {
    pub name: &'a str,
    pub is_whole_value: bool,
    /// Whether the value has several words, and so may be a command.
    pub may_be_for_shell: bool,
}

impl<'a> Variable<'a> {
    /// Finds `{{ .Values.name }}`, `${NAME}`, `<< NAME >>`, `$NAME` or `<NAME>`, in that order.
    pub(crate) fn in_value(value: &'a str) -> Option<Self> {
        let value = value.trim_end();
        if !may_have_placeholder(value) || value.contains('\n') {
            return None;
        }
        if let Some(found) = Self::for_helm(value) {
            return Some(found);
        }
        let unmistakable = Self::braced(value).or_else(|| Self::in_double_angles(value));
        // These forms also occur in prose and in commands, so they count only in a single word.
        let in_one_word = || {
            let found = Self::bare(value).or_else(|| Self::in_angles(value));
            found.filter(|variable| !variable.may_be_for_shell)
        };
        unmistakable.or_else(in_one_word).filter(|variable| !SHELL_NAMES.contains(&variable.name))
    }

    /// The first `${NAME}` of `text`, if it is well formed.
    pub(crate) fn braced(text: &'a str) -> Option<Self> {
        let Placeholder { before, rest, .. } = first(text, Form::Braced)?;
        let (inside, after) = rest.split_once('}')?;
        let name = inside.split(OPERATORS).next()?.trim();
        let is_name = !name.is_empty() && name.chars().all(is_in_name);
        is_name.then(|| Self::between(before, name, after))
    }

    /// Other templates in a value are meant for cloud-init, Tinkerbell or Cluster API.
    fn for_helm(text: &'a str) -> Option<Self> {
        let before = first(text, Form::Action)?.before;
        scan(text).filter(|found| found.form == Form::Action).find_map(|action| {
            let name = action.helm_reference()?;
            let (_, after) = action.split_action()?;
            Some(Self { may_be_for_shell: false, ..Self::between(before, name, after) })
        })
    }

    /// `$NAME` in capitals.
    fn bare(text: &'a str) -> Option<Self> {
        // A password hash, such as `$6$SALT$…`, has an earlier dollar sign that starts no name.
        let found = first(text, Form::Bare).filter(|found| !found.before.contains('$'))?;
        let name = found.leading_name();
        let is_in_capitals = name.starts_with(|c: char| c.is_ascii_uppercase())
            && !name.contains(|c: char| c.is_ascii_lowercase());
        let after = found.rest.strip_prefix(name)?;
        is_in_capitals.then(|| Self::between(found.before, name, after))
    }

    fn in_angles(text: &'a str) -> Option<Self> {
        let found = first(text, Form::Angled)?;
        let (inside, after) = found.rest.split_once('>')?;
        Some(Self::between(found.before, name_in_angles(inside)?, after))
    }

    fn in_double_angles(text: &'a str) -> Option<Self> {
        let found = scan(text).find(|it| it.form == Form::Angled && it.rest.starts_with('<'))?;
        let (inside, after) = found.rest.strip_prefix('<')?.split_once(">>")?;
        Some(Self::between(found.before, name_in_angles(inside)?, after))
    }

    fn between(before: &str, name: &'a str, after: &str) -> Self {
        Self {
            name,
            is_whole_value: before.is_empty() && after.is_empty(),
            may_be_for_shell: before.contains(char::is_whitespace)
                || after.contains(char::is_whitespace),
        }
    }
}

fn first(text: &str, form: Form) -> Option<Placeholder<'_>> {
    scan(text).find(|found| found.form == form)
}

/// People write these for each other, so a name may have several words.
fn name_in_angles(inside: &str) -> Option<&str> {
    let name = inside.trim();
    let is_name =
        name.starts_with(is_in_name) && name.chars().all(|c| is_in_name(c) || "- ".contains(c));
    is_name.then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_name() {
        for (value, name) in [
            ("ipmi://${IP}:623", "IP"),
            ("${A:=b c}", "A"),
            ("${VERSION#v}", "VERSION"),
            ("<< COUNT >>", "COUNT"),
            ("redfish://$BMC_1/redfish", "BMC_1"),
            ("v$VERSION", "VERSION"),
            ("<your-bmc address>", "your-bmc address"),
            ("{{ x }} of {{- .Values.image.url | quote }}", ".Values.image.url"),
        ] {
            let found = Variable::in_value(value).unwrap();
            assert_eq!((found.name, found.may_be_for_shell), (name, false), "{value}");
        }
        assert!(Variable::in_value("ssh-rsa ${KEY}").unwrap().may_be_for_shell);
    }

    #[test]
    fn hashes_commands_and_other_templates_have_none() {
        for value in [
            "$6$SALT$HASH",
            "pa$$WORD",
            "$Word",
            "echo $NAME",
            "sort <in >out",
            "Ops <ops@example.test>",
            "memory.available<5%,nodefs.available>",
            "$HOME/x",
            "{{.device_1}}",
            "a\n${B}",
            "$6${",
        ] {
            assert!(Variable::in_value(value).is_none(), "{value}");
        }
    }
}
