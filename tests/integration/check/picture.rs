//! The README's picture, drawn from what `check` really prints.

use super::*;

const COLUMNS: usize = 110;
const STYLE: &str = "text{font:14px 'DejaVu Sans Mono',Menlo,Consolas,monospace;white-space:pre}";

/// The characters of each screen line, each with its colour and whether it is bold.
fn screen(output: &str) -> Vec<Vec<(char, &'static str, bool)>> {
    const PLAIN: (&str, bool) = ("#e6edf3", false);
    let (mut rows, mut pen) = (Vec::new(), PLAIN);
    for line in output.lines() {
        let (mut cells, mut chars) = (Vec::new(), line.chars());
        while let Some(c) = chars.next() {
            if c != '\x1b' {
                cells.push((c, pen.0, pen.1));
                continue;
            }
            match &*chars.by_ref().take_while(|c| *c != 'm').collect::<String>() {
                "[0" => pen = PLAIN,
                "[1" => pen.1 = true,
                "[31" => pen.0 = "#ff7b72",
                "[33" => pen.0 = "#d29922",
                "[34" => pen.0 = "#58a6ff",
                "[36" => pen.0 = "#39c5cf",
                other => panic!("the picture has no style for {other:?}"),
            }
        }
        rows.extend(cells.is_empty().then(Vec::new));
        rows.extend(cells.chunks(COLUMNS).map(<[_]>::to_vec));
    }
    rows
}

fn draw(output: &str) -> String {
    let rows = screen(output);
    let (width, height) = (COLUMNS * 17 / 2 + 32, rows.len() * 18 + 28);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" \
         width=\"{width}\" height=\"{height}\" xml:space=\"preserve\">\n<style>{STYLE}</style>\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"#0d1117\"/>\n"
    );
    for (number, row) in rows.iter().enumerate().filter(|(_, row)| !row.is_empty()) {
        svg += &format!("<text x=\"16\" y=\"{}\">", number * 18 + 28);
        for run in row.chunk_by(|a, b| (a.1, a.2) == (b.1, b.2)) {
            let text: String = run.iter().map(|cell| cell.0).collect();
            let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let (_, colour, is_bold) = run[0];
            let weight = if is_bold { " font-weight=\"bold\"" } else { "" };
            svg += &format!("<tspan fill=\"{colour}\"{weight}>{text}</tspan>");
        }
        svg += "</text>\n";
    }
    svg + "</svg>\n"
}

/// Runs nodegate in `folder`, and compares what it prints with the picture `file`.
pub(super) fn assert_current(folder: &std::path::Path, args: &[&str], file: &str) {
    let mut command = binary();
    command.args(args).current_dir(folder).env("CLICOLOR_FORCE", "1");
    let output = run(command.env_remove("NO_COLOR"), "");
    assert!(output.code == Some(1) && output.stdout.contains('\x1b'), "{output}");
    let picture = draw(&format!("$ nodegate {}\n{}", args.join(" "), output.stdout));
    let path = project_path(file);
    if std::env::var_os("NODEGATE_TEST_REDRAW").is_some() {
        fs::write(&path, &picture).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|stored| stored == picture);
    assert!(is_current, "run this test with NODEGATE_TEST_REDRAW=1 to redraw {file}");
}

#[test]
fn the_readmes_picture_is_current() {
    assert_current(
        &project_path(""),
        &["check", "examples/node-config/slips.yaml"],
        "docs/check.svg",
    );
}
