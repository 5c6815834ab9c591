//! Tables of run times, and of power.

use crate::error::BadInput;
use crate::table::{Header, Row, TOTAL_NAMES, Table, name_of};
use gridstep::schedule::{Power, State};

/// A column of such a name holds labels, even if they are numbers.
const LABEL_NAMES: [&str; 5] = ["", "task", "job", "id", "name"];
/// They bar a task from a machine, as an infinity does.
const BARS: [&str; 3] = ["-", "x", "barred"];
const IDLE_NAMES: &[&str] = &["idle", "idle_watt", "idle watt", "idle_power", "idle power"];
const BUSY_NAMES: &[&str] = &[
    "busy",
    "busy_watt",
    "busy watt",
    "busy_power",
    "busy power",
    "peak",
];

#[derive(Debug, PartialEq)]
pub(super) struct Times {
    pub(super) machines: usize,
    pub(super) cells: Vec<f64>,
    /// Whether they count operations, and so need the machines' rates.
    pub(super) are_operations: bool,
}

pub(super) fn times(text: &str, machines: Option<usize>) -> Result<Times, BadInput> {
    let table = Table::new(text)?;
    let (headings, header) = (table.rows().take_while(is_heading))
        .fold((0, None), |(count, _), row| (count + 1, Some(row)));
    let mut top = table.rows().skip(headings);
    let first = top
        .next()
        .ok_or_else(|| BadInput::of_file("there are no rows of times"))?;
    let announces =
        first.cells.len() == 3 && top.next().is_some_and(|second| second.cells.len() == 1);
    let announced = announces
        .then(|| announcement(&table, &first))
        .transpose()?;
    // Rows are read again and not kept: as text, a cell takes seven times the memory of its number.
    let rows = || table.rows().skip(headings + usize::from(announces));

    let width = if announces { 1 } else { first.cells.len() };
    let header = header.filter(|header| header.cells.len() == width);
    let labels = label_columns(header.as_ref(), rows(), width);
    let columns: Vec<_> = (0..width)
        .filter(|column| labels.binary_search(column).is_err())
        .collect();
    if columns.is_empty() {
        let line = header.map_or(first.line, |header| header.line);
        return Err(BadInput::at(
            line,
            "every column is taken for labels; name the machines in one row, just above their times",
        ));
    }
    let mut cells = Vec::new();
    for row in rows() {
        if row.cells.len() != width {
            return Err(BadInput::at(
                row.line,
                format!(
                    "there are {} cells, and the first row has {width}; inf bars a machine",
                    row.cells.len()
                ),
            ));
        }
        if labels
            .iter()
            .any(|&column| TOTAL_NAMES.contains(&name_of(&row.cells[column]).as_str()))
        {
            return Err(BadInput::at(
                row.line,
                "this looks like a row of totals; remove it, or give it another name",
            ));
        }
        for &column in &columns {
            cells.push(time(&table, &row, column)?);
        }
    }
    let own = announced
        .map(|[_, machines, _]| machines)
        .or((width > 1).then_some(columns.len()));
    let count = own.or(machines).ok_or_else(|| {
        BadInput::of_file("there is one number a line, so --machines must say how many make a task")
    })?;
    match announced {
        _ if machines.is_some_and(|machines| machines != count) => Err(BadInput::of_file(format!(
            "the file has {count} machines, unlike --machines"
        ))),
        Some([tasks, ..]) if tasks.saturating_mul(count) != cells.len() => Err(BadInput::at(
            first.line,
            format!(
                "{tasks} tasks by {count} machines are announced, and {} numbers follow",
                cells.len()
            ),
        )),
        _ => Ok(Times {
            machines: count,
            cells,
            are_operations: announced.is_some_and(|[.., kind]| kind == 1),
        }),
    }
}

fn is_time(cell: &str) -> bool {
    BARS.contains(&cell.to_lowercase().as_str())
        || cell.starts_with(|first: char| first.is_numeric() || "+-.".contains(first))
}

fn is_heading(row: &Row) -> bool {
    let past_a_label = &row.cells[usize::from(row.cells.len() > 1)..];
    row.cells[0].is_empty()
        || !(row.has_no_words() || past_a_label.iter().any(|cell| is_time(cell)))
}

