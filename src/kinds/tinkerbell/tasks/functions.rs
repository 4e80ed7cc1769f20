//! The functions that Tinkerbell gives a template.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::sync::LazyLock;

use serde_json::Value;

use crate::syntax::go_template::BUILTINS;

const TINKERBELL: &str = "formatPartition netmaskToPrefixLength fromYaml toYaml";

/// Those of Sprig 3.3 that Tinkerbell keeps.
const SPRIG: &str = "\
    abbrev abbrevboth add add1 add1f addf adler32sum ago all any append atoi b32dec b32enc \
    b64dec b64enc base bcrypt biggest buildCustomCert camelcase cat ceil chunk clean coalesce \
    compact concat contains decryptAES deepCopy deepEqual default derivePassword dict dig dir \
    div divf duration durationRound empty encryptAES ext fail first float64 floor fromJson genCA \
    genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert \
    genSignedCertWithKey get has hasKey hasPrefix hasSuffix hello htpasswd indent initial \
    initials int int64 isAbs join kebabcase keys kindIs kindOf last list lower max maxf merge \
    mergeOverwrite min minf mod mul mulf mustAppend mustChunk mustCompact mustDateModify \
    mustDeepCopy mustFirst mustFromJson mustHas mustInitial mustLast mustMerge \
    mustMergeOverwrite mustPrepend mustPush mustRegexFind mustRegexFindAll mustRegexMatch \
    mustRegexReplaceAll mustRegexReplaceAllLiteral mustRegexSplit mustRest mustReverse mustSlice \
    mustToDate mustToJson mustToPrettyJson mustToRawJson mustUniq mustWithout must_date_modify \
    nindent nospace omit osBase osClean osDir osExt osIsAbs pick pluck plural prepend push quote \
    randInt regexFind regexFindAll regexMatch regexQuoteMeta regexReplaceAll \
    regexReplaceAllLiteral regexSplit repeat replace rest reverse round semver semverCompare seq \
    set sha1sum sha256sum sha512sum shuffle slice snakecase sortAlpha split splitList splitn \
    squote sub subf substr swapcase ternary title toDate toDecimal toJson toPrettyJson toRawJson \
    toString toStrings trim trimAll trimPrefix trimSuffix trimall trunc tuple typeIs typeIsLike \
    typeOf uniq unixEpoch unset until untilStep untitle upper urlJoin urlParse values without \
    wrap wrapWith";

/// Those of Sprig that Tinkerbell had removed by v0.25.
const REMOVED: &str = "\
    date dateInZone dateModify date_in_zone date_modify env expandenv getHostByName htmlDate \
    htmlDateInZone now randAlpha randAlphaNum randAscii randBytes randNumeric uuidv4";

#[derive(PartialEq)]
pub(super) enum Support {
    Known,
    Removed,
    Unknown,
}

pub(super) fn support(name: &str) -> Support {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        TINKERBELL.split(' ').chain(SPRIG.split(' ')).chain(BUILTINS.iter().copied()).collect()
    });
    if KNOWN.contains(name) {
        Support::Known
    } else if REMOVED.split(' ').any(|removed| removed == name) {
        Support::Removed
    } else {
        Support::Unknown
    }
}

/// Whether the function changes the map that it is given, which can be the template's own data.
pub(super) fn edits_map(name: &str) -> bool {
    matches!(name, "set" | "merge" | "mergeOverwrite" | "mustMerge" | "mustMergeOverwrite")
}

/// Evaluates two of the functions. A template that calls another has its workflow left unchecked.
pub(super) fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("formatPartition", [Value::String(disk), Value::Number(number)]) => {
            Some(format!("{disk}{}{number}", partition_infix(disk)).into())
        }
        ("netmaskToPrefixLength", [Value::String(mask)]) => {
            Some(mask.parse::<Ipv4Addr>().ok()?.to_bits().leading_ones().to_string().into())
        }
        _ => None,
    }
}

/// What stands between a disk's name and the number of its partition.
pub(super) fn partition_infix(disk: &str) -> &'static str {
    if disk.starts_with("/dev/disk/") {
        "-part"
    } else if disk.ends_with(|c: char| c.is_ascii_digit()) {
        "p"
    } else {
        ""
    }
}
