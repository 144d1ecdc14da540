//! `bench` gives a checked figure for each row. How large one is, is no test's business.

use serde_json::Value;
use voxherd_tests::run::Run;
use voxherd_tests::voxherd;

fn rows(report: &Value) -> Vec<&str> {
    let rows = report["results"].as_array().unwrap();
    for row in rows {
        let [ours, theirs, ratio] =
            ["per_second", "baseline_per_second", "ratio"].map(|key| row[key].as_f64().unwrap());
        assert!(ours > 0.0 && (ours / theirs / ratio - 1.0).abs() < 1e-6, "{row}");
        assert!(row["unit"].is_string() && row["baseline"].is_string(), "{row}");
    }
    rows.iter().map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn rows_can_be_chosen() {
    let report = voxherd!("bench", "--quick", "--only", "neighbour", "--only", "side_masks").json();
    assert_eq!(rows(&report), ["neighbour", "side_masks"]);
}

#[test]
#[ignore = "needs 3 GiB of memory"]
fn every_row_checks_its_answer() {
    assert_eq!(rows(&voxherd!("bench", "--quick").json()).len(), 20);
}
