//! Graph files, as people and their tools save them.

use crate::cases::{assert_reads, assert_refuses, assert_survives};
use gridstep_io::graph::{self, Weights};
use gridstep_io::{Input, Options, Result};

/// The number of vertices, and the edges with their ids and weights.
pub(crate) fn with(is_weighted: bool) -> impl Fn(Input, &Options) -> Result<String> {
    move |input, options| {
        let (graph, _) = graph::read(input, is_weighted, options)?;
        let arrow = if graph.is_directed { ">" } else { "-" };
        let edges = graph.ends.iter().enumerate().map(|(edge, ends)| {
            let [from, to] =
                ends.map(|end| format!("{:?}", graph.vertices.id(end)).replace('"', "'"));
            match &graph.weights {
                Weights::Whole(weights) => format!(" {from}{arrow}{to}:{}", weights[edge]),
                Weights::Real(weights) => format!(" {from}{arrow}{to}:{:?}", weights[edge]),
            }
        });
        Ok(graph.vertices.count().to_string() + &String::from_iter(edges))
    }
}

const GML: &str = "Creator \"x\"\ngraph\n[\n node [ id 0 label \"ann\" graphics [ x 1 ] ]\n node [ id 1 label \"K&#246;ln\" ]\n node [ id 2 label \"lone\" ]\n edge [ source 0 target 1 value 2.5 ]\n]\n";
const GRAPHML: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d0" for="edge" attr.name="weight" attr.type="double"><default>4</default></key>
<graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c &amp; d"/>
<edge source="a" target="b"><data key="d0">2.5</data></edge><edge source="b" target="c &amp; d"/>
</graph></graphml>"#;
const METIS: &str = "% a path and a lone vertex\n4 2 001\n2 5\n1 5 3 7\n2 7\n\n";

#[test]
fn every_list_gives_the_same_graph() {
    assert_reads(
        &with(true),
        &[(
            "3 1>2:5 3>1:-4",
            &[
                "1 2 5\n3 1 -4\n",
                "# a comment\r\n1\t2\t5.0\r\n\r\n3\t1\t-4",
                "1 2 5\n# u v w\n3 1 -4",
                "Roads from A to B in 2024\nsource,target,weight\n1,2,5\n3,1,-4\n",
                "Note;Weight (km);TO;From;year\nx;5;2;1;1999\n\"a;b\";-4;1;3;2001\n",
                "# FromNodeId\tToNodeId\tcost\n1\t2\t5\n3\t1\t-4\n",
                "here,there,toll\n1,2,5\nhere,there,toll\n3,1,-4\n",
                ",weight,here,there\n0,5,1,2\n1,-4,3,1\n",
                "target,whence,weight\n2,1,5\n1,3,-4\n",
                "c it's 5\" long\nc 1 2 3\np sp 3 2\na 1 2 5\nc\na 3 1 -4\n",
                "a title\na 1 2 5\na 3 1 -4\n",
                "%%MatrixMarket matrix coordinate integer General\n% 1 2\n3 3 2\n1 2 5\n3 1 -4\n",
                "1 2 {'weight': 5}\n3 1 {'color': 'red, dark', 'weight': np.int64(-4)}\n",
                "% asym signed\n% 2 3 3\n1 2 5 1199999999\n3 1 -4 1200000000\n",
                "3 2\n1 2 5\n3 1 -4\n",
                "1.000000000000000000e+00 2.000000000000000000e+00 5.000000000000000000e+00\n3.000000000000000000e+00 1.000000000000000000e+00 -4.000000000000000000e+00\n",
                "--columns source=2,target=3,weight=4 | 7 1 2 5\n9 3 1 -4\n",
                "--columns weight=Minutes | source,target,km,minutes\n1,2,30,5\n3,1,9,-4\n",
            ],
        )],
    );
    assert_reads(
        &with(false),
        &[(
            "2 1>2:1",
            &[
                "source,target,km,minutes\n1,2,30,20\n",
                "1 2 30 20\n",
                "a 1 2 30\n",
            ],
        )],
    );
}

