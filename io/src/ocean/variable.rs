//! The fields of an ensemble, and what they are known as.

use crate::table::Heading;

#[rustfmt::skip]
const TEMPERATURES: &[&str] = &["temp", "temperature", "seawatertemperature", "watertemp", "watertemperature", "sst", "tos", "seasurfacetemperature"];
#[rustfmt::skip]
const POTENTIALS: &[&str] = &[
    "thetao", "theta", "bigthetao", "votemper", "toce", "tn", "ptemp", "potemp", "pottemp", "potentialtemperature",
    "conservativetemperature", "seawaterpotentialtemperature", "seawaterconservativetemperature",
];
#[rustfmt::skip]
const SALINITIES: &[&str] = &[
    "psal", "salt", "sal", "salinity", "so", "sos", "sss", "sn", "soce", "vosaline", "practicalsalinity", "seawatersalinity",
    "seawaterpracticalsalinity", "seasurfacesalinity",
];
const ABSOLUTES: &[&str] = &["absolutesalinity", "seawaterabsolutesalinity"];

/// One of the fields that each member has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variable {
    /// An array's may have none.
    pub name: Option<String>,
    /// Its standard name, or else its long one.
    pub meaning: Option<String>,
    /// As the file spells it.
    pub unit: Option<String>,
    /// At least one.
    pub levels: usize,
    /// In metres below the surface: none if they are not known, one for each level, or one for each level and cell.
    pub depths: Vec<f64>,
    /// If so, those are decibars.
    pub is_in_decibars: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Quantity {
    Temperature { is_potential: bool },
    Salinity { is_absolute: bool },
}

impl Quantity {
    pub(super) fn named(key: &str) -> Option<Self> {
        let heading = Heading::new(key);
        let [is_plain, is_potential, is_practical, is_absolute] =
            [TEMPERATURES, POTENTIALS, SALINITIES, ABSOLUTES].map(|own| heading.is_among(own));
        match () {
            () if is_plain || is_potential => Some(Self::Temperature { is_potential }),
            () => (is_practical || is_absolute).then_some(Self::Salinity { is_absolute }),
        }
    }
}

impl Variable {
    pub(super) fn quantity(&self) -> Option<Quantity> {
        [&self.meaning, &self.name]
            .into_iter()
            .flatten()
            .find_map(|own| Quantity::named(own))
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        self.name
            .as_deref()
            .is_some_and(|own| Heading::new(own).key == Heading::new(name).key)
    }

    /// Whether its level 0 is the deepest.
    pub(super) fn starts_at_bottom(&self) -> bool {
        let last = self.depths.len() - self.depths.len() / self.levels;
        self.depths
            .iter()
            .zip(&self.depths[last..])
            .any(|(first, last)| first > last)
    }
}

/// The variable of this name, or else the one with most levels of those that are the same sort of quantity.
pub(super) fn find(variables: &[Variable], name: &str) -> Option<usize> {
    let all = || variables.iter().enumerate();
    let sort = |quantity: Option<Quantity>| quantity.as_ref().map(std::mem::discriminant);
    let alike = all().rev().filter(|(_, own)| {
        own.quantity().is_some() && sort(own.quantity()) == sort(Quantity::named(name))
    });
    let named = all()
        .find(|(_, own)| own.name.as_deref() == Some(name))
        .or_else(|| all().find(|(_, own)| own.is_called(name)));
    named
        .or_else(|| alike.max_by_key(|(_, own)| own.levels))
        .map(|own| own.0)
}
