//! Kubernetes quantities, such as `64Gi` and `500m`, for comparing them.

pub(crate) fn parse(text: &str) -> Option<f64> {
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].into_iter().zip(-3..);
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].into_iter().zip(1..);
    let decimal = decimal.map(|(suffix, power)| (suffix, 1000_f64.powi(power)));
    let mut units = decimal.chain(binary.map(|(suffix, power)| (suffix, 1024_f64.powi(power))));
    units.find_map(|(suffix, unit)| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * unit))
}