#[test]
fn what_a_file_says_of_itself_counts() {
    assert_reads(
        &with(true),
        &[
            (
                "4 2-1:1.5 3-2:2.5",
                &["%MatrixMarket matrix coordinate real symmetric\n4 4 2\n2 1 1.5\n3 2 2.5"],
            ),
            (
                "3 1-2:1 2-3:1",
                &[
                    "% sym unweighted\n1 2\n2 3",
                    "# Undirected graph: x.txt\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
                    "Source,Target,Type\n1,2,Undirected\n2,3,Undirected\n",
                    "p tw 3 2\n1 2\n2 3\n",
                    "3 2\n2\n1 3\n2\n",
                ],
            ),
            (
                "3 1>2:1 2>3:1 3>2:1",
                &["Source,Target,Type\n1,2,Directed\n2,3,Undirected\n"],
            ),
            (
                "3 'L1'-'R1':1 'L2'-'R1':1",
                &["% bip unweighted\n1 1\n2 1\n"],
            ),
            (
                "4 4-1:1",
                &[
                    "p edge 4 1\ne 4 1\n",
                    "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 1\n4 1\n",
                ],
            ),
            ("3 'ann'-'Köln':2.5", &[GML]),
            (
                "4 0>1:1 0>2:1 1>2:1",
                &["#-\n# GMT Wed Jan  1 00:00:00 2025\n# \n0 1 2\n1 2\n2\n3\n"],
            ),
            (
                "3 0>1:4 0>2:1",
                &["#-\n# GMT Wed Jan  1 00:00:00 2025\n# \n0 2\n1 {'weight': 4}\n2 {}\n1 0\n"],
            ),
            ("3 'x'>'y':1 'y'>'z':1", &["id,city1,city2\n1,x,y\n2,y,z\n"]),
            ("3 'a'-'b':2.5 'b'-'c & d':4.0", &[GRAPHML]),
            ("4 1-2:5 2-3:7", &[METIS]),
        ],
    );
}

#[test]
fn a_matrix_is_a_graph() {
    let full = [
        0., 1., 2., 3., 1., 0., 4., 5., 2., 4., 0., 6., 3., 5., 6., 0.,
    ];
    let right = "4 0-1:1 0-2:2 0-3:3 1-2:4 1-3:5 2-3:6";
    assert_eq!(
        with(true)(crate::arrays::doubles("(4, 4)", &full), &Options::default()).unwrap(),
        right
    );
    assert_reads(
        &with(true),
        &[
            (
                right,
                &[
                    "0 1 2 3\n1 0 4 5\n2 4 0 6\n3 5 6 0\n",
                    ",0,1,2,3\n0,0,1,2,3\n1,1,0,4,5\n2,2,4,0,6\n3,3,5,6,0\n",
                ],
            ),
            (
                "4 0-1:2 1-2:3 2-3:4",
                &["0,2,0,0\n2,0,3,0\n0,3,0,4\n0,0,4,0\n"],
            ),
            (
                "3 'a'>'b':2 'b'>'c':0",
                &[
                    ",a,b,c\na,0,2,inf\nb,inf,0,0\nc,inf,inf,0\n",
                    "id,a,b,c\na,0,2,-\nb,,0,0\nc,,,0\n",
                ],
            ),
            (
                "3 0-1:1 0-2:2 1-2:3",
                &["--format distances | 0 1 2\n1 0 3\n2 3 0\n"],
            ),
        ],
    );
}

#[test]
fn vertices_keep_their_ids() {
    assert_reads(
        &with(true),
        &[
            (
                "2 900>-7:1 900>900:1",
                &["900 -7\n900 900\n", "id,src,dst\n0,900,-7\n1,900,900\n"],
            ),
            ("9 0>8:2", &["p sp 9 1\na 0 8 2\n"]),
            ("3 's'>'u':1 'u'>'v':1", &["u,v\ns,u\nu,v\n"]),
            (
                "3 'a'>'e':1 'e'>'7':2",
                &["from to w\na e 1\n# c d 2\ne 7 2\n"],
            ),
            ("2 'a'>'1':2", &["from,to,w\na,1,2\n"]),
            (
                "2 'New York'>'Köln':2.5",
                &["from;to;cost\nNew York;Köln;2,5\n"],
            ),
            (
                "4 '007'>'12':1 '7'>'13':2",
                &["source,target,weight\n007,12,1\n7,13,2"],
            ),
            (
                "3 '101'>'102':1 '102'>'A7':2",
                &["source,target,weight\n101,102,1\n102,A7,2"],
            ),
            ("3 'ann'>'bob':1 'bob'>'cy':2", &["ann bob 1\nbob cy 2"]),
            (
                "3 'ann'>'bob':1 'bob'>'cy':1",
                &["ann bob\nbob cy", "ann bob {}\nbob cy {}"],
            ),
        ],
    );
}