/// The columns that are named as labels or hold only words, in order.
fn label_columns(
    header: Option<&Row>,
    mut rows: impl Iterator<Item = Row>,
    width: usize,
) -> Vec<usize> {
    let candidates = match header {
        _ if width == 1 => 0,
        Some(_) => width,
        // Without a header, words in a later column are more likely a slip than a remark.
        None => 1,
    };
    let is_named = |&column: &usize| {
        header.is_some_and(|header| LABEL_NAMES.contains(&name_of(&header.cells[column]).as_str()))
    };
    let is_word = |cell: &String| cell.parse::<f64>().is_err() && !is_time(cell);
    let (mut labels, mut of_words): (Vec<_>, Vec<_>) = (0..candidates).partition(is_named);
    while !of_words.is_empty()
        && let Some(row) = rows.next()
    {
        of_words.retain(|&column| row.cells.get(column).is_some_and(is_word));
    }
    labels.extend(of_words);
    labels.sort_unstable();
    labels
}

fn time(table: &Table, row: &Row, column: usize) -> Result<f64, BadInput> {
    if BARS.contains(&row.cells[column].to_lowercase().as_str()) {
        return Ok(f64::INFINITY);
    }
    match table.real(row, column, "time")? {
        time if time >= 0.0 => Ok(time),
        time => Err(BadInput::at(
            row.line,
            format!("the time is {time}, and must be zero or more; inf bars a machine"),
        )),
    }
}

/// The tasks, the machines, and 1 for operations.
fn announcement(table: &Table, row: &Row) -> Result<[usize; 3], BadInput> {
    Ok([
        table.number(row, 0, "number of tasks")?,
        table.number(row, 1, "number of machines")?,
        table.number(row, 2, "kind of table")?,
    ])
}

/// Each machine's power, and its operations a second if the file has those.
pub(super) fn power(text: &str) -> Result<(Vec<Power>, Option<Vec<f64>>), BadInput> {
    let table = Table::new(text)?;
    if let Some(header) = Header::find(&table, &[IDLE_NAMES, BUSY_NAMES]) {
        return Ok((named_power(&table, &header)?, None));
    }
    let rows: Vec<_> = table.rows().skip_while(|row| row.numbers() < 2).collect();
    let wanted = "power needs a header with idle and busy, just those two columns, or cores, rate, idle and peak";
    let width = rows
        .first()
        .map(|row| row.cells.len())
        .filter(|width| [2, 4].contains(width))
        .ok_or_else(|| BadInput::of_file(wanted))?;
    let power = |row: &Row| match row.cells.len() == width {
        true => Ok(Power::new(
            table.number(row, width - 2, "idle power")?,
            table.number(row, width - 1, "busy power")?,
        )),
        false => Err(BadInput::at(row.line, wanted)),
    };
    let rate = |row: &Row| match table.number(row, 1, "rate")? {
        rate if rate > 0.0 => Ok(rate),
        _ => Err(BadInput::at(row.line, "the rate must be positive")),
    };
    let rates = (width == 4)
        .then(|| rows.iter().map(rate).collect())
        .transpose()?;
    Ok((rows.iter().map(power).collect::<Result<_, _>>()?, rates))
}

