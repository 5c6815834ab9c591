//! Lines of `u v [w]`, with a header or without.

use super::listing::{Listing, Weighing, Weights};
use super::vertices::Vertices;
use crate::error::BadInput;
use crate::table::{Header, Row, Table, name_of};

#[rustfmt::skip]
const FROM_NAMES: &[&str] = &[
    "source", "src", "from", "u", "source_id", "from_id", "from_node", "fromnodeid", "node1", "node_1",
    "vertex1", "id1", "id_1", "origin", "tail", "start", "i",
];
#[rustfmt::skip]
const TO_NAMES: &[&str] = &[
    "target", "dst", "to", "v", "target_id", "to_id", "to_node", "tonodeid", "node2", "node_2",
    "vertex2", "id2", "id_2", "destination", "dest", "head", "end", "j",
];
const WEIGHT_NAMES: &[&str] = &[
    "weight", "w", "wt", "cost", "length", "len", "distance", "dist", "value",
];
/// Columns of numbers that are surely no weights.
const LABEL_NAMES: &[&str] = &[
    "", "id", "index", "edge", "edge_id", "key", "row", "label", "name", "note",
];

/// Which cells of a row are the edge.
#[derive(Clone, Copy)]
struct Columns {
    ends: [usize; 2],
    weight: Option<usize>,
}

pub(super) fn read(text: &str, weighing: Weighing) -> Result<Listing, BadInput> {
    let table = Table::new(text)?;
    if let Some(header) = Header::find(&table, &[FROM_NAMES, TO_NAMES]) {
        let ends = ends_of(&header)?;
        if let Some(first) = header.rows(&ends).next().transpose()?
            && ends.iter().all(|&column| first.has_number(column))
        {
            let weight = weight_of(&header, ends, &first, weighing)?;
            return numbered(&table, header.rows(&ends), Columns { ends, weight });
        }
    }
    match header_of_names(&table) {
        Some((header, first)) => named(&table, &header, &first, weighing),
        None => by_position(&table, weighing),
    }
}

pub(super) fn names_both_ends<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    let words = Vec::from_iter(words.map(name_of));
    let has_one_of = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    has_one_of(FROM_NAMES) && has_one_of(TO_NAMES)
}

fn ends_of(header: &Header) -> Result<[usize; 2], BadInput> {
    let (from, to) = (header.column(FROM_NAMES)?, header.column(TO_NAMES)?);
    let ends = from.zip(to).map(<[usize; 2]>::from);
    ends.ok_or_else(|| BadInput::at(header.row().line, "the header has no source and target"))
}

fn weight_of(
    header: &Header,
    ends: [usize; 2],
    first: &Row,
    weighing: Weighing,
) -> Result<Option<usize>, BadInput> {
    let refuse = |cause| Err(BadInput::at(header.row().line, cause));
    let found = match weighing {
        Weighing::Ones => return Ok(None),
        Weighing::Column(name) => header.column(&[&name_of(name)])?,
        Weighing::AsFound => header.column(WEIGHT_NAMES)?,
    };
    let is_doubtful = |&(column, name): &(usize, &String)| {
        first.has_number(column) && !ends.contains(&column) && !LABEL_NAMES.contains(&name.as_str())
    };
    match (
        found,
        weighing,
        header.names().iter().enumerate().find(is_doubtful),
    ) {
        (None, Weighing::Column(name), _) => refuse(format!("no column is named {name:?}")),
        (None, _, Some((_, name))) => refuse(format!(
            "the column {name:?} may be the weights; give --weight-column or --unweighted"
        )),
        _ => Ok(found),
    }
}

fn numbered(
    table: &Table,
    rows: impl Iterator<Item = Result<Row, BadInput>>,
    columns: Columns,
) -> Result<Listing, BadInput> {
    let id = |row: &Row, column| table.number(row, column, "vertex");
    collect(table, rows, columns, id, Vertices::Numbers)
}

fn collect<T: Ord + Clone>(
    table: &Table,
    rows: impl Iterator<Item = Result<Row, BadInput>>,
    Columns {
        ends: [from, to],
        weight,
    }: Columns,
    id: impl Fn(&Row, usize) -> Result<T, BadInput>,
    wrap: fn(Vec<T>) -> Vertices,
) -> Result<Listing, BadInput> {
    let (mut ends, mut weights) = (Vec::new(), Weights::new());
    for row in rows {
        let row = row?;
        ends.push([id(&row, from)?, id(&row, to)?]);
        weights.push(table, &row, weight)?;
    }
    let (vertices, ends) = Vertices::of(&ends, wrap);
    Ok(Listing {
        vertices,
        ends,
        weights,
        is_directed: true,
    })
}