#[test]
fn weights_are_exact() {
    assert_reads(
        &with(true),
        &[
            ("2 0>1:9007199254740993", &["0 1 9007199254740993\n"]),
            (
                "2 0>1:2.0 1>0:0.5 0>0:inf",
                &["u v w\n0 1 2\n1 0 .5\n0 0 inf\n"],
            ),
        ],
    );
    assert_eq!(
        Weights::Real(vec![0.3, 0.65, -9.0, f64::INFINITY]).places(),
        Some(2)
    );
    assert_eq!(Weights::Real(vec![0.1 + 0.2]).places(), None);
}

#[test]
fn what_could_be_misread_is_refused() {
    let banner = "%%MatrixMarket matrix coordinate real general\n";
    assert_refuses(
        &with(true),
        &[
            ("", "there are no edges"),
            ("source,target\n", "there are no edges"),
            (
                "x,y\n0,0\n3,4\n6,8",
                "line 1: these are the coordinates of points",
            ),
            ("1 2 3\n4 5\n", "line 2: there are 2 cells"),
            ("1 2 3 4\n", "line 1: an edge is two vertices"),
            ("1 2 3\n1.5 2 3\n", "line 2: the vertex \"1.5\""),
            ("1 2 3\n\n1 2 nan\n", "line 3: the weight of edge 1 is NaN"),
            ("u,v,w\n1,2,3\n1,2,\n", "line 3: the weight is missing"),
            (
                "u,v,year\n1,2,1999\n",
                "the column \"year\" may be the weights",
            ),
            ("u,v\nx,y\n#x,z\n", "line 3: this may be a comment"),
            ("parent,child\nann,bob\nbob,cy\n", "--header 1"),
            ("0 1 2\n1 0 3\n2 3 0\n", "--format distances"),
            (
                ",Boston,Denver,Miami\nBOS,0,9,7\nDEN,9,0,6\nMIA,7,6,0\n",
                "--format distances",
            ),
            (",0,1,2\n0,0,1,5\n1,1,2,3\n2,0,2,9\n", "--format edge-list"),
            (",B,A,C\nA,4,0,9\nB,0,4,2\nC,2,9,0\n", "the same order"),
            (
                "id,1,2,3\n1,0,0,4\n2,6,0,4\n3,2,2,0\n",
                "no edge, or a distance",
            ),
            ("0,1,2\n0,1,5.5\n1,2,3.0\n0,2,9.0\n2,3,1.0\n", "--header 1"),
            (
                "Line,Station A,Station B,Minutes\nRed,x,y,3\n",
                "--columns source=",
            ),
            ("4 3\n1 2\n2 3\n3 4\n", "--format counted-edges"),
            (
                "# Nodes: 3 Edges: 9\n1 2\n2 3\n",
                "line 1: 9 edges are announced",
            ),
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
            ("p sp 3 2\na 1 2 1\nx 2 3 1\n", "line 3: a DIMACS line"),
            ("--columns weight=toll | a 1 2 30\n", "no columns to name"),
            ("--format metis | 3 2\n2\n1 3\n1\n", "not listed alike"),
            (
                &GML.replace("target 1", "target 7"),
                "line 7: there is no vertex \"7\"",
            ),
            (&GRAPHML[..GRAPHML.len() - 18], "not sound XML"),
            ("*Vertices 2\n*Edges\n1 2\n", "Pajek"),
            ("digraph G {\n1 -> 2\n}\n", "DOT"),
            (
                "NAME: a\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 2 3\n",
                "TSPLIB",
            ),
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
        ],
    );
}

#[test]
fn damaged_files_get_an_answer() {
    assert_survives(
        &with(true),
        &[
            "c x\np sp 3 2\na 1 2 5\na 2 3 -1\n",
            "%%MatrixMarket matrix coordinate real symmetric\n% x\n3 3 2\n2 1 0.5\n3 2 1\n",
            "%%MatrixMarket matrix array real general\n2 2\n0\n1\n2\n0\n",
            "source,target,weight\na,b,1.5\nb,\"c d\",2\n",
            "# x\n0 1 2\n1 7 3\n",
            "3 2\n1 2 5\n3 1 -4\n",
            "% sym posweighted\n% 1 2 2\n1 2 5\n",
        ],
    );
    assert_survives(
        &with(true),
        &[
            GML,
            GRAPHML,
            METIS,
            "0 1 {'weight': 1}\n",
            ",a,b\na,0,1\nb,2,0\n",
            "0 1 2 3\n1 0 4 5\n2 4 0 6\n3 5 6 0\n",
        ],
    );
}
