//! A graph whose edges have named attributes, of which one is the weight.

use super::edge_list::WEIGHT;
use super::{Graph, Read, Request, Vertices, Weights};
use crate::ErrorKind::{Ambiguous, BadOption, Malformed};
use crate::error::quoted;
use crate::number::{Exact, Series, Style};
use crate::table::{Heading, Ids, Kind, Lines, SKIP};
use crate::{Format, Mark, Names, Result, Summary};
use std::collections::{BTreeMap, HashSet};

/// Attributes that are numbers, and surely no weights.
const LABELS: &[&str] = &["id", "key", "label", "name", "edgeid"];

#[derive(Default)]
struct Attribute {
    edges: Vec<usize>,
    values: Names,
    /// For the edges that lack it.
    default: Option<String>,
}

#[derive(Default)]
pub(super) struct Attributed {
    pub(super) ids: Ids,
    /// What to call some vertices in place of their ids.
    pub(super) labels: BTreeMap<u32, String>,
    /// The vertices that are declared, in a format that declares them.
    declared: HashSet<u32>,
    ends: Vec<[u32; 2]>,
    lines: Lines,
    /// Unless an edge goes by the graph's.
    directions: Vec<Option<bool>>,
    attributes: BTreeMap<String, Attribute>,
}

impl Attributed {
    pub(super) fn declare(&mut self, id: &str, line: u64) -> Result<u32> {
        let place = self.ids.place(id);
        match self.declared.insert(place) {
            true => Ok(place),
            false => {
                Err(Malformed.at(line, format!("the vertex {} is declared twice", quoted(id))))
            }
        }
    }

    pub(super) fn push_edge(&mut self, ends: [&str; 2], is_directed: Option<bool>, line: u64) {
        self.ends.push(ends.map(|id| self.ids.place(id)));
        self.directions.push(is_directed);
        self.lines.push(line);
    }

    /// Gives the last edge an attribute.
    pub(super) fn set(&mut self, name: &str, value: &str) {
        let attribute = self.attributes.entry(name.into()).or_default();
        attribute.edges.push(self.ends.len().saturating_sub(1));
        attribute.values.push(value);
    }

    pub(super) fn set_default(&mut self, name: &str, value: &str) {
        self.attributes.entry(name.into()).or_default().default = Some(value.into());
    }

    pub(super) fn finish(mut self, format: Format, is_directed: bool, request: &Request) -> Read {
        let (ids, declares) = (
            Vec::from_iter(self.ids.iter()),
            matches!(format, Format::Gml | Format::Graphml),
        );
        self.lines.check(&self.ends, |ends| {
            let lacking = ends
                .iter()
                .find(|end| declares && !self.declared.contains(end))?;
            Some(format!(
                "there is no vertex {}",
                quoted(ids[*lacking as usize])
            ))
        })?;
        let mut summary = Summary::new(format, 0, "");
        let chosen = self.choose_weight(request)?;
        summary.unused.extend(
            self.attributes
                .keys()
                .filter(|name| Some(*name) != chosen.as_ref())
                .map(|name| quoted(name)),
        );
        let weights = match &chosen {
            Some(name) => {
                summary.roles.push(("weight".into(), quoted(name)));
                self.weights(&self.attributes[name], &mut summary)?
            }
            None => Weights::ones(self.ends.len()),
        };
        let labels = HashSet::<&str>::from_iter(self.labels.values().map(String::as_str));
        let names = if labels.len() == ids.len() {
            self.labels.values().map(String::as_str).collect()
        } else {
            ids
        };
        let graph = Graph {
            vertices: Vertices::of(names.into_iter(), &mut self.ends),
            ends: self.ends,
            weights,
            is_directed,
        };
        let directions =
            Vec::from_iter(self.directions.iter().map(|own| own.unwrap_or(is_directed)));
        Ok((
            if directions.is_empty() {
                graph
            } else {
                graph.with_directions(&directions)
            },
            summary,
        ))
    }