/// Rows that name the same machine are its states. Machines that are all numbered go by their numbers.
fn named_power(table: &Table, header: &Header) -> Result<Vec<Power>, BadInput> {
    let [idle, busy] =
        [header.column(IDLE_NAMES)?, header.column(BUSY_NAMES)?].map(Option::unwrap_or_default);
    let (machine, speed) = (header.column(&["machine"])?, header.column(&["speed"])?);
    let mut machines: Vec<(Option<String>, Power)> = Vec::new();
    for row in header.rows(&[idle, busy]) {
        let row = &row?;
        let (name, idle) = (
            machine.and_then(|column| row.cells.get(column).cloned()),
            table.number(row, idle, "idle power")?,
        );
        let speed = speed.map_or(Ok(1.0), |column| table.number(row, column, "speed"))?;
        let state = State::new(speed, table.number(row, busy, "busy power")?);
        match machines
            .iter_mut()
            .find(|(own, _)| own.is_some() && *own == name)
        {
            Some((_, power)) if power.idle != idle => {
                return Err(BadInput::at(
                    row.line,
                    "this machine has another idle power above",
                ));
            }
            Some((_, power)) => power.states.push(state),
            None => machines.push((name, Power::with_states(idle, vec![state]))),
        }
    }
    let number = |(name, _): &(Option<String>, Power)| name.as_ref()?.parse::<u64>().ok();
    if machines.iter().all(|machine| number(machine).is_some()) {
        machines.sort_by_key(number);
    }
    Ok(machines.into_iter().map(|(_, power)| power).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_read_alike_however_they_are_saved() {
        let right = Times {
            machines: 2,
            cells: vec![1.5, 2.0, f64::INFINITY, 4.0],
            are_operations: false,
        };
        for (text, machines) in [
            ("1.5 2\ninf 4\n", None),
            ("My jobs\ntask;cpu;gpu\n7;1,5;2\n8;-;4\n", Some(2)),
            ("cpu,task,gpu,note\n1.5,a,2,new\nx,b,4,old\n", None),
            ("a,1.5,2\nb,x,4\n", None),
            (",0,1\n0,1.5,2\n1,inf,4\n", None),
            ("1.5\r\n2\r\ninf\r\n4\r\n", Some(2)),
            ("2 2 0\n1.5\n2\ninf\n4\n", None),
        ] {
            assert_eq!(times(text, machines).as_ref(), Ok(&right), "{text:?}");
        }
    }

    #[test]
    fn a_table_longer_than_the_sample_is_read_whole() {
        let (tasks, machines) = (5, 1 << 16);
        let row = format!("task{}\n", ";1,5000000000000000".repeat(machines));
        let read = times(&row.repeat(tasks), None).unwrap();
        assert_eq!(read.machines, machines);
        assert!(read.cells == vec![1.5; tasks * machines]);
    }

    #[test]
    fn faulty_times_are_named() {
        for (text, machines, cause) in [
            ("", None, "there are no rows"),
            ("1\n2\n", None, "there is one number a line"),
            ("1 2\n3 4\n", Some(3), "the file has 2 machines"),
            (
                "a 1 2\nTotal 1 2\n",
                None,
                "line 2: this looks like a row of totals",
            ),
            ("1 2\n3\n", None, "line 2: there are 1 cells"),
            ("1 2\n3 NaN\n", None, "line 2: the time is NaN"),
            ("1 -2\n3 4\n", None, "line 1: the time is -2"),
            (
                "task,a,b\n,-,-\nx1,1,2\n",
                None,
                "line 2: every column is taken",
            ),
            ("n/a,2\n3,4\n", None, "line 1: the time \"n/a\""),
            (
                "1000000000000 2 0\n1\n2\n",
                None,
                "line 1: 1000000000000 tasks by 2",
            ),
        ] {
            let message = times(text, machines).unwrap_err().to_string();
            assert!(message.starts_with(cause), "{text:?}: {message}");
        }
    }

    #[test]
    fn power_has_three_forms() {
        let plain = vec![Power::new(1.0, 5.0), Power::new(2.0, 9.0)];
        assert_eq!(power("1 5\n2 9\n"), Ok((plain.clone(), None)));
        assert_eq!(
            power("4\t100\t1\t5\n2\t50\t2\t9\n"),
            Ok((plain.clone(), Some(vec![100.0, 50.0])))
        );
        let (mut states, _) =
            power("machine,Busy (W),Idle (W),speed\n1,9,2,1\n0,5,1,1\n1,3,2,0.5\n").unwrap();
        assert_eq!(states[1].states.pop(), Some(State::new(0.5, 3.0)));
        assert_eq!(states, plain);
    }

    #[test]
    fn damaged_files_get_an_answer() {
        crate::fuzz::texts(
            &[
                "task,a,b\none,1,2\ntwo,-,3.5\n",
                "2 2 0\n1\n2\n3\n4\n",
                "1\n2\n3\n4\n",
            ],
            |text| times(text, None).is_ok() | times(text, Some(2)).is_ok(),
        );
        crate::fuzz::texts(
            &[
                "10 50\n20 90\n",
                "machine,idle,busy,speed\na,10,50,1\na,10,30,0.5\n",
            ],
            |text| power(text).is_ok(),
        );
    }
}
