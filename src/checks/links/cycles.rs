//! Finds links that carry themselves, directly or through others.

use std::collections::HashMap;
use std::slice;

use crate::model::Text;
use crate::model::links::Link;

#[derive(Clone, Copy)]
enum Visit {
    /// The search is at this link, or at one below it.
    Begun,
    Finished,
}

/// A link on the way down, with the names of the carriers that are still to be followed.
struct Step<'a> {
    name: &'a str,
    carriers: slice::Iter<'a, Text>,
}

impl<'a> Step<'a> {
    fn at(link: &'a Link) -> Self {
        Self { name: link.name.as_str(), carriers: link.carriers().iter() }
    }
}

/// The names of members and parents that each close a cycle. The search follows each name once, and
/// keeps its own stack, since the author decides how long a chain of links is.
pub(super) fn closing_names<'a>(
    links: &'a [Link],
    by_name: &HashMap<&str, &'a Link>,
) -> Vec<&'a Text> {
    let mut visits = HashMap::new();
    let mut closing = Vec::new();
    for start in links {
        if visits.contains_key(start.name.as_str()) {
            continue;
        }
        visits.insert(start.name.as_str(), Visit::Begun);
        let mut way_down = vec![Step::at(start)];
        while let Some(step) = way_down.last_mut() {
            let Some(name) = step.carriers.next() else {
                visits.insert(step.name, Visit::Finished);
                way_down.pop();
                continue;
            };
            let Some(carrier) = by_name.get(name.as_str()) else { continue };
            match visits.get(name.as_str()) {
                Some(Visit::Begun) => closing.push(name),
                Some(Visit::Finished) => {}
                None => {
                    visits.insert(name.as_str(), Visit::Begun);
                    way_down.push(Step::at(carrier));
                }
            }
        }
    }
    closing
}
