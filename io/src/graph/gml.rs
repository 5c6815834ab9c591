//! GML: nested lists of keys and values, as in `graph [ node [ id 1 ] edge [ source 1 target 1 ] ]`.

use super::attributed::{Attributed, LineCounter};
use super::{Read, Request};
use crate::ErrorKind::Malformed;
use crate::error::quoted;
use crate::{Format, Result};
use std::borrow::Cow;

struct Tokens<'a> {
    text: &'a str,
    place: usize,
    lines: LineCounter<'a>,
}

type Pair<'a> = (Cow<'a, str>, Option<Cow<'a, str>>);

#[derive(PartialEq)]
enum Token<'a> {
    Open,
    Close,
    Word(Cow<'a, str>),
}

impl<'a> Tokens<'a> {
    fn line(&mut self) -> u64 {
        self.lines.at(self.place)
    }

    fn next(&mut self) -> Result<Option<Token<'a>>> {
        let mut rest = self.text[self.place..].trim_start();
        while rest.starts_with('#') {
            rest = rest
                .split_once('\n')
                .map_or("", |(_, next)| next)
                .trim_start();
        }
        self.place = self.text.len() - rest.len();
        let (token, len) = match rest.chars().next() {
            None => return Ok(None),
            Some('[') => (Token::Open, 1),
            Some(']') => (Token::Close, 1),
            Some('"') => {
                let len = rest[1..]
                    .find('"')
                    .ok_or_else(|| Malformed.at(self.line(), "a quote is never closed"))?;
                // Letters beyond ASCII are written as in XML.
                let raw = &rest[1..=len];
                (
                    Token::Word(quick_xml::escape::unescape(raw).unwrap_or(raw.into())),
                    len + 2,
                )
            }
            Some(_) => {
                let len = rest
                    .find(|letter: char| letter.is_whitespace() || "[]".contains(letter))
                    .unwrap_or(rest.len());
                (Token::Word(rest[..len].into()), len)
            }
        };
        self.place += len;
        Ok(Some(token))
    }

    /// The next key of a list with its value, which is `None` if a list opens. `None` at the end of the list.
    fn pair(&mut self) -> Result<Option<Pair<'a>>> {
        let key = match self.next()? {
            Some(Token::Close) => return Ok(None),
            Some(Token::Word(key)) => key,
            _ => {
                return Err(
                    Malformed.at(self.line(), "expected a key or ]; the file may be cut off")
                );
            }
        };
        match self.next()? {
            Some(Token::Word(value)) => Ok(Some((key, Some(value)))),
            Some(Token::Open) => Ok(Some((key, None))),
            _ => Err(Malformed.at(
                self.line(),
                format!("the key {} has no value", quoted(&key)),
            )),
        }
    }

    /// The plain values of the list that has just opened. Lists inside it, such as `graphics`, are passed over.
    fn list(&mut self) -> Result<Vec<(Cow<'a, str>, Cow<'a, str>)>> {
        let (mut values, mut depth) = (Vec::new(), 1usize);
        while depth > 0 {
            match self.pair()? {
                None => depth -= 1,
                Some((_, None)) => depth += 1,
                Some((key, Some(value))) => values.extend((depth == 1).then_some((key, value))),
            }
        }
        Ok(values)
    }
}

pub(super) fn read(text: &str, request: &Request) -> Read {
    let mut tokens = Tokens {
        text,
        place: 0,
        lines: LineCounter::new(text),
    };
    let mut last = None;
    loop {
        match tokens.next()? {
            Some(Token::Open) if last == Some(Token::Word("graph".into())) => break,
            None => return Err(Malformed.because("there is no list named graph")),
            token => last = token,
        }
    }
    let (mut graph, mut is_directed) = (Attributed::default(), false);
    while let Some((key, value)) = tokens.pair()? {
        let line = tokens.line();
        let values = if value.is_none() {
            tokens.list()?
        } else {
            Vec::new()
        };
        let find = |wanted: &str| {
            values
                .iter()
                .find(|(key, _)| key == wanted)
                .map(|(_, value)| value.as_ref())
        };
        let needed = |wanted: &str| {
            find(wanted).ok_or_else(|| Malformed.at(line, format!("this {key} has no {wanted}")))
        };
        match (key.as_ref(), value.as_deref()) {
            ("directed", Some(flag)) => is_directed = flag != "0",
            ("node", None) => {
                let vertex = graph.declare(needed("id")?, line)?;
                graph.labels.extend(
                    find("label")
                        .or(find("name"))
                        .map(|label| (vertex, label.into())),
                );
            }
            ("edge", None) => {
                graph.push_edge(
                    [needed("source")?, needed("target")?],
                    find("directed").map(|flag| flag != "0"),
                    line,
                );
                let others = values
                    .iter()
                    .filter(|(key, _)| !["source", "target", "directed"].contains(&key.as_ref()));
                others.for_each(|(key, value)| graph.set(key, value));
            }
            _ => {}
        }
    }
    while let Some(token) = tokens.next()? {
        if [Token::Word("graph".into()), Token::Word("edge".into())].contains(&token) {
            return Err(Malformed.at(
                tokens.line(),
                "more follows the end of the graph; a file may hold one",
            ));
        }
    }
    graph.finish(Format::Gml, is_directed, request)
}
