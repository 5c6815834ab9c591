//! GraphML: `key` elements that declare attributes, and a `graph` of `node` and `edge` elements with their `data`.

use super::attributed::{Attributed, LineCounter};
use super::{Read, Request};
use crate::ErrorKind::Malformed;
use crate::{Format, Result};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::collections::HashMap;

/// The element whose `data` or `default` comes next.
enum Owner {
    Other,
    /// With its name, if it is for edges.
    Key(Option<String>),
    /// With its place, if its id is only a number that a tool gave it, as igraph's `n0` is.
    Node(Option<u32>),
    Edge,
}

struct State {
    graph: Attributed,
    /// The name of each key's id.
    keys: HashMap<String, String>,
    owner: Owner,
    is_directed: Option<bool>,
}

pub(super) fn read(text: &str, request: &Request) -> Read {
    let (mut reader, mut lines, mut depth) =
        (Reader::from_str(text), LineCounter::new(text), 0usize);
    reader.config_mut().expand_empty_elements = true;
    let mut state = State {
        graph: Attributed::default(),
        keys: HashMap::new(),
        owner: Owner::Other,
        is_directed: None,
    };
    loop {
        let event = reader.read_event();
        let (start, line) = (
            reader.buffer_position() as usize,
            lines.at(reader.buffer_position() as usize),
        );
        let broken = |cause: &dyn std::fmt::Display| {
            Malformed.at(line, format!("this is not sound XML: {cause}"))
        };
        match event.map_err(|cause| broken(&cause))? {
            Event::Start(element)
                if ["data", "default"].contains(&element.local_name().as_ref()) =>
            {
                let end = reader
                    .read_to_end(element.name())
                    .map_err(|cause| broken(&cause))?
                    .end as usize;
                let raw = text.get(start..end).unwrap_or_default().trim();
                let value = match raw
                    .strip_prefix("<![CDATA[")
                    .and_then(|rest| rest.strip_suffix("]]>"))
                {
                    Some(plain) => plain.into(),
                    None => quick_xml::escape::unescape(raw).unwrap_or(raw.into()),
                };
                state
                    .value(&element, &value)
                    .map_err(|error| error.or_at(line))?;
            }
            Event::Start(element) => {
                depth += 1;
                state
                    .open(&element, line)
                    .map_err(|error| error.or_at(line))?;
            }
            Event::End(element) => {
                depth = depth.saturating_sub(1);
                if ["key", "node", "edge"].contains(&element.local_name().as_ref()) {
                    state.owner = Owner::Other;
                }
            }
            Event::Eof if depth > 0 => return Err(broken(&"it ends inside an element")),
            Event::Eof => break,
            _ => {}
        }
    }
    let is_directed = state
        .is_directed
        .ok_or_else(|| Malformed.because("there is no graph element"))?;
    state.graph.finish(Format::Graphml, is_directed, request)
}

impl State {
    fn open(&mut self, element: &BytesStart, line: u64) -> Result<()> {
        let needed = |name| {
            attribute(element, name)?
                .ok_or_else(|| Malformed.because(format!("this element has no {name}")))
        };
        match element.local_name().as_ref() {
            "key" => {
                let (id, domain) = (needed("id")?, attribute(element, "for")?);
                let name = attribute(element, "attr.name")?.unwrap_or_else(|| id.clone());
                self.owner = Owner::Key(
                    domain
                        .is_none_or(|own| own == "edge" || own == "all")
                        .then(|| name.clone()),
                );
                self.keys.insert(id, name);
            }
            "graph" if self.is_directed.is_some() => {
                return Err(
                    Malformed.because("there is a second or a nested graph; a file may hold one")
                );
            }
            "graph" => {
                self.is_directed =
                    Some(attribute(element, "edgedefault")?.is_none_or(|own| own != "undirected"))
            }
            "hyperedge" => return Err(Malformed.because("a hyperedge is no edge of two vertices")),
            "node" => {
                let id = needed("id")?;
                let is_made_up = id
                    .strip_prefix('n')
                    .is_some_and(|rest| rest.parse::<u32>().is_ok());
                self.owner =
                    Owner::Node(Some(self.graph.declare(&id, line)?).filter(|_| is_made_up));
            }
            "edge" => {
                let is_directed =
                    attribute(element, "directed")?.map(|own| own == "true" || own == "1");
                self.graph
                    .push_edge([&needed("source")?, &needed("target")?], is_directed, line);
                self.owner = Owner::Edge;
                // The format has no such attribute, but files written by hand do.
                attribute(element, "weight")?.inspect(|weight| self.graph.set("weight", weight));
            }
            _ => {}
        }
        Ok(())
    }

    fn value(&mut self, element: &BytesStart, value: &str) -> Result<()> {
        let key = attribute(element, "key")?.unwrap_or_default();
        match (&self.owner, self.keys.get(&key).unwrap_or(&key).as_str()) {
            (Owner::Key(Some(name)), _) => self.graph.set_default(name, value),
            (&Owner::Node(Some(vertex)), "name" | "label") => {
                _ = self.graph.labels.insert(vertex, value.into())
            }
            (Owner::Edge, name) => self.graph.set(name, value),
            _ => {}
        }
        Ok(())
    }
}

fn attribute(element: &BytesStart, name: &str) -> Result<Option<String>> {
    let found = element
        .try_get_attribute(name)
        .map_err(|cause| Malformed.because(cause))?;
    let value = found
        .map(|own| own.normalized_value(XmlVersion::Explicit1_0))
        .transpose();
    Ok(value
        .map_err(|cause| Malformed.because(cause))?
        .map(String::from))
}
