use std::fs;

use serde_json::json;

use super::*;

fn read(paths: &[std::path::PathBuf]) -> Tree {
    Tree::read(paths, &Options::default()).unwrap()
}

#[test]
fn lists_are_flattened_and_keep_their_positions() {
    let text = "\
kind: List
items:
- {apiVersion: v1, kind: Secret}
- apiVersion: v1
  kind: PodList
  items:
  - metadata: {name: a}
---
{kind: List, items: null}
---
{kind: AllowList, spec: 1}
";
    let file = File::parse(String::new(), text);
    let objects: Vec<_> = file.objects.iter().map(|manifest| manifest.object.unpack()).collect();
    let expected = [
        json!({"apiVersion": "v1", "kind": "Secret"}),
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}),
        json!({"kind": "AllowList", "spec": 1}),
    ];
    assert_eq!(objects, expected);
    let span = file.objects[1].locate(&Path::root("metadata.name").into());
    assert_eq!((span.line, span.column), (7, 22));
}

#[cfg(unix)]
#[test]
fn each_file_of_a_folder_is_read_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["z.yml", "a.JSON", "sub/b.yaml", ".git/c.yaml", "._z.yml", "notes", "named"] {
        fs::create_dir_all(path(name).parent().unwrap()).unwrap();
        fs::write(path(name), "{}").unwrap();
    }
    std::os::unix::fs::symlink(folder.path(), path("sub/loop")).unwrap();
    let files = read(&["", "sub/../z.yml", "missing", "named"].map(path));
    let mut read: Vec<_> =
        files.files().iter().map(|file| (file.name.clone(), file.errors.len())).collect();
    read.sort();
    let expected = [("a.JSON", 0), ("missing", 1), ("named", 0), ("sub/b.yaml", 0), ("z.yml", 0)];
    assert_eq!(read, expected.map(|(name, errors)| (path(name).display().to_string(), errors)));
}

#[test]
fn an_oversized_file_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((64 << 20) + 1).unwrap();
    assert_eq!(
        read(&[file.path().to_owned()]).files()[0].errors[0].message,
        "a file may be at most 64 MiB"
    );
}
