//! An upper bound on the work of a CEL expression. The evaluator has no budget of its own.

use kube_cel::cel::Value as Cel;
use kube_cel::cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators,
};
use kube_cel::cel::objects::Key;
use kube_cel::cel::parser::Expression as Tree;

/// Work is counted in bytes handled. This much takes seconds, and is seldom reached.
const MOST_WORK: f64 = 1e10;
const MOST_BYTES: f64 = (64 << 20) as f64;
/// The work of evaluating one node, apart from the bytes that it handles.
const STEP: f64 = 500.0;
/// What any value takes, apart from its text.
const VALUE: f64 = 32.0;

/// Bounds on a value. They are floats so that they overflow to infinity.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    bytes: f64,
    /// The bytes of its largest member.
    member: f64,
    /// The length of the longest list or map in it.
    items: f64,
    /// The length of the longest string in it.
    text: f64,
}

impl Size {
    pub(super) fn of(value: &Cel) -> Self {
        match value {
            Cel::String(text) => Self::text(text.len() as f64),
            Cel::Bytes(text) => Self::text(text.len() as f64),
            Cel::List(items) => Self::list(items.iter().map(Self::of)),
            Cel::Map(map) => Self::list(map.map.iter().map(|(key, member)| match key {
                Key::String(name) => Self::of(member).plus(Self::text(name.len() as f64)),
                _ => Self::of(member),
            })),
            _ => Self::text(0.0),
        }
    }

    fn text(length: f64) -> Self {
        Self { bytes: VALUE + length, text: length, ..Self::default() }
    }

    fn list(members: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::text(0.0);
        let mut count = 0.0;
        for it in members {
            all = Self { bytes: all.bytes + it.bytes, ..all.max(Self { member: it.bytes, ..it }) };
            count += 1.0;
        }
        Self { items: all.items.max(count), ..all }
    }

    /// The size of a list of `count` such values.
    fn times(self, count: f64) -> Self {
        let bytes = VALUE + self.bytes * count;
        Self { bytes, member: self.bytes, items: self.items.max(count), ..self }
    }

    fn member(self) -> Self {
        Self { bytes: self.member, ..self }
    }

    pub(super) fn max(self, other: Self) -> Self {
        self.combine(other, f64::max)
    }

    fn plus(self, other: Self) -> Self {
        self.combine(other, |one, other| one + other)
    }

    fn combine(self, other: Self, by: fn(f64, f64) -> f64) -> Self {
        Self {
            bytes: by(self.bytes, other.bytes),
            member: self.member.max(other.member),
            items: by(self.items, other.items),
            text: by(self.text, other.text),
        }
    }
}

/// Whether `tree` is sure to end soon, if no variable is larger than `input`.
pub(super) fn is_affordable(tree: &Tree, input: Size) -> bool {
    Estimate { input, scope: Vec::new(), work: 0.0 }.size(tree, 1.0).is_some()
}

struct Estimate<'a> {
    input: Size,
    /// The variables of the loops around the present place.
    scope: Vec<(&'a str, Size)>,
    work: f64,
}

impl<'a> Estimate<'a> {
    /// The size of the result, or `None` once a limit is passed. The tree is evaluated `runs` times.
    fn size(&mut self, tree: &'a Tree, runs: f64) -> Option<Size> {
        let size = match &tree.expr {
            Expr::Ident(name) => {
                self.scope.iter().rfind(|(it, _)| it == name).map_or(self.input, |(_, size)| *size)
            }
            Expr::Literal(LiteralValue::String(text)) => Size::text(text.len() as f64),
            Expr::Literal(LiteralValue::Bytes(text)) => Size::text(text.len() as f64),
            Expr::Select(select) => self.size(&select.operand, runs)?.member(),
            Expr::List(list) => Size::list(self.sizes(&list.elements, runs)?),
            Expr::Map(map) => {
                let entries = map.entries.iter().flat_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                    EntryExpr::StructField(field) => vec![&field.value],
                });
                Size::list(self.sizes(entries, runs)?)
            }
            Expr::Call(call) => {
                let given =
                    self.sizes(call.target.as_deref().into_iter().chain(&call.args), runs)?;
                let largest = given.iter().copied().fold(Size::default(), Size::max);
                let all = given.iter().copied().fold(Size::default(), Size::plus);
                // These compare each item with every other.
                if ["distinct", "equivalent", "intersects"].contains(&&*call.func_name) {
                    self.work += runs * all.items * all.bytes;
                }
                result(call, largest, all)?
            }
            Expr::Comprehension(looped) => self.looped(looped, runs)?,
            Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Size::text(0.0),
        };
        self.work += runs * (STEP + size.bytes);
        (self.work <= MOST_WORK && size.bytes <= MOST_BYTES).then_some(size)
    }

    fn sizes(&mut self, trees: impl IntoIterator<Item = &'a Tree>, runs: f64) -> Option<Vec<Size>> {
        trees.into_iter().map(|tree| self.size(tree, runs)).collect()
    }

    fn looped(&mut self, looped: &'a ComprehensionExpr, runs: f64) -> Option<Size> {
        let range = self.size(&looped.iter_range, runs)?;
        self.scope
            .extend([(&*looped.iter_var, range.member()), (&looped.accu_var, Size::default())]);
        let step = self.size(&looped.loop_step, runs * range.items.max(1.0))?;
        self.scope.truncate(self.scope.len() - 2);
        if !matches!(looped.accu_init.expr, Expr::List(_)) {
            return Some(Size::text(0.0));
        }
        // The list so far is copied in each round.
        let list = step.member().times(range.items);
        self.work += runs * range.items * list.bytes;
        Some(list)
    }
}

