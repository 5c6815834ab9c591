//! Gives a table's columns their roles.

use super::layout::TELLING_CELLS;
use super::schema::is_called;
use super::{Heading, Kind, Role, SKIP, Table, Type};
use crate::ErrorKind::{Ambiguous, BadOption, Malformed};
use crate::error::quoted;
use crate::{Options, Result};

/// Columns that are neither data nor names.
const NOTES: &[&str] = &["note", "comment", "remark"];

impl Role {
    /// The free columns that have the first of its keys that any has, or one of its weak keys.
    pub(crate) fn columns(
        &self,
        headings: &[Heading],
        is_free: impl Fn(usize) -> bool,
        is_weak: bool,
    ) -> Vec<usize> {
        let with = |keys: &[&str]| {
            Vec::from_iter(
                (0..headings.len())
                    .filter(|&column| is_free(column) && headings[column].is_among(keys)),
            )
        };
        match is_weak {
            true => with(self.weak_keys),
            false => (self
                .keys
                .iter()
                .map(|key| with(&[key]))
                .find(|found| !found.is_empty()))
            .unwrap_or_default(),
        }
    }
}

impl Table {
    pub(crate) fn column(&self, role: &str) -> Option<usize> {
        let found = self.assigned.iter().find(|(own, _)| own.name == role);
        found.map(|&(_, column)| column)
    }

    /// Gives a role of the schema a column.
    pub(crate) fn assign(&mut self, role: &str, column: usize) {
        self.release(role);
        self.assign_also(role, column);
    }

    /// Gives a role a further column.
    pub(crate) fn assign_also(&mut self, role: &str, column: usize) {
        let role = self.schema.roles.iter().find(|own| own.name == role);
        self.assigned.extend(role.map(|&role| (role, column)));
    }

    /// The columns that have a role, in the order that [`Columns::nth`](super::Columns::nth) takes them.
    pub(crate) fn assigned(&self) -> Vec<usize> {
        self.assigned.iter().map(|own| own.1).collect()
    }

    /// Leaves a role's column unused.
    pub(crate) fn release(&mut self, role: &str) {
        self.assigned.retain(|(own, _)| own.name != role);
    }

    pub(crate) fn set_type(&mut self, role: &str, cells: Type) {
        let own = self.assigned.iter_mut().filter(|(own, _)| own.name == role);
        own.for_each(|(own, _)| own.cells = cells);
    }

    pub(crate) fn is_free(&self, column: usize) -> bool {
        !self.skipped.contains(&column) && self.assigned.iter().all(|&(_, own)| own != column)
    }

    /// The columns that hold something and have no role yet. Without a header, only the first are looked at.
    pub(crate) fn free(&self) -> impl Iterator<Item = usize> {
        let width = if self.has_header() {
            self.width
        } else {
            self.width.min(TELLING_CELLS)
        };
        let is_named = |column| {
            self.heading(column)
                .is_some_and(|heading| !heading.text.is_empty())
        };
        (0..width).filter(move |&column| {
            self.is_free(column) && (is_named(column) || self.kind(column) != Kind::Empty)
        })
    }

    /// Those that are not named as labels.
    pub(crate) fn free_of_data(&self) -> impl Iterator<Item = usize> {
        // A column past the header's end, or in its middle, is not a data frame's index.
        let is_label = |column| {
            let is_index = (0..column).all(|before| self.kind(before) == Kind::Empty);
            self.heading(column).is_some_and(|own| {
                own.is_among(NOTES)
                    || own.label_rank().is_some() && (!own.key.is_empty() || is_index)
            })
        };
        self.free().filter(move |&column| !is_label(column))
    }

    /// Those that also hold numbers.
    pub(crate) fn free_numbers(&self) -> Vec<usize> {
        self.free_of_data()
            .filter(|&column| self.kind(column) == Kind::Number)
            .collect()
    }

    /// Gives the roles that lack a column the `candidates` in order, if there are as many.
    pub(crate) fn assign_in_order(&mut self, roles: &[&str], candidates: &[usize]) -> bool {
        let lacking = Vec::from_iter(roles.iter().filter(|role| self.column(role).is_none()));
        if lacking.len() == candidates.len() {
            (lacking.iter().zip(candidates)).for_each(|(role, &column)| self.assign(role, column));
        }
        lacking.is_empty() || lacking.len() == candidates.len()
    }

    /// Gives a role the column that names the rows best, if it has none and there is one.
    pub(crate) fn assign_label(&mut self, role: &str) {
        let is_no_label = |own: &Heading| own.is_among(NOTES) || (self.schema.matters)(own);
        let rank = |column: usize| {
            let heading = self.heading(column);
            let is_text = matches!(self.kind(column), Kind::Word | Kind::Date);
            match (
                heading.and_then(|own| own.label_rank()),
                heading.is_some_and(|own| own.is_index()),
            ) {
                (Some(rank), false) => Some((0, rank, column)),
                (Some(rank), true) if is_text => Some((1, rank, column)),
                (None, _) if is_text && !heading.is_some_and(is_no_label) => {
                    Some((2, usize::from(self.kind(column) == Kind::Date), column))
                }
                (Some(rank), true) if !self.free_of_data().any(|own| own == column) => {
                    Some((3, rank, column))
                }
                _ => None,
            }
        };
        let is_filled = |&column: &usize| self.kind(column) != Kind::Empty;
        if let (None, Some((.., column))) = (
            self.column(role),
            self.free().filter(is_filled).filter_map(rank).min(),
        ) {
            self.assign(role, column);
        }
    }