/// The first header above a row whose ends are not both numbers, and that row. A later one may be an edge.
fn header_of_names(table: &Table) -> Option<(Header<'_>, Row)> {
    let titles = table.rows().take_while(|row| row.numbers() == 0);
    titles.zip(table.rows().skip(1)).find_map(|(row, first)| {
        let header = Header::new(table, row);
        let (ends, width) = (ends_of(&header).ok()?, header.names().len());
        let fits = first.cells.len() == width
            || (!table.has_spaces_between_cells() && first.cells.len() < width);
        (fits && ends.iter().all(|&end| end < first.cells.len())).then_some((header, first))
    })
}

fn named(
    table: &Table,
    header: &Header,
    first: &Row,
    weighing: Weighing,
) -> Result<Listing, BadInput> {
    let (ends, width) = (ends_of(header)?, header.names().len());
    let weight = weight_of(header, ends, first, weighing)?;
    let rows = table
        .rows_and_comments()
        .filter(|row| row.line > header.row().line);
    let rows = rows.filter_map(|row| {
        let cause = match row.is_comment {
            true if row.cells.len() != width || row.cells[0].len() == 1 || row.cells[0].contains(' ') => return None,
            true => "this may be a comment or an edge; put a space after the mark, or start the name otherwise",
            false if row.cells.len() > width => "there are more cells than in the header; quote a name that has gaps",
            false => return Some(Ok(row)),
        };
        Some(Err(BadInput::at(row.line, cause)))
    });
    let name = |row: &Row, column: usize| {
        let name = row.cells.get(column).filter(|name| !name.is_empty());
        name.cloned()
            .ok_or_else(|| BadInput::at(row.line, "the vertex is missing"))
    };
    collect(table, rows, Columns { ends, weight }, name, Vertices::Names)
}

/// Without a header, or with one that has its own words for the ends.
fn by_position(table: &Table, weighing: Weighing) -> Result<Listing, BadInput> {
    let mut rows = table.rows().peekable();
    let titles = Vec::from_iter(std::iter::from_fn(|| {
        rows.next_if(|row| !row.has_number(0))
    }));
    let Some(first) = rows.peek().cloned() else {
        let cause =
            "there are no edges; if vertices have names, add a header such as source,target,weight";
        return Err(BadInput::of_file(cause));
    };
    let width = first.cells.len();
    let title = titles
        .into_iter()
        .next_back()
        .filter(|row| row.cells.len() == width);
    if let Some(slip) = title.as_ref().filter(|row| row.has_number(1)) {
        table.number::<i64>(slip, 0, "vertex")?;
    }
    let header = title.map(|row| Header::new(table, row));
    let columns = positions(header.as_ref(), &first, weighing)?;
    let is_header = |row: &Row| {
        header
            .as_ref()
            .is_some_and(|header| header.row().cells == row.cells)
    };
    let rows = rows
        .filter(|row| !is_header(row))
        .map(|row| match row.cells.len() {
            cells if cells == width => Ok(row),
            cells => Err(BadInput::at(
                row.line,
                format!(
                    "there are {cells} cells, and line {} has {width}",
                    first.line
                ),
            )),
        });
    numbered(table, rows, columns)
}

fn positions(
    header: Option<&Header>,
    first: &Row,
    weighing: Weighing,
) -> Result<Columns, BadInput> {
    let names = header.map_or(&[][..], Header::names);
    let is_among = |list: &[&str], column: usize| {
        names
            .get(column)
            .is_some_and(|name| list.contains(&name.as_str()))
    };
    let named_weight = match (header, weighing) {
        (Some(header), Weighing::Column(_)) => weight_of(header, [0; 2], first, weighing)?,
        (Some(header), _) => header.column(WEIGHT_NAMES)?,
        (None, Weighing::Column(_)) => {
            return Err(BadInput::of_file("--weight-column needs a header"));
        }
        (None, _) => None,
    };
    let is_free = |&column: &usize| Some(column) != named_weight && !is_among(LABEL_NAMES, column);
    let (ends, weight) = match (
        &Vec::from_iter((0..first.cells.len()).filter(is_free))[..],
        named_weight,
    ) {
        (&[from, to], weight) => ([from, to], weight),
        (&[from, to, weight], None) => ([from, to], Some(weight)),
        (&[from, to, ..], None) if header.is_none() && weighing == Weighing::Ones => {
            ([from, to], None)
        }
        _ => {
            let cause = "an edge is two vertices and perhaps a weight; for other columns, add a header with source, target and weight";
            return Err(BadInput::at(first.line, cause));
        }
    };
    let is_reversed = is_among(TO_NAMES, ends[0]) || is_among(FROM_NAMES, ends[1]);
    Ok(Columns {
        ends: if is_reversed {
            [ends[1], ends[0]]
        } else {
            ends
        },
        weight: weight.filter(|_| weighing != Weighing::Ones),
    })
}
