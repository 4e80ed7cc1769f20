//! Kubernetes quantities, such as `64Gi` and `500m`, for comparing them.

pub(crate) fn parse(text: &str) -> Option<f64> {
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].into_iter().zip(-3..);
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].into_iter().zip(1..);
    let decimal = decimal.map(|(suffix, power)| (suffix, 1000_f64.powi(power)));
    let mut units = decimal.chain(binary.map(|(suffix, power)| (suffix, 1024_f64.powi(power))));
    // Rust reads `inf` and `NaN` too, and either would win or lose every comparison.
    units
        .find_map(|(suffix, unit)| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * unit))
        .filter(|quantity| quantity.is_finite())
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn reads_only_finite_numbers() {
        assert_eq!(["2Ki", "500m", "1e3"].map(parse), [2048.0, 0.5, 1000.0].map(Some));
        assert_eq!(["NaN", "inf", "infGi", "1e999", "1e308Ei", ""].map(parse), [None; 6]);
    }
}
