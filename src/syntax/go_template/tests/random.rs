//! Seeded random expressions, and how their verdicts are held against an oracle's.

use fastrand::Rng;

use super::rendering::Verdict;

/// Under each placeholder, the forms that can take its place, separated by ` ; `. A form that
/// starts with a bracket nests, and is left out at the greatest depth.
pub(super) type Grammar = &'static [(&'static str, &'static str)];

/// Now and then `‹any›` takes the place of a placeholder in lower case, so that calls also fail.
pub(super) fn expand(form: &str, grammar: Grammar, depth: usize, random: &mut Rng) -> String {
    let Some((before, rest)) = form.split_once('‹') else { return form.to_owned() };
    let (name, after) = rest.split_once('›').unwrap();
    let is_value = name.starts_with(char::is_lowercase);
    let name = if is_value && random.u8(..25) == 0 { "any" } else { name };
    let forms = grammar.iter().filter(|(known, _)| *known == name);
    let forms = forms.flat_map(|(_, forms)| forms.split(" ; "));
    let forms = Vec::from_iter(forms.filter(|form| depth > 0 || !form.starts_with('(')));
    let filled =
        expand(forms[random.usize(..forms.len())], grammar, depth.saturating_sub(1), random);
    format!("{before}{filled}{}", expand(after, grammar, depth, random))
}

/// A template, with our verdict and the oracle's.
#[derive(Debug)]
pub(super) struct Comparison<'t> {
    pub text: &'t str,
    pub ours: Verdict,
    pub theirs: Verdict,
}

/// We may decline to say, but not often, and may never say something else.
pub(super) fn assert_agreement(mut all: Vec<Comparison<'_>>, total: usize) {
    all.retain(|case| !matches!(case.ours, Verdict::Unsupported | Verdict::TooLarge));
    let (decided, failing) =
        (all.len(), all.iter().filter(|case| case.ours == Verdict::Fails).count());
    all.retain(|case| case.ours != case.theirs);
    all.sort_by_key(|case| case.text.len());
    println!("{decided} of {total} decided, {failing} failing, {} disagreements", all.len());
    let shown = all
        .iter()
        .take(30)
        .map(|case| format!("{}: {:?}, not {:?}\n", case.text, case.theirs, case.ours));
    assert!(all.is_empty(), "{}", String::from_iter(shown));
    assert!(decided * 10 > total * 8 && failing > 0 && failing * 2 < decided);
}
