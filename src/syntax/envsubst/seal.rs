//! Placeholders for values that are unknown, and that yet differ when what they come from does.

const MARK: &str = "__SEALED_";
const DIGITS: usize = 8;

/// `${NAME__SEALED_0123abcd}`, with a digest of `origin`, such as a ciphertext.
pub(crate) fn sealed(name: &str, origin: &str) -> String {
    format!("${{{}}}", on(name, origin))
}

/// `name` with the seal of `origin`.
pub(super) fn on(name: &str, origin: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, origin.as_bytes());
    let digits = digest.as_ref().iter().take(DIGITS / 2).map(|byte| format!("{byte:02x}"));
    format!("{name}{MARK}{}", String::from_iter(digits))
}

/// Whether `text` is or holds a name with a seal.
pub(crate) fn is_sealed(text: &str) -> bool {
    text.contains(MARK)
}

/// The name of a variable as its author wrote it.
pub(crate) fn plain_name(name: &str) -> &str {
    match name.rsplit_once(MARK) {
        Some((plain, rest)) if after_digest(rest) == Some("") => plain,
        _ => name,
    }
}

/// `text` with each variable named as its author wrote it.
pub(crate) fn plain_text(text: &str) -> String {
    let mut parts = text.split(MARK);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |plain, part| match after_digest(part) {
        Some(rest) => plain + rest,
        None => plain + MARK + part,
    })
}

fn after_digest(text: &str) -> Option<&str> {
    let (digits, rest) = text.split_at_checked(DIGITS)?;
    digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(rest)
}
