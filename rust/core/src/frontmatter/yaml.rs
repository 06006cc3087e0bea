//! This module builds values from the events of a YAML parser.
//!
//! Every scalar stays the text that was typed, so `no` and `1.10` keep their meaning, and every field keeps its line.
//! Nesting and aliases are bounded, so a small file cannot take much time or memory.

use std::collections::{HashMap, HashSet};

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput};
use indexmap::IndexMap;

use crate::diagnostic::{Code, Fault};

const MAX_NESTING: usize = 64;
/// Anchors and aliases may stand for this many bytes of values in all.
const MAX_EXPANSION: usize = 1 << 20;
const NODE_BYTES: usize = 16;

/// A fault names this problem when the YAML is valid, and is a scalar or a list.
pub const NOT_A_MAPPING: &str = "expected `key: value` lines";

pub type Fields = IndexMap<String, Field>;

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub value: Value,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    List(Vec<Value>),
    Map(Fields),
}

impl Value {
    /// Gives the text itself, or the items of a list of texts. Anything else gives `None`.
    pub(crate) fn texts(&self) -> Option<Vec<&str>> {
        let items = if let Self::List(items) = self { items } else { std::slice::from_ref(self) };
        items.iter().map(|item| if let Self::Text(text) = item { Some(text.trim()) } else { None }).collect()
    }

