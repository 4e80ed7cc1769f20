//! The ratios as an SVG bar chart.

const WIDTH: f64 = 720.0;
const LEFT: f64 = 250.0;
const TOP: f64 = 56.0;
const ROW: f64 = 30.0;
/// Pixels for one floor.
const UNIT: f64 = 52.0;
/// A longer bar is cut off here, and its label says so.
const MAX_RATIO: f64 = 8.0;
const PATHS: [(&str, &str); 2] = [("/mutate", "#8fb8de"), ("/validate", "#1f5fa6")];
const TARGET: &str = r##"stroke="#c2410c" stroke-width="2""##;

pub(crate) struct Bars<'a> {
    pub(crate) name: &'a str,
    /// In the order of [`PATHS`].
    pub(crate) ratios: [f64; 2],
    pub(crate) target: Option<f64>,
}

pub(crate) fn draw(rows: &[Bars]) -> String {
    let bottom = TOP + ROW * rows.len() as f64;
    let height = bottom + 26.0;
    let mut svg = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#1f2328">"##
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        text(
            LEFT,
            20.0,
            r#"font-weight="bold""#,
            "Server CPU per review, in floors (less is better)",
        ),
    ];
    for (x, (path, colour)) in [LEFT, LEFT + 90.0].into_iter().zip(PATHS) {
        svg.extend([bar(x, 32.0, 11.0, colour), text(x + 16.0, 42.0, "", path)]);
    }
    svg.extend([upright(LEFT + 190.0, 30.0, 15.0, TARGET), text(LEFT + 197.0, 42.0, "", "target")]);
    for ratio in 0..=MAX_RATIO as u8 {
        let x = LEFT + UNIT * f64::from(ratio);
        svg.push(upright(x, TOP - 4.0, bottom - TOP + 4.0, r##"stroke="#e1e4e8""##));
        svg.push(text(x, bottom + 16.0, r#"text-anchor="middle""#, &format!("{ratio}×")));
    }
    for (index, row) in rows.iter().enumerate() {
        svg.extend(row.draw(TOP + ROW * index as f64));
    }
    svg.join("\n") + "\n</svg>\n"
}

impl Bars<'_> {
    fn draw(&self, top: f64) -> Vec<String> {
        let mut svg = vec![text(LEFT - 8.0, top + 16.0, r#"text-anchor="end""#, self.name)];
        for ((y, ratio), (_, colour)) in [top, top + 12.0].into_iter().zip(self.ratios).zip(PATHS) {
            let length = UNIT * ratio.min(MAX_RATIO);
            let label = format!("{}{ratio:.1}", if ratio > MAX_RATIO { "… " } else { "" });
            svg.push(bar(LEFT, y, length, colour));
            svg.push(text(LEFT + length + 4.0, y + 9.0, r#"font-size="10""#, &label));
        }
        svg.extend(
            self.target.map(|target| upright(LEFT + UNIT * target, top - 2.0, 27.0, TARGET)),
        );
        svg
    }
}

fn bar(x: f64, y: f64, length: f64, colour: &str) -> String {
    format!(r#"<rect x="{x}" y="{y}" width="{length:.0}" height="11" fill="{colour}"/>"#)
}

fn upright(x: f64, y: f64, length: f64, style: &str) -> String {
    format!(r#"<path d="M{x} {y}v{length}" {style}/>"#)
}

fn text(x: f64, y: f64, style: &str, words: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y}" {style}>{words}</text>"#)
}
