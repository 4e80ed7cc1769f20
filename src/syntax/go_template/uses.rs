//! What a template asks of its functions and its data, without running it.

use std::collections::HashSet;

use super::{Branch, Definition, Keyword, Node, Operand, Pipeline, Template, Term};

pub(crate) enum Use<'a> {
    Function {
        name: &'a str,
        /// Followed by a field, or alone in its action, as another language's variables are.
        looks_like_variable: bool,
    },
    /// A chain of fields from the root of the data.
    Data {
        fields: &'a [&'a str],
        /// Whether every run reaches it.
        always: bool,
        /// N, in `index .A.B N`.
        index: Option<i64>,
    },
}

/// Each use, with its line.
pub(crate) fn uses<'a>(template: &'a Template<'a>) -> Vec<(usize, Use<'a>)> {
    walk(template).found
}

/// The keys of the data that a run can reach, or `None` if it can reach them all.
pub(super) fn root_keys<'a>(template: &'a Template<'a>) -> Option<HashSet<&'a str>> {
    let walk = walk(template);
    let keys = walk.found.iter().filter_map(|(_, used)| match used {
        Use::Data { fields, .. } => fields.first().copied(),
        Use::Function { .. } => None,
    });
    (!walk.takes_whole_root && !walk.root_is_reassigned).then(|| keys.collect())
}

fn walk<'a>(template: &'a Template<'a>) -> Walk<'a> {
    let mut walk = Walk { found: Vec::new(), root_is_reassigned: false, takes_whole_root: false };
    walk.nodes(&template.body, Scope { dot_is_root: true, has_root: true, always: true });
    for Definition { body, .. } in &template.definitions {
        walk.nodes(body, Scope { dot_is_root: false, has_root: false, always: false });
    }
    walk
}

#[derive(Clone, Copy)]
struct Scope {
    dot_is_root: bool,
    /// Whether `$` is the root.
    has_root: bool,
    always: bool,
}

/// Where a pipeline stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    /// It is all of an action that prints it.
    WholeAction,
    /// It follows a keyword, or stands in brackets.
    Inner,
}

struct Walk<'a> {
    found: Vec<(usize, Use<'a>)>,
    root_is_reassigned: bool,
    takes_whole_root: bool,
}

impl<'a> Walk<'a> {
    fn nodes(&mut self, nodes: &'a [Node<'a>], scope: Scope) {
        for node in nodes {
            match node {
                Node::Print(pipeline) => self.pipeline(pipeline, scope, Position::WholeAction),
                Node::Include { argument: Some(pipeline), .. } => {
                    self.pipeline(pipeline, scope, Position::Inner)
                }
                Node::Block { keyword, first, chained, otherwise } => {
                    let inside = Scope { always: false, ..scope };
                    self.branch(*keyword, first, scope);
                    chained.iter().for_each(|branch| self.branch(*keyword, branch, inside));
                    self.nodes(otherwise, inside);
                }
                Node::Text { .. } | Node::Include { .. } | Node::Break | Node::Continue => {}
            }
        }
    }

    fn branch(&mut self, keyword: Keyword, Branch { head, body }: &'a Branch<'a>, scope: Scope) {
        self.pipeline(head, scope, Position::Inner);
        let dot_is_root = scope.dot_is_root && keyword == Keyword::If;
        self.nodes(body, Scope { dot_is_root, always: false, ..scope });
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline<'a>, scope: Scope, at: Position) {
        let is_alone = at == Position::WholeAction
            && pipeline.variables.is_empty()
            && matches!(pipeline.commands.as_slice(), [command] if command.len() == 1);
        for command in &pipeline.commands {
            let function = match command.first() {
                Some(Operand { term: Term::Function(name), .. }) => *name,
                _ => "",
            };
            let index = match command.get(2) {
                Some(Operand { term: Term::Constant(Some(n)), .. }) if function == "index" => {
                    n.as_i64()
                }
                _ => None,
            };
            for (position, Operand { term, fields }) in command.iter().enumerate() {
                let is_skippable = position > 1 && matches!(function, "and" | "or");
                let always = scope.always && !is_skippable;
                let is_root = match term {
                    Term::Dot => scope.dot_is_root,
                    Term::Variable("") => scope.has_root && !self.root_is_reassigned,
                    _ => false,
                };
                if let Term::Function(name) = term {
                    let looks_like_variable = is_alone || !fields.is_empty();
                    self.found.push((pipeline.line, Use::Function { name, looks_like_variable }));
                } else if let Term::Pipeline(inner) = term {
                    self.pipeline(inner, Scope { always, ..scope }, Position::Inner);
                } else if is_root && !fields.is_empty() {
                    self.found.push((pipeline.line, Use::Data { fields, always, index }));
                } else {
                    self.takes_whole_root |= is_root;
                }
            }
        }
        self.root_is_reassigned |= pipeline.variables.contains(&"");
    }
}
