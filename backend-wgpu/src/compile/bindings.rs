//! Fits a WGSL kernel to a device that has fewer bindings than it has buffers.
//!
//! Buffers that it never touches lose their bindings. If that is not enough, the smallest of one type share one,
//! into which the server copies them. A uniform array says where each starts.

use cubecl_runtime::kernel::BufferIOAttr;
use std::collections::HashMap;

const BINDING: &str = "@group(0) @binding(";

/// For each binding, the buffers behind it.
pub(crate) type Groups = Vec<Vec<usize>>;

/// A line such as `@group(0) @binding(2) var<storage, read_write> name: array<u32>;`.
struct Declaration<'a> {
    position: usize,
    name: &'a str,
    array: &'a str,
}

impl<'a> Declaration<'a> {
    fn on(line: &'a str) -> Option<Self> {
        let (position, rest) = line.strip_prefix(BINDING)?.split_once(')')?;
        let (name, array) = rest.split_once("> ")?.1.split_once(": ")?;
        Some(Self {
            position: position.parse().ok()?,
            name,
            array,
        })
    }
}

/// The type of each buffer, and then that of the scalars.
pub(crate) fn types(source: &str) -> Vec<String> {
    let mut declared = Vec::from_iter(source.lines().filter_map(Declaration::on));
    declared.sort_by_key(|own| own.position);
    declared.iter().map(|own| own.array.into()).collect()
}

/// There are none if the buffers have more than `most` types.
pub(crate) fn groups(
    types: &[String],
    io: &[BufferIOAttr],
    bytes: &[u64],
    most: usize,
) -> Option<Groups> {
    let is_bound = |&nth: &usize| bytes.len() <= most || io.get(nth) != Some(&BufferIOAttr::Dead);
    let mut groups = Vec::from_iter((0..bytes.len()).filter(is_bound).map(|nth| vec![nth]));
    while groups.len() > most {
        let size = |group: usize| groups[group].iter().map(|&nth| bytes[nth]).sum::<u64>();
        let pairs =
            (0..groups.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        let alike = pairs.filter(|&(one, other)| types[groups[one][0]] == types[groups[other][0]]);
        let (earlier, later) = alike.min_by_key(|&(one, other)| size(one) + size(other))?;
        let joined = groups.remove(later);
        groups[earlier].extend(joined);
        groups[earlier].sort_unstable();
    }
    Some(groups)
}

/// The kernel of so many buffers, with a binding for each group, then its scalars, and then the starts if any are shared.
pub(crate) fn regroup(source: &str, buffers: usize, groups: &Groups) -> String {
    let positions = HashMap::<_, _>::from_iter(
        (source.lines().filter_map(Declaration::on)).map(|own| (own.name, own.position)),
    );
    let binding = |position| groups.iter().position(|group| group.contains(&position));
    // The pointers to whole buffers that share a binding.
    let mut offset = HashMap::new();
    let mut regrouped = String::new();
    for line in source.lines() {
        let definition = line
            .strip_prefix("let ")
            .and_then(|rest| rest.split_once(" = &"));
        regrouped += &match (Declaration::on(line), definition) {
            (
                Some(Declaration {
                    position,
                    name,
                    array,
                }),
                _,
            ) => match binding(position) {
                _ if position == buffers => format!(
                    "{BINDING}{}) var<storage, read> {name}: {array}",
                    groups.len()
                ),
                Some(own) if groups[own][0] == position => {
                    format!("{BINDING}{own}) var<storage, read_write> binding_{own}: {array}")
                }
                _ => continue,
            },
            (_, Some((pointer, place))) => {
                let element = place
                    .strip_prefix("(*")
                    .and_then(|own| own.split_once(")["));
                match (positions.get(place.trim_end_matches(';')), element) {
                    (Some(&position), _) => {
                        let Some(own) = binding(position) else {
                            continue;
                        };
                        offset.extend((groups[own].len() > 1).then_some((pointer, position)));
                        format!("let {pointer} = &binding_{own};")
                    }
                    (_, Some((whole, index))) if offset.contains_key(whole) => {
                        let (row, column) = (offset[whole] / 4, offset[whole] % 4);
                        format!(
                            "let {pointer} = &(*{whole})[binding_starts[{row}][{column}] + {index}"
                        )
                    }
                    _ => line.into(),
                }
            }
            _ => line.into(),
        };
        regrouped.push('\n');
    }
    if is_shared(groups) {
        let (binding, rows) = (groups.len() + 1, buffers.div_ceil(4));
        regrouped += &format!(
            "{BINDING}{binding}) var<uniform> binding_starts: array<vec4<u32>, {rows}>;\n"
        );
    }
    regrouped
}

pub(crate) fn is_shared(groups: &Groups) -> bool {
    groups.iter().any(|group| group.len() > 1)
}
