//! Graph files, as people save them.

use super::listing::{Weighing, Weights};
use super::parse;

/// The number of vertices, and the edges with their ids and weights.
fn edges_by(text: &str, weighing: Weighing) -> Result<String, String> {
    let listing = parse(text, weighing).map_err(|error| error.to_string())?;
    let arrow = if listing.is_directed { ">" } else { "-" };
    let edges = listing.ends.iter().enumerate().map(|(edge, ends)| {
        let [from, to] = ends.map(|end| listing.vertices.id(end));
        match &listing.weights {
            Weights::Whole(weights) => format!(" {from:?}{arrow}{to:?}:{}", weights[edge]),
            Weights::Real(weights) => format!(" {from:?}{arrow}{to:?}:{:?}", weights[edge]),
        }
    });
    Ok(listing.vertices.count().to_string() + &String::from_iter(edges))
}

#[track_caller]
fn assert_reads(texts: &[&str], right: &str) {
    for text in texts {
        assert_eq!(
            edges_by(text, Weighing::AsFound).as_deref(),
            Ok(right),
            "{text:?}"
        );
    }
}

#[test]
fn every_format_gives_the_same_graph() {
    let texts = [
        "1 2 5\n3 1 -4\n",
        "# a comment\r\n1\t2\t5.0\r\n\r\n3\t1\t-4",
        "Roads from A to B in 2024\nsource,target,weight\n1,2,5\n3,1,-4\n",
        "Note;Weight (km);TO;From;year\nx;5;2;1;1999\n\"a;b\";-4;1;3;2001\n",
        "# FromNodeId\tToNodeId\tcost\n1\t2\t5\n3\t1\t-4\n",
        "here,there,toll\n1,2,5\nhere,there,toll\n3,1,-4\n",
        ",weight,here,there\n0,5,1,2\n1,-4,3,1\n",
        "target,whence,weight\n2,1,5\n1,3,-4\n",
        "c it's 5\" long\nc 1 2 3\np sp 3 2\na 1 2 5\nc\na 3 1 -4\n",
        "a title\na 1 2 5\na 3 1 -4\n",
        "%%MatrixMarket matrix coordinate integer General\n% 1 2\n3 3 2\n1 2 5\n3 1 -4\n",
    ];
    assert_reads(&texts, "3 1>2:5 3>1:-4");
}

#[test]
fn vertices_keep_their_ids() {
    assert_reads(
        &["900 -7\n900 900\n", "id,src,dst\n0,900,-7\n1,900,900\n"],
        "2 900>-7:1 900>900:1",
    );
    assert_reads(&["p sp 9 1\na 0 8 2\n"], "9 0>8:2");
    assert_reads(
        &[
            "p edge 4 1\ne 4 1\n",
            "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 1\n4 1\n",
        ],
        "4 4-1:1",
    );
    assert_reads(&["u,v\ns,u\nu,v\n"], r#"3 "s">"u":1 "u">"v":1"#);
    assert_reads(
        &["from to w\na e 1\n# c d 2\ne 7 2\n"],
        r#"3 "a">"e":1 "e">"7":2"#,
    );
    assert_reads(&["from,to,w\na,1,2\n"], r#"2 "a">"1":2"#);
    assert_reads(
        &["from;to;cost\nNew York;Köln;2,5\n"],
        r#"2 "New York">"Köln":2.5"#,
    );
}

#[test]
fn whole_weights_are_exact_until_one_is_not() {
    assert_reads(&["0 1 9007199254740993\n"], "2 0>1:9007199254740993");
    assert_reads(&["0 1 2\n1 0 .5\n0 0 inf\n"], "2 0>1:2.0 1>0:0.5 0>0:inf");
}

#[test]
fn weights_can_be_chosen() {
    let text = "source,target,km,minutes\n1,2,30,20\n";
    assert_eq!(
        edges_by(text, Weighing::Column("Minutes")).unwrap(),
        "2 1>2:20"
    );
    for text in [text, "1 2 30 20\n", "a 1 2 30\n"] {
        assert_eq!(edges_by(text, Weighing::Ones).unwrap(), "2 1>2:1");
        assert!(edges_by(text, Weighing::Column("toll")).is_err());
    }
}

#[test]
fn what_could_be_misread_is_refused() {
    let banner = "%%MatrixMarket matrix coordinate real general\n";
    for (text, message) in [
        ("", "there are no edges"),
        ("source,target\n", "there are no edges"),
        ("A B 1\nB C 2\n", "add a header"),
        ("1 2 3\n4 5\n", "line 2: there are 2 cells"),
        ("1 2 3 4\n", "line 1: an edge is two vertices"),
        ("1x 2 3\n4 5 6\n", "line 1: the vertex \"1x\""),
        ("1 2 3\n1.5 2 3\n", "line 2: the vertex \"1.5\""),
        ("1 2 3\n\n1 2 nan\n", "line 3: the weight of edge 1 is NaN"),
        ("u,v,w\n1,2,3\n1,2,\n", "line 3: the weight is missing"),
        (
            "u,v,year\n1,2,1999\n",
            "the column \"year\" may be the weights",
        ),
        ("u,v\nx,y\n#x,z\n", "line 3: this may be a comment"),
        (
            "p sp 2 2\na 1 2 1\n",
            "line 1: 2 edges are announced, and the file has 1",
        ),
        (
            "p sp 2 2\na 1 2 1\na 1 3 1\n",
            "line 3: there is no vertex 3",
        ),
        ("p sp 2 1\na 0 2 1\n", "line 2: there is no vertex 0"),
        ("p sp 99999999999 0\n", "the limit is 1000000000"),
        ("a 1 2 1\ne 2 3\n", "line 2: all edges must be alike"),
        ("a 1 2 1\nx 2 3 1\n", "line 2: a DIMACS line"),
        (banner, "the line of sizes is missing"),
        (&format!("{banner}2 3 0\n"), "line 2: the matrix is 2 by 3"),
        (
            &format!("{banner}2 2 1\n1 2\n"),
            "line 3: the weight is missing",
        ),
        (
            &banner.replace("real", "complex"),
            "line 1: a graph must be",
        ),
    ] {
        let error = edges_by(text, Weighing::AsFound).unwrap_err();
        assert!(error.contains(message), "{text:?}: {error}");
    }
}

#[test]
fn damaged_files_get_an_answer() {
    let seeds = [
        "c x\np sp 3 2\na 1 2 5\na 2 3 -1\n",
        "%%MatrixMarket matrix coordinate real symmetric\n% x\n3 3 2\n2 1 0.5\n3 2 1\n",
        "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n",
        "source,target,weight\na,b,1.5\nb,\"c d\",2\n",
        "# x\n0 1 2\n1 7 3\n",
    ];
    crate::fuzz::texts(&seeds, |text| edges_by(text, Weighing::AsFound).is_ok());
}
