//! A stream of YAML documents.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use serde_saphyr::granit_parser::{Event, Marker, Options, Parser, ScalarStyle, StrInput, Tag};

use super::scalar::Scalar;
use super::source::lines;
use super::tree::{Content, Member, Node, OwnedStep, Repeat, Root, check_depth};
use super::{Fault, complaint, template};

/// How many values the aliases of one file may stand for.
const MAX_ALIASED: usize = 1_000_000;

/// How often a document is read again with a [`complaint::replacement`].
const MAX_MENDED: usize = 100;

const CORE_TAGS: &str = "tag:yaml.org,2002:";

/// Reads the documents from `start` on. Like kubectl we cut at `---` before parsing, so a fault
/// and an anchor both end there.
pub(super) fn read(text: &str, mut start: usize, take: &mut dyn FnMut(Result<Root, Fault>)) {
    let mut aliased = 0;
    let separators = lines(text, start).filter(|(_, line)| line.starts_with("---"));
    for (end, separator) in separators.chain([(text.len(), "")]) {
        let part = text.get(start..end).unwrap_or_default();
        match read_part(part, start, aliased) {
            Ok((root, total)) => {
                aliased = total;
                root.map(Ok).into_iter().for_each(&mut *take);
            }
            Err(fault) => take(Err(template::blame(part, start, fault))),
        }
        let after = separator.get(3..).unwrap_or_default().trim();
        if !after.is_empty() && !after.starts_with('#') {
            let fault = Fault::new(end, "only a comment may follow `---` on its line");
            take(Err(fault.hint("start the document on the next line")));
        }
        start = end + separator.len();
    }
}

/// The document between two separators, and the new total of aliased values.
fn read_part(part: &str, base: usize, aliased: usize) -> Result<(Option<Root>, usize), Fault> {
    let mut mended = part.to_owned();
    let mut attempts_left = MAX_MENDED;
    loop {
        let mut reader = Reader::new(&mended, part, base, aliased);
        let fault = match reader.document() {
            Ok(root) => return Ok((root.map(|root| (root, reader.repeats)), reader.aliased)),
            Err(fault) => fault,
        };
        let offset = fault.offset - base;
        let replacement = reader.replacement;
        drop(reader);
        let Some(replacement) = replacement.filter(|_| attempts_left > 0) else {
            return Err(fault);
        };
        mended.replace_range(offset..offset + replacement.len(), replacement);
        attempts_left -= 1;
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// As the user wrote it; the parser may have been given a mended copy.
    text: &'a str,
    /// The offset of `text` in the file.
    base: usize,
    /// Where the last value ended. A block ends there, not after the comments that follow it.
    end: usize,
    anchors: HashMap<usize, Arc<Node>>,
    aliased: usize,
    repeats: Vec<Repeat>,
    /// What would get the parser past the place where it stopped.
    replacement: Option<&'static str>,
}

type Spanned<'a> = (Event<'a>, Range<usize>);

impl<'a> Reader<'a> {
    fn new(mended: &'a str, text: &'a str, base: usize, aliased: usize) -> Self {
        let mut options = Options::default();
        options.set_emit_comments(false);
        let parser = Parser::new_from_str_with_options(mended, options);
        Self {
            parser,
            text,
            base,
            end: base,
            anchors: HashMap::new(),
            aliased,
            repeats: Vec::new(),
            replacement: None,
        }
    }

