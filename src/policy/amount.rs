//! A number of machines, or a percentage of them, as Kubernetes writes the bounds of a rollout.

use serde_json::Value;

/// Kubernetes reads negative ones too. Whether they are allowed is for each field's rule to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Amount {
    Count(i64),
    Percent(i64),
}

/// What becomes of a percentage that gives no whole number.
#[derive(Clone, Copy)]
pub(crate) enum Rounding {
    Up,
    Down,
}

impl Amount {
    /// Takes an unquoted integer, or a text such as `25%`.
    pub(crate) fn read(value: &Value) -> Option<Self> {
        let percent = || value.as_str()?.strip_suffix('%')?.parse().ok().map(Self::Percent);
        value.as_i64().map(Self::Count).or_else(percent)
    }

    pub(crate) fn is_negative(self) -> bool {
        matches!(self, Self::Count(..0) | Self::Percent(..0))
    }

    /// How many of `total` machines it stands for, or `None` if it is negative.
    pub(crate) fn of(self, total: u64, rounding: Rounding) -> Option<u64> {
        match self {
            Self::Count(count) => count.try_into().ok(),
            Self::Percent(percent) => {
                let hundredths = total.saturating_mul(percent.try_into().ok()?);
                Some(match rounding {
                    Rounding::Up => hundredths.div_ceil(100),
                    Rounding::Down => hundredths / 100,
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_integers_and_percentages_are_amounts() {
        let read = [json!(2), json!("25%"), json!("2"), json!(1.5)].map(|it| Amount::read(&it));
        assert_eq!(read, [Some(Amount::Count(2)), Some(Amount::Percent(25)), None, None]);
    }

    #[test]
    fn a_percentage_is_rounded_as_asked_and_a_negative_amount_is_none() {
        let of_ten = |amount: Amount| [Rounding::Down, Rounding::Up].map(|it| amount.of(10, it));
        assert_eq!(of_ten(Amount::Percent(25)), [Some(2), Some(3)]);
        assert_eq!(of_ten(Amount::Count(40)), [Some(40); 2]);
        assert_eq!(of_ten(Amount::Percent(-1)), [None; 2]);
    }
}
