//! Run times, and the machines' power.

use crate::cases::{assert_reads, assert_refuses, assert_survives, shown};
use gridstep_io::schedule::{read_power, read_times};
use gridstep_io::{Input, Names, Options, Result};

pub(crate) fn with(machines: Option<usize>) -> impl Fn(Input, &Options) -> Result<String> {
    move |input, options| {
        let (times, _) = read_times(input, machines, options)?;
        Ok(format!(
            "{:?} on {}{}{}",
            times.cells,
            times.machines,
            shown(&times.task_names),
            shown(&times.machine_names)
        ))
    }
}

fn power(input: Input, options: &Options) -> Result<String> {
    let (machines, _) = read_power(input, Some(&Names::from_iter(["cpu", "gpu"])), options)?;
    Ok(String::from_iter(machines.iter().map(|own| {
        format!("{} {:?} {:?};", own.idle, own.states, own.rate)
    })))
}

#[test]
fn times_read_alike_however_they_are_saved() {
    let plain = "[1.5, 2.0, inf, 4.0] on 2";
    assert_reads(
        &with(None),
        &[
            (
                plain,
                &[
                    "1.5 2\ninf 4\n",
                    ",0,1\n0,1.5,2\n1,inf,4\n",
                    "2 2 0\n1.5\n2\ninf\n4\n",
                ],
            ),
            (
                "[1.5, 2.0, inf, 4.0] on 2 a|b cpu|gpu",
                &["cpu,task,gpu,note\n1.5,a,2,new\nx,b,4,old\n"],
            ),
            ("[1.5, 2.0, inf, 4.0] on 2 a|b", &["a,1.5,2\nb,x,4\n"]),
            (
                "[50.0, 60.0, 70.0, 30.0] on 2 1|2 cpu|gpu",
                &[
                    "task_id,cpu,gpu\n1,50,60\n2,70,30",
                    "--columns task=n | n,cpu,gpu\n1,50,60\n2,70,30",
                ],
            ),
            (
                "[50.0, 60.0, 70.0, 30.0] on 2 a|b 101|102",
                &["task,101,102\na,50,60\nb,70,30"],
            ),
        ],
    );
    assert_reads(
        &with(Some(2)),
        &[
            (plain, &["1.5\r\n2\r\ninf\r\n4\r\n"]),
            (
                "[1.5, 2.0, inf, 4.0] on 2 7|8 cpu|gpu",
                &["My jobs\ntask;cpu;gpu\n7;1,5;2\n8;-;4\n"],
            ),
        ],
    );
}

#[test]
fn a_table_longer_than_the_sample_is_read_whole() {
    let (tasks, machines) = (5, 1 << 16);
    let row = format!("sum up{}\n", ";1,5000000000000000".repeat(machines));
    let (times, _) = read_times(
        Input::from_bytes(row.repeat(tasks)),
        None,
        &Options::default(),
    )
    .unwrap();
    assert_eq!(times.machines, machines);
    assert!(times.cells == vec![1.5; tasks * machines]);
}

#[test]
fn faulty_times_are_named() {
    assert_refuses(
        &with(None),
        &[
            ("", "there are no rows"),
            ("1\n2\n", "there is one number a line"),
            (
                "a 1 2\nTotal 1 2\n",
                "line 2: this looks like a row of totals",
            ),
            ("1 2\n3\n", "line 2: there are 1 cells"),
            ("1 2\n3 NaN\n", "line 2: the time is NaN"),
            ("1 -2\n3 4\n", "line 1: the time is -2"),
            ("n/a,2\n3,4\n", "line 1: the time \"n/a\""),
            (
                "1000000000000 2 0\n1\n2\n",
                "line 1: 1000000000000 tasks by 2",
            ),
            ("n,cpu,gpu\n1,50,60\n2,70,30", "--columns task=n"),
            ("machine,t1,t2,t3\nm1,3,5,2\n", "transpose"),
            (
                "task,cpu,gpu,deadline\na,5,6,9\n",
                "--columns skip=deadline",
            ),
            ("task,cpu (s),gpu (ms)\na,5,6\n", "unlike units"),
        ],
    );
    assert_refuses(&with(Some(3)), &[("1 2\n3 4\n", "the file has 2 machines")]);
}

#[test]
fn power_has_three_forms() {
    assert_reads(
        &power,
        &[
            (
                "1 [(1.0, 5.0)] None;2 [(1.0, 9.0)] None;",
                &[
                    "1 5\n2 9\n",
                    "machine,idle,busy\nGPU,2,9\nCPU,1,5\n",
                    "idle (kW),busy (W)\n0.001,5\n0.002,9\n",
                ],
            ),
            (
                "1 [(1.0, 5.0)] Some(100.0);2 [(1.0, 9.0)] Some(50.0);",
                &["4\t100\t1\t5\n2\t50\t2\t9\n"],
            ),
            (
                "1 [(1.0, 5.0)] None;2 [(1.0, 9.0), (0.5, 3.0)] None;",
                &["machine,Busy (W),Idle (W),speed\n1,9,2,1\n0,5,1,1\n1,3,2,0.5\n"],
            ),
        ],
    );
    assert_refuses(
        &power,
        &[(
            "machine,idle,busy\ngpu,2,9\ntpu,1,5\n",
            "no machine \"tpu\"",
        )],
    );
}

#[test]
fn damaged_files_get_an_answer() {
    assert_survives(
        &with(None),
        &["task,a,b\none,1,2\ntwo,-,3.5\n", "2 2 0\n1\n2\n3\n4\n"],
    );
    assert_survives(&with(Some(2)), &["1\n2\n3\n4\n"]);
    assert_survives(
        &power,
        &[
            "10 50\n20 90\n",
            "machine,idle,busy,speed\na,10,50,1\na,10,30,0.5\n",
        ],
    );
}
