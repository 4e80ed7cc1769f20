use serde_json::json;

use super::*;

#[test]
fn a_broken_document_hides_no_other() {
    let read = parse("a: 1\n---\nb: [\n---\n# nothing\n---\nc: 2\n");
    let values: Vec<_> = read.into_iter().map(|read| read.ok().map(|read| read.value)).collect();
    assert_eq!(values, [Some(json!({"a": 1})), None, Some(json!({"c": 2}))]);
}
