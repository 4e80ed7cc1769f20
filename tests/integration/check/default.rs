use super::*;
use crate::harness::{Cluster, documents};

#[test]
fn the_diff_is_only_what_is_added() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\n";
    let input = format!("{}---\n{secret}", config("a", "one"));
    let output = run(binary().args(["default", "--diff", "--namespace=lab"]), &input).succeeded();
    let [added] = &documents(&output.stdout)[..] else { panic!("{output}") };
    let spec = json!({
        "bmc": {"bootMode": "UEFI"}, "deletionPolicy": "Retain", "image": {"checksumType": "sha256"},
    });
    assert_eq!(added["spec"], spec);
    assert_eq!([&added["metadata"]["namespace"], &added["metadata"]["name"]], ["lab", "a"]);

    let whole = run(binary().arg("default"), &input).succeeded().stdout;
    assert_eq!(documents(&whole)[1], documents(secret)[0]);
    assert_eq!(run(binary().arg("default"), &whole).succeeded().stdout, whole);
    assert_eq!(run(binary().args(["default", "--diff"]), &whole).succeeded().stdout, "");
}

#[test]
fn a_denied_object_is_printed_and_the_reason_goes_to_standard_error() {
    let output =
        run(binary().arg("default"), &config("a", "no such")).failed_with(&["bmc-address"]);
    assert_eq!(output.code, Some(1));
    assert_eq!(documents(&output.stdout)[0]["spec"]["deletionPolicy"], "Retain");
}

#[test]
fn kubectl_reads_the_yaml_back_identically() {
    let words = "0644 0o7 0x1F 0b11 1_000 1e3 1. .5 +1 -.inf .NaN 22.04 1:30 2027-01-01 off y N ~ \
                 null = << --- ... - ? #a a: *a &a !a %a @a `a [a {a |a >a 'a \"a 0X1f 0B1 1__0 -0x1";
    let long = "a long  line ".repeat(30);
    let spaced = ["", " a", "a ", "a\n", "a\n\n", "\n a", " a\nb", "a\r\nb", "\ta\nb", "a\n---\nb"];
    let unusual =
        ["a\u{85}b", "a\u{2028}b\n", "\u{feff}a", "\0\x1b\x7f", "é😀", "\n", &long, long.trim()];
    let texts = words.split(' ').chain(spaced).chain(unusual);
    let mut object = documents(&config("a", "one")).remove(0);
    object["extra"] = json!({
        "items": Vec::from_iter(texts.clone()),
        "members": texts.map(|text| (text, text)).collect::<Value>(),
        "others": [1, -1.5, true, [], {}, [[" a\nb"]]],
    });
    let printed = |format| run(binary().args(["default", format]), &object.to_string()).stdout;
    let expected = serde_json::from_str::<Value>(&printed("-ojson")).unwrap()["items"][0].take();
    assert_eq!(expected["extra"], object["extra"]);

    let args = ["patch", "--local", "-f-", "--type=merge", "-p={}", "-ojson"];
    let read = Cluster::shared().kubectl_with_input(&args, &printed("-oyaml")).succeeded();
    assert_eq!(read.json(), expected);
}