/// The result of a call, from the largest of its operands and from all of them together.
fn result(call: &CallExpr, largest: Size, all: Size) -> Option<Size> {
    use operators::{ADD, EQUALS, GREATER, IN, LESS, NOT_EQUALS};
    Some(match &*call.func_name {
        ADD => all,
        EQUALS | NOT_EQUALS | LESS | GREATER | IN | "size" => Size::text(0.0),
        "range" => match call.args.first()?.expr {
            Expr::Literal(LiteralValue::Int(count)) => Size::text(0.0).times((*count as f64).abs()),
            _ => return None,
        },
        "split" | "findAll" => {
            let parts = Size::text(0.0).times(largest.text + 1.0);
            Size { member: VALUE + largest.text, ..parts.plus(Size::text(largest.text)) }
        }
        "flatten" => Size { items: largest.bytes / VALUE, ..largest },
        "replace" => Size::text((largest.text + 1.0) * (inserted(call, largest) + 1.0)),
        "join" => Size::text(largest.bytes + largest.items * inserted(call, largest)),
        "format" => {
            let Expr::Literal(LiteralValue::String(pattern)) = &call.target.as_ref()?.expr else {
                return None;
            };
            let digits = |rest: &str| rest.bytes().take_while(u8::is_ascii_digit).count();
            let is_short = pattern.split("%.").skip(1).all(|precision| digits(precision) <= 2);
            is_short.then_some(Size::text(16.0 * all.bytes))?
        }
        "encode" | "quote" | "escapeKey" | "getEscapedPath" => Size::text(3.0 * largest.text + 4.0),
        _ => largest,
    })
}

/// The longest text that a call's arguments can hold.
fn inserted(call: &CallExpr, largest: Size) -> f64 {
    let length = |argument: &Tree| match &argument.expr {
        Expr::Literal(LiteralValue::String(text)) => text.len() as f64,
        _ => largest.text,
    };
    call.args.iter().map(length).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::expression::{Expression, to_cel};
    use super::*;

    fn affords(source: &str, items: usize) -> bool {
        let file = json!({"path": "/etc/motd", "content": "a line\n".repeat(100)});
        let input = Size::of(&to_cel(&json!({"spec": {"files": vec![file; items]}})));
        Expression::of_policy(source).within(input).is_ok()
    }

    #[test]
    fn what_policies_usually_do_is_affordable() {
        for source in [
            "o.spec.files.all(a, o.spec.files.exists_one(b, a.path == b.path))",
            "o.spec.files.all(a, a.content.split('\\n').all(line, !line.startsWith('#')))",
            "o.spec.files.filter(a, a.path != '').map(a, a.path).join(', ') + '.'",
            "'%s has %.2f'.format([o.spec.files[0].path, 1.5])",
            "lists.range(100).all(n, o.spec.files[0].path.replace('/', '-') != string(n))",
        ] {
            assert!(affords(source, 30), "{source}");
        }
    }

    #[test]
    fn the_same_loops_are_refused_on_a_long_list() {
        let source = "o.spec.files.all(a, o.spec.files.all(b, o.spec.files.all(c, a != c)))";
        assert!(affords(source, 10) && !affords(source, 1000));
    }

    #[test]
    fn what_grows_without_bound_is_refused() {
        for source in [
            "lists.range(9999999999) == []".to_owned(),
            "lists.range(99999 * 99999) == []".to_owned(),
            "'%.999999999f'.format([1.5])".to_owned(),
            format!("['a']{}", ".map(a, a + a)".repeat(40)),
            format!("[[1]]{}", ".map(a, [a, a])".repeat(40)),
            format!("'aa'{}", ".replace('a', 'aa')".repeat(40)),
        ] {
            assert!(!affords(&source, 1), "{source}");
        }
    }
}