    /// Refuses a table in which one of `roles` has no column.
    pub(crate) fn require(&self, roles: &[&str]) -> Result<()> {
        let lacking = Vec::from_iter(roles.iter().filter(|role| self.column(role).is_none()));
        let Some(first) = lacking.first() else {
            return Ok(());
        };
        let (cause, place) = match self.has_header() {
            true => (format!("no column is named {first}"), "NAME"),
            false => (
                format!("there is no header, and it is not clear which column is the {first}"),
                "POSITION",
            ),
        };
        let remedy = Vec::from_iter(lacking.iter().map(|role| format!("{role}={place}")));
        Err(Ambiguous.at(
            self.line(),
            format!("{cause}; give --columns {}", remedy.join(",")),
        ))
    }

    /// The refusal of a column that could be meant in two ways.
    pub(crate) fn doubt(&self, column: usize, cause: &str, roles: &[&str]) -> crate::Error {
        let name = self.heading(column).map(|heading| heading.text.as_str());
        let is_plain = |name: &&str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        let name = name
            .filter(is_plain)
            .map_or((column + 1).to_string(), String::from);
        let remedies = Vec::from_iter(roles.iter().map(|role| format!("--columns {role}={name}")));
        let article = if self.describe(column).starts_with('"') {
            "the column "
        } else {
            ""
        };
        Ambiguous.at(
            self.line(),
            format!(
                "{article}{} {cause}; give {}",
                self.describe(column),
                remedies.join(" or ")
            ),
        )
    }

    pub(super) fn refuse_what_matters(&self) -> Result<()> {
        let matters = |&column: &usize| {
            self.heading(column)
                .is_some_and(|heading| (self.schema.matters)(heading))
                && self.kind(column) != Kind::Empty
        };
        let Some(column) = self.free().find(matters) else {
            return Ok(());
        };
        let roles = match self.kind(column) {
            Kind::Word => &[SKIP],
            _ => self.schema.may_be,
        };
        Err(self.doubt(column, "could change the answer, and has no role", roles))
    }

    pub(super) fn assign_given(&mut self, options: &Options) -> Result<()> {
        for (role, name) in &options.columns {
            let column = self.find(name)?;
            if !self.is_free(column) {
                return Err(
                    BadOption.because(format!("{} is given two roles", self.describe(column)))
                );
            }
            match role.as_str() {
                SKIP => self.skipped.push(column),
                role => self.assign(role, column),
            }
        }
        Ok(())
    }

    fn find(&self, name: &str) -> Result<usize> {
        let headings = self.headings();
        let those = |is_it: &dyn Fn(usize) -> bool| {
            Vec::from_iter((0..headings.len()).filter(|&column| is_it(column)))
        };
        let position = name
            .parse::<usize>()
            .ok()
            .filter(|position| (1..=self.width).contains(position));
        let found = match (those(&|column| headings[column].text == name), position) {
            (exact, _) if !exact.is_empty() => exact,
            (_, Some(position)) => vec![position - 1],
            _ => those(&|column| is_called(&headings[column], name)),
        };
        let cause = match found[..] {
            [column] => return Ok(column),
            [] if self.has_header() => {
                let names =
                    Vec::from_iter((0..self.width.min(20)).map(|column| self.describe(column)));
                format!(
                    "no column is named {}; there are {}",
                    quoted(name),
                    names.join(", ")
                )
            }
            [] => format!(
                "there is no header with {}; give a position from 1 to {}",
                quoted(name),
                self.width
            ),
            _ => format!(
                "several columns are named {}; give a position",
                quoted(name)
            ),
        };
        Err(BadOption.at(self.line(), cause))
    }

    pub(super) fn assign_named(&mut self) -> Result<()> {
        for is_weak in [false, true] {
            for role in self.schema.roles {
                if self.column(role.name).is_none()
                    && let Some(column) = self.named(role, is_weak)?
                {
                    self.assign(role.name, column);
                }
            }
        }
        Ok(())
    }

    fn named(&self, role: &Role, is_weak: bool) -> Result<Option<usize>> {
        let mut found = role.columns(self.headings(), |column| self.is_free(column), is_weak);
        found.retain(|&column| !is_weak || role.is_text() || self.kind(column) != Kind::Word);
        match found[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            [one, other, ..] if self.headings()[one].key == self.headings()[other].key => {
                Err(Malformed.at(
                    self.line(),
                    format!(
                        "several columns are named {}; give --columns {}=POSITION",
                        self.headings()[one].key,
                        role.name
                    ),
                ))
            }
            [one, other, ..] => Err(self.doubt(
                one,
                &format!(
                    "may be the {}, and so may {}",
                    role.noun,
                    self.describe(other)
                ),
                &[role.name],
            )),
        }
    }
}
