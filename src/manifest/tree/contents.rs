//! What a text shows before it is parsed or rendered.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::BitOr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::delivery;
use crate::manifest::input;
use crate::manifest::relevance::{is_ytt, mentions_machines};
use crate::syntax::text;

/// Stands for some bytes. A pull request cannot make two that are alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Digest([u8; 32]);

impl Digest {
    pub(super) fn of<B: AsRef<[u8]>>(pieces: impl IntoIterator<Item = B>) -> Self {
        let mut context = ring::digest::Context::new(&ring::digest::SHA256);
        for piece in pieces {
            context.update(&piece.as_ref().len().to_le_bytes());
            context.update(piece.as_ref());
        }
        Self(context.finish().as_ref().try_into().unwrap_or_default())
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// The sorts of objects that a text may hold.
#[derive(Clone, Copy, Default)]
pub(super) struct Mentions {
    /// Objects of any kind, as opposed to mere data.
    pub objects: bool,
    /// Directives of ytt, which make other objects than those that are written.
    pub ytt: bool,
    pub machines: bool,
    pub deliverers: bool,
    /// Those of them that deliver folders, and so may lead to further deliverers.
    pub folders: bool,
    /// ConfigMaps and Secrets, from which a deliverer may take its variables or values.
    pub settings: bool,
    pub namespaces: bool,
}

impl Mentions {
    fn of(text: &str) -> Self {
        let words = [
            ": ConfigMap",
            "\"ConfigMap\"",
            "configMapGenerator",
            ": Secret",
            "\"Secret\"",
            "secretGenerator",
            "SealedSecret",
            "ExternalSecret",
        ];
        let deliverers = delivery::is_mentioned(text);
        Self {
            objects: text.contains("kind"),
            ytt: is_ytt(text),
            machines: mentions_machines(text),
            deliverers,
            folders: deliverers && delivery::mentions_delivered_folders(text),
            namespaces: text.contains(": Namespace") || text.contains("\"Namespace\""),
            settings: words.iter().any(|word| text.contains(word)),
        }
    }
}

impl BitOr for Mentions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            objects: self.objects || other.objects,
            ytt: self.ytt || other.ytt,
            machines: self.machines || other.machines,
            deliverers: self.deliverers || other.deliverers,
            folders: self.folders || other.folders,
            namespaces: self.namespaces || other.namespaces,
            settings: self.settings || other.settings,
        }
    }
}

/// A file, or the settings of a deliverer. A file's text is not kept, since few are needed again.
pub(super) struct Contents {
    pub digest: Digest,
    pub mentions: Mentions,
    text: Text,
    words: OnceCell<Words>,
}

enum Text {
    InFile(PathBuf),
    Given(String),
}

impl Contents {
    pub(super) fn of_text(text: String) -> Self {
        Self {
            digest: Digest::of([&text]),
            mentions: Mentions::of(&text),
            text: Text::Given(text),
            words: OnceCell::new(),
        }
    }

    pub(super) fn text(&self) -> String {
        match &self.text {
            Text::InFile(path) => input::read_text(path).unwrap_or_default(),
            Text::Given(text) => text.clone(),
        }
    }

    pub(super) fn has_word(&self, word: &str) -> bool {
        self.words.get_or_init(|| Words::of(&self.text())).has(word)
    }
}

/// The files that have been looked at, on both sides of a change.
#[derive(Default)]
pub(super) struct Library {
    by_path: HashMap<PathBuf, Rc<Contents>>,
    by_digest: HashMap<Digest, Rc<Contents>>,
}

impl Library {
    /// Notes the text of a file that may not be read again, such as a pipe.
    pub(super) fn insert(&mut self, real: PathBuf, text: String) {
        self.by_path.insert(real, Rc::new(Contents::of_text(text)));
    }

    /// `real` must lie in its repository. A file that cannot be read may hold anything.
    pub(super) fn file(&mut self, real: &Path) -> Rc<Contents> {
        if let Some(known) = self.by_path.get(real) {
            return known.clone();
        }
        let bytes = input::read(std::fs::File::open(real));
        // Git may check a file out with other line ends than it stores.
        let lines = bytes.iter().flat_map(|bytes| bytes.split(|byte| *byte == b'\n'));
        let digest = Digest::of(lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)));
        let contents = self.by_digest.entry(digest).or_insert_with(|| {
            let mentions = match bytes.as_deref().map(text::decode) {
                Ok(Ok(text) | Err(text)) => Mentions::of(&text),
                Err(_) => Mentions { objects: true, machines: true, ..Mentions::default() },
            };
            let text = Text::InFile(real.to_owned());
            Rc::new(Contents { digest, mentions, text, words: OnceCell::new() })
        });
        self.by_path.insert(real.to_owned(), contents.clone());
        contents.clone()
    }
}

/// The hashes of the longest runs of the characters that a name may have.
struct Words(BTreeSet<u64>);

impl Words {
    fn of(text: &str) -> Self {
        let words = text.split(|c| !is_in_name(c));
        Self(words.filter(|word| !word.is_empty()).map(hash).collect())
    }

    fn has(&self, word: &str) -> bool {
        self.0.contains(&hash(word))
    }
}

pub(super) fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '.')
}

fn hash(word: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(word)
}

/// How a renderer may make a name of the words in its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Joining {
    EndToEnd,
    /// It may also put a dash or a dot between them.
    Freely,
}

/// Whether `name` is one of the words, or can be made of several.
pub(super) fn can_spell(name: &str, joining: Joining, has_word: impl Fn(&str) -> bool) -> bool {
    let is_piece =
        |piece: &str| joining == Joining::Freely && matches!(piece, "-" | ".") || has_word(piece);
    // Any text has some digits, so a number is not made of smaller ones.
    let splits_number = |at: usize| {
        let around = name.as_bytes().get(at - 1..=at).unwrap_or_default();
        !around.is_empty() && around.iter().all(u8::is_ascii_digit)
    };
    let mut starts = BTreeSet::from([0]);
    while let Some(start) = starts.pop_first() {
        if start == name.len() {
            return true;
        }
        let ends = (start + 1..=name.len()).filter(|end| !splits_number(*end));
        starts.extend(ends.filter(|end| name.get(start..*end).is_some_and(is_piece)));
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_spelt_with_whole_words_and_whole_numbers() {
        let text = "namePrefix: site-17-\nname: workers\nb: ${X}-pool\nc: [edge, 1, 7, rack]";
        let contents = Contents::of_text(text.to_owned());
        let spells = |name, joining| can_spell(name, joining, |word| contents.has_word(word));
        for name in ["workers", "site-17-workers", "edge-pool", "rack1"] {
            assert!(spells(name, Joining::EndToEnd), "{name}");
        }
        for name in ["work", "site-1-workers", "edge-rack", "rack17"] {
            assert!(!spells(name, Joining::EndToEnd), "{name}");
        }
        assert!(spells("edge-rack", Joining::Freely) && !spells("edge-racks", Joining::Freely));
    }
}
