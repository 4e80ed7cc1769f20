//! Which functions exist, whether or not we can run them.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::Dialect;

/// The functions that every template has.
pub(crate) const BUILTINS: &[&str] = &[
    "and", "call", "eq", "ge", "gt", "html", "index", "js", "le", "len", "lt", "ne", "not", "or",
    "print", "printf", "println", "slice", "urlquery",
];

/// Those of `HermeticTxtFuncMap` in Sprig 3.3, separated by spaces.
pub(crate) const HERMETIC_SPRIG: &str = "\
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

/// The rest of Sprig 3.3, separated by spaces.
pub(crate) const OTHER_SPRIG: &str = "\
    date dateInZone dateModify date_in_zone date_modify env expandenv getHostByName htmlDate \
    htmlDateInZone now randAlpha randAlphaNum randAscii randBytes randNumeric uuidv4";

const ARGO_CD_ADDS: &[&str] = &["fromYaml", "fromYamlArray", "normalize", "slugify", "toYaml"];
const ARGO_CD_REMOVES: &[&str] = &["env", "expandenv", "getHostByName"];

pub(super) fn exists(name: &str, dialect: Dialect) -> bool {
    static COMMON: LazyLock<HashSet<&str>> =
        LazyLock::new(|| HERMETIC_SPRIG.split(' ').chain(BUILTINS.iter().copied()).collect());
    COMMON.contains(name)
        || match dialect {
            Dialect::ClusterApi => false,
            Dialect::ApplicationSet { .. } => {
                ARGO_CD_ADDS.contains(&name)
                    || !ARGO_CD_REMOVES.contains(&name)
                        && OTHER_SPRIG.split(' ').any(|other| other == name)
            }
        }
}