    fn choose_weight(&self, request: &Request) -> Result<Option<String>> {
        let columns = &request.options.columns;
        if let Some((role, _)) = columns
            .iter()
            .find(|(role, _)| !["weight", SKIP].contains(&role.as_str()))
        {
            return Err(BadOption.because(format!(
                "this format has no role {role:?}; the roles are weight and {SKIP}"
            )));
        }
        let is_skipped = |name: &str| {
            columns
                .iter()
                .any(|(role, own)| role == SKIP && own == name)
        };
        let those = |is_it: &dyn Fn(&Heading, &Attribute) -> bool| {
            let found = self
                .attributes
                .iter()
                .filter(|(name, own)| !is_skipped(name) && is_it(&Heading::new(name), own));
            Vec::from_iter(found.map(|(name, _)| name.clone()))
        };
        if let Some(given) = request.options.column_of("weight") {
            let found = those(&|name, _| name.text == given)
                .pop()
                .or_else(|| those(&|name, _| name.key == Heading::new(given).key).pop());
            return found.map(Some).ok_or_else(|| {
                BadOption.because(format!("no edge has an attribute {}", quoted(given)))
            });
        }
        let has_numbers = |own: &Attribute| {
            own.values
                .iter()
                .take(100)
                .any(|value| Kind::of(value) == Kind::Number)
        };
        let named = those(&|name, _| name.is_among(&WEIGHT.keys[..1]));
        let weak = those(&|name, own| WEIGHT.answers_to(name) && has_numbers(own));
        let others = those(&|name, own| !name.is_among(LABELS) && has_numbers(own));
        match (&named[..], &weak[..], &others[..]) {
            _ if !request.is_weighted => Ok(None),
            ([name], ..) | ([], [name], _) => Ok(Some(name.clone())),
            ([], [], []) => Ok(None),
            _ => Err(Ambiguous.because(format!(
                "the weights may be the attribute {}; give --columns weight=NAME, or --unweighted",
                Vec::from_iter(others.iter().take(5).map(|name| quoted(name))).join(" or ")
            ))),
        }
    }

    /// An edge without the attribute has its default, or else 1, as in NetworkX.
    fn weights(&self, attribute: &Attribute, summary: &mut Summary) -> Result<Weights> {
        let mut given = attribute
            .edges
            .iter()
            .zip(attribute.values.iter())
            .peekable();
        let mut series = Series::<Exact>::new("weight");
        for edge in 0..self.ends.len() {
            let own = given
                .next_if(|(own, _)| **own == edge)
                .map(|(_, value)| value);
            if given.peek().is_some_and(|(own, _)| **own == edge) {
                return Err(Malformed.at(self.lines.of(edge), "this edge has two weights"));
            }
            series.push(
                own.or(attribute.default.as_deref()).unwrap_or("1").trim(),
                self.lines.of(edge),
            )?;
        }
        let lacking = self.ends.len().saturating_sub(attribute.edges.len());
        summary.notes.extend(
            (lacking > 0 && attribute.default.is_none())
                .then(|| format!("{lacking} without a weight and so of 1")),
        );
        let style = Style {
            given: Some(Mark::Point),
            delimiter: b' ',
            seen: Default::default(),
        };
        Weights::of(series.finish(style)?.into_values(), &self.lines)
    }
}

/// Finds the lines of places in a text, which must not go back.
pub(super) struct LineCounter<'a> {
    text: &'a [u8],
    place: usize,
    line: u64,
}

impl<'a> LineCounter<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text: text.as_bytes(),
            place: 0,
            line: 1,
        }
    }

    pub(super) fn at(&mut self, place: usize) -> u64 {
        let place = place.clamp(self.place, self.text.len());
        self.line += self.text[self.place..place]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count() as u64;
        self.place = place;
        self.line
    }
}