    /// Gives the value's size in bytes, and how deeply it nests.
    fn measure(&self) -> (usize, usize) {
        let around =
            |(bytes, levels): (usize, usize), (more, inner): (usize, usize)| (bytes + more, levels.max(inner + 1));
        match self {
            Self::Text(text) => (NODE_BYTES + text.len(), 0),
            Self::List(items) => items.iter().map(Self::measure).fold((NODE_BYTES, 1), around),
            Self::Map(fields) => fields.iter().fold((NODE_BYTES, 1), |(bytes, levels), (key, field)| {
                around((bytes + key.len(), levels), field.value.measure())
            }),
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    first_line: usize,
    /// The latest event is on this line.
    line: usize,
    anchors: HashMap<usize, Value>,
    expanded: usize,
    repeats: Vec<Fault>,
    /// Only an outline has these, which are the anchors of the document around it.
    outer_anchors: Option<&'a HashSet<&'a str>>,
}

/// Parses the fields of a document, with a fault for each repeated key. The last value of a key wins.
pub(super) fn parse(yaml: &str, first_line: usize) -> Result<(Fields, Vec<Fault>), Fault> {
    let mut reader = Reader::new(yaml, first_line, None);
    match reader.document()? {
        None => Ok(Default::default()),
        Some((Value::Map(fields), _)) => Ok((fields, reader.repeats)),
        Some((_, line)) => Err(reader.invalid(NOT_A_MAPPING).on_line(line)),
    }
}

/// Parses a piece of a document, if it is valid by itself. Aliases read as empty text, so the time is linear.
pub(super) fn outline(yaml: &str, outer_anchors: &HashSet<&str>) -> Option<Value> {
    Reader::new(yaml, 1, Some(outer_anchors)).document().ok()?.map(|(value, _)| value)
}

impl<'a> Reader<'a> {
    fn new(yaml: &'a str, first_line: usize, outer_anchors: Option<&'a HashSet<&'a str>>) -> Self {
        let options = granit_parser::options! { emit_unresolved_aliases: true };
        let parser = Parser::new_from_str_with_options(yaml, options);
        let (anchors, repeats) = Default::default();
        Self { parser, first_line, line: first_line, anchors, expanded: 0, repeats, outer_anchors }
    }

    /// Reads the one document's value and first line. It gives `None` if there are only comments.
    fn document(&mut self) -> Result<Option<(Value, usize)>, Fault> {
        let mut document = None;
        loop {
            match (self.next()?, self.line) {
                (Event::StreamEnd { .. }, _) => return Ok(document),
                (event, _) if !event.is_node() => {}
                _ if document.is_some() => return Err(self.invalid("a second document starts")),
                (event, line) => document = Some((self.value(event, 0)?, line)),
            }
        }
    }

    fn next(&mut self) -> Result<Event<'a>, Fault> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.line = self.first_line + span.start.line().saturating_sub(1);
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = self.first_line + error.marker().line().saturating_sub(1);
                let too_deep = matches!(error.kind(), ErrorKind::RecursionLimitExceeded);
                Err(if too_deep { self.over_limit() } else { self.invalid(&error.info()) })
            }
            None => Err(self.invalid("it ends too soon")),
        }
    }

    fn value(&mut self, event: Event<'a>, level: usize) -> Result<Value, Fault> {
        let anchor = event.anchor_id();
        let value = match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } if level >= MAX_NESTING => Err(self.over_limit()),
            Event::SequenceStart { .. } => self.list(level + 1),
            Event::MappingStart { .. } => self.map(level + 1),
            // The parser writes `~` for a value that is left out.
            Event::Scalar { style: ScalarStyle::Plain { implicit: true, .. }, .. } => Ok(Value::Text(String::new())),
            Event::Scalar { value, .. } => Ok(Value::Text(value.into_owned())),
            Event::Alias { .. } if self.outer_anchors.is_some() => Ok(Value::Text(String::new())),
            Event::Alias { anchor_id, .. } => self.expand(anchor_id, level),
            Event::UnresolvedAlias { name, .. } if self.outer_anchors.is_some_and(|known| known.contains(&*name)) => {
                Ok(Value::Text(String::new()))
            }
            _ => Err(self.invalid("an alias has no anchor")),
        }?;
        if let Some(id) = anchor.filter(|_| self.outer_anchors.is_none()) {
            // Anchors inside anchors multiply a value just as aliases do.
            self.charge(value.measure(), level)?;
            self.anchors.insert(id, value.clone());
        }
        Ok(value)
    }

    fn list(&mut self, level: usize) -> Result<Value, Fault> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd { .. } => return Ok(Value::List(items)),
                event => items.push(self.value(event, level)?),
            }
        }
    }

    fn map(&mut self, level: usize) -> Result<Value, Fault> {
        let mut fields = Fields::new();
        loop {
            let (key, line) = match self.next()? {
                Event::MappingEnd { .. } => return Ok(Value::Map(fields)),
                event => (self.value(event, level)?, self.line),
            };
            let Value::Text(key) = key else { return Err(self.invalid("a key must be text")) };
            let event = self.next()?;
            if let (at, Some(_)) = fields.insert_full(key, Field { value: self.value(event, level)?, line }) {
                let key = &fields.keys()[at];
                let message =
                    format!("{key:?} is repeated: the last wins here, and some agents drop the skill; keep one");
                self.repeats.push(Fault::new(Code::RepairedYaml, message).on_line(line));
            }
        }
    }

    fn expand(&mut self, anchor: usize, level: usize) -> Result<Value, Fault> {
        // An anchor that is not finished yet contains this alias.
        let value = self.anchors.get(&anchor).ok_or_else(|| self.over_limit())?.clone();
        self.charge(value.measure(), level)?;
        Ok(value)
    }

    fn charge(&mut self, (bytes, levels): (usize, usize), level: usize) -> Result<(), Fault> {
        self.expanded += bytes;
        if self.expanded > MAX_EXPANSION || level + levels > MAX_NESTING { Err(self.over_limit()) } else { Ok(()) }
    }

    fn invalid(&self, problem: &str) -> Fault {
        let message = format!("the frontmatter is not valid YAML ({problem}); mend this line, or add the closing ---");
        Fault::new(Code::InvalidYaml, message).on_line(self.line)
    }

    fn over_limit(&self) -> Fault {
        let message = format!("the YAML nests over {MAX_NESTING} levels or its aliases expand past 1 MiB; flatten it");
        Fault::new(Code::YamlLimit, message).on_line(self.line)
    }
}