    fn document(&mut self) -> Result<Option<Arc<Node>>, Fault> {
        let significant = |line: &str| !line.trim().is_empty() && !line.trim().starts_with('#');
        let first = lines(self.text, 0).find(|(_, line)| significant(line));
        if let Some((offset, _)) = first.filter(|(_, line)| line.starts_with('%')) {
            let fault = Fault::new(self.base + offset, "kubectl does not read YAML directives");
            return Err(fault.hint("remove this line"));
        }
        let is_forbidden = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}');
        if let Some(offset) = self.text.find(is_forbidden) {
            let fault = Fault::new(self.base + offset, "YAML may not contain control characters");
            return Err(fault.hint("remove it, or write it as an escape in double quotes"));
        }
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(root),
                (event, _) if !event.is_node() => {}
                (_, bytes) if root.is_some() => {
                    let fault = Fault::new(bytes.start, "kubectl ignores what follows `...`");
                    return Err(fault.hint("separate documents with `---`"));
                }
                event => root = Some(self.node(event, 1)?),
            }
        }
    }

    fn next(&mut self) -> Result<Spanned<'a>, Fault> {
        match self.parser.next() {
            Some(Ok((mut event, span))) => {
                let bytes = self.offset(span.start)..self.offset(span.end);
                if let Event::Scalar(value, ScalarStyle::Plain, ..) = &mut event
                    && self.written(&bytes).ends_with('-')
                    && let Some(start) = value.strip_suffix(complaint::DASH)
                {
                    *value = format!("{start}-").into();
                }
                Ok((event, bytes))
            }
            Some(Err(error)) => {
                let offset = self.offset(*error.marker());
                let (before, after) =
                    self.text.split_at_checked(offset - self.base).unwrap_or_default();
                self.replacement = complaint::replacement(error.kind(), after);
                Err(complaint::explain(error.kind(), offset, before, after))
            }
            None => Err(Fault::new(self.end, "invalid YAML: the document ends too early")),
        }
    }

    fn offset(&self, marker: Marker) -> usize {
        self.base + marker.byte_offset().unwrap_or_default().min(self.text.len())
    }

    fn written(&self, bytes: &Range<usize>) -> &'a str {
        self.text.get(bytes.start - self.base..bytes.end - self.base).unwrap_or_default()
    }

    fn node(&mut self, (event, bytes): Spanned<'a>, depth: usize) -> Result<Arc<Node>, Fault> {
        let anchor = event.anchor_id();
        let node = match event {
            Event::Alias(anchor_id) => return self.alias(anchor_id, bytes),
            Event::Scalar(value, style, _, tag) => {
                let scalar = resolve(&value, style, tag.as_deref(), bytes.start)?;
                // The parser gives a value that is left out the span of a neighbour.
                let omitted = style == ScalarStyle::Plain
                    && scalar == Scalar::Null
                    && self.written(&bytes) != value;
                let length = if omitted { 0 } else { self.written(&bytes).trim_end().len() };
                self.end = bytes.start + length;
                Node::scalar(scalar, bytes.start..self.end)?
            }
            _ => {
                check_depth(depth, bytes.start)?;
                let is_list = matches!(event, Event::SequenceStart(..));
                let content = if is_list { self.list(depth)? } else { self.map(depth)? };
                Node::new(content, bytes.start..self.end.max(bytes.start))?
            }
        };
        self.anchors.extend(anchor.map(|id| (id, Arc::clone(&node))));
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, bytes: Range<usize>) -> Result<Arc<Node>, Fault> {
        let node = self.anchors.get(&anchor);
        let node =
            node.ok_or_else(|| Fault::new(bytes.start, "an anchor may not contain itself"))?;
        self.aliased += node.size;
        if self.aliased > MAX_ALIASED {
            let message = format!("a file's aliases may expand to at most {MAX_ALIASED} values");
            return Err(Fault::new(bytes.start, message));
        }
        self.end = bytes.end;
        Ok(Arc::clone(node))
    }

    /// The next event in a list or map, or `None` at its end.
    fn entry(&mut self) -> Result<Option<Spanned<'a>>, Fault> {
        let (event, bytes) = self.next()?;
        if event.is_node() {
            return Ok(Some((event, bytes)));
        }
        if self.written(&bytes).starts_with([']', '}']) && !bytes.is_empty() {
            self.end = bytes.start + 1;
        }
        Ok(None)
    }

    fn list(&mut self, depth: usize) -> Result<Content, Fault> {
        let mut items = Vec::new();
        while let Some(event) = self.entry()? {
            let since = self.repeats.len();
            items.push(self.node(event, depth + 1)?);
            for repeat in self.repeats.iter_mut().skip(since) {
                repeat.steps.push(OwnedStep::Index(items.len() - 1));
            }
        }
        Ok(Content::List(items))
    }

    /// Whatever comes last wins, be it a repeated key or a merge.
    fn map(&mut self, depth: usize) -> Result<Content, Fault> {
        let mut members = BTreeMap::new();
        let mut merged = std::collections::HashSet::new();
        while let Some((event, key)) = self.entry()? {
            let name = self.key((event, key.clone()), depth)?;
            let event = self.next()?;
            let since = self.repeats.len();
            let value = self.node(event, depth + 1)?;
            match name {
                Some(name) => {
                    // Overriding what was merged in is no repeat.
                    merged.take(&name).and_then(|name| members.remove(&name));
                    Repeat::insert(
                        &mut members,
                        name,
                        Member { key, value },
                        &mut self.repeats,
                        since,
                    );
                }
                None => {
                    self.repeats.truncate(since);
                    merge(&mut members, &value, key.start)?;
                    merged.extend(members.keys().cloned());
                }
            }
        }
        Ok(Content::Map(members))
    }

    /// The member's name, or `None` for the merge key.
    fn key(&mut self, (event, bytes): Spanned<'a>, depth: usize) -> Result<Option<String>, Fault> {
        let start = bytes.start;
        let scalar = match &event {
            Event::Scalar(value, style, _, tag) => {
                let merges = tag.as_ref().map_or(*style == ScalarStyle::Plain, |tag| {
                    tag.suffix_in_namespace(CORE_TAGS).is_some_and(|name| name == "merge")
                });
                if merges && value == "<<" {
                    return Ok(None);
                }
                Some(resolve(value, *style, tag.as_deref(), start)?)
            }
            _ => None,
        };
        let name = match (scalar, &self.node((event, bytes), depth + 1)?.content) {
            (Some(scalar), _) => scalar.into_key(),
            (None, Content::Scalar(value)) if !value.is_null() => {
                Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            }
            _ => None,
        };
        let fault = || Fault::new(start, "a key must be a string").hint("quote it");
        name.map(Some).ok_or_else(fault)
    }
}

fn resolve(
    text: &str,
    style: ScalarStyle,
    tag: Option<&Tag>,
    offset: usize,
) -> Result<Scalar, Fault> {
    match tag.and_then(|tag| tag.suffix_in_namespace(CORE_TAGS)) {
        Some(name) => Scalar::tagged(&name, text)
            .ok_or_else(|| Fault::new(offset, "the value must be of the type that its tag names")),
        None if tag.is_none() && style == ScalarStyle::Plain => Ok(Scalar::plain(text)),
        None => Ok(Scalar::String(text.to_owned())),
    }
}

fn merge(
    members: &mut BTreeMap<String, Member>,
    from: &Arc<Node>,
    offset: usize,
) -> Result<(), Fault> {
    let maps = match &from.content {
        Content::List(items) => items.as_slice(),
        _ => std::slice::from_ref(from),
    };
    // Of several maps, the first wins.
    for map in maps.iter().rev() {
        let Content::Map(merged) = &map.content else {
            return Err(Fault::new(offset, "`<<` must be given a map or a list of maps"));
        };
        members.extend(merged.clone());
    }
    Ok(())
}
