//! What a scalar means to kubectl: YAML 1.1 as go-yaml v2 resolves it, passed through JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Scalar {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    String(String),
}

impl Scalar {
    /// Text with neither quotes nor a tag.
    pub(super) fn plain(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
                Self::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False"
            | "FALSE" => Self::Bool(false),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            _ => number(text).unwrap_or_else(|| Self::String(text.to_owned())),
        }
    }

    /// Text tagged `!!name`; `None` if it is not of that type.
    pub(super) fn tagged(name: &str, text: &str) -> Option<Self> {
        match (name, Self::plain(text)) {
            ("null", scalar @ Self::Null)
            | ("bool", scalar @ Self::Bool(_))
            | ("int", scalar @ Self::Int(_))
            | ("float", scalar @ (Self::Int(_) | Self::Float(_))) => Some(scalar),
            ("null" | "bool" | "int" | "float", _) => None,
            ("binary", _) => {
                let bytes = STANDARD.decode(text.replace(['\r', '\n'], "")).ok()?;
                Some(Self::String(String::from_utf8_lossy(&bytes).into_owned()))
            }
            _ => Some(Self::String(text.to_owned())),
        }
    }

    /// `None` for infinity and NaN, which JSON lacks.
    pub(super) fn into_value(self) -> Option<Value> {
        Some(match self {
            Self::Null => Value::Null,
            Self::Bool(value) => value.into(),
            Self::Int(value) => i64::try_from(value).map_or((value as f64).into(), Value::from),
            Self::Float(value) if !value.is_finite() => return None,
            // Go writes a whole float without a point, so the API server sees an integer.
            Self::Float(value) => {
                value.to_string().parse::<i64>().map_or(value.into(), Value::from)
            }
            Self::String(value) => value.into(),
        })
    }

    /// The name that this gives a member; `None` if kubectl refuses it as one.
    pub(super) fn into_key(self) -> Option<String> {
        match self {
            Self::Null => None,
            Self::Bool(value) => Some(value.to_string()),
            Self::Int(value) => i64::try_from(value).ok().map(|value| value.to_string()),
            Self::Float(value) => float_key(value as f32),
            Self::String(value) => Some(value),
        }
    }
}

fn number(text: &str) -> Option<Scalar> {
    let digits = match text.bytes().next()? {
        b'0'..=b'9' | b'+' | b'-' => text.replace('_', ""),
        // Here Go allows `_` only between digits.
        b'.' if !text.starts_with("._")
            && text.split('_').skip(1).all(|part| part.starts_with(char::is_numeric)) =>
        {
            text.replace('_', "")
        }
        _ => return None,
    };
    // What is out of range stays a string, as do `+inf` and `-nan`, which Rust would parse.
    let float = || digits.parse().ok().filter(|value: &f64| value.is_finite());
    integer(&digits).map(Scalar::Int).or_else(|| float().map(Scalar::Float))
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    let size = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    let value = if text.starts_with('-') { -i128::from(size) } else { i128::from(size) };
    (unsigned == text || i64::try_from(value).is_ok()).then_some(value)
}

/// Go's shortest `%g`, at single precision.
fn float_key(value: f32) -> Option<String> {
    let scientific = format!("{value:e}");
    let (mantissa, exponent) = scientific.split_once('e')?;
    Some(match exponent.parse::<i32>().ok()? {
        -4..6 => value.to_string(),
        exponent => format!("{mantissa}e{exponent:+03}"),
    })
}
