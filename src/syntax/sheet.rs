//! A table as a spreadsheet program saves it.

use super::document::Error;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// How far down the header may be.
const MOST_TITLE_ROWS: usize = 50;
const MOST_BYTES: usize = 8 << 20;
const MOST_ROWS: usize = 50_000;
const MOST_COLUMNS: usize = 1000;

pub(crate) struct Sheet {
    pub header: Row,
    /// Those below the header that hold anything.
    pub rows: Vec<Row>,
}

pub(crate) struct Row {
    /// As a spreadsheet program counts: from 1, empty rows included.
    pub number: usize,
    pub cells: Vec<String>,
}

impl Row {
    /// `column` counts from 0.
    pub(crate) fn error(&self, column: usize, message: &str, hint: Option<&str>) -> Error {
        let message = format!("row {}: {message}", self.number);
        Error { message, hint: hint.map(str::to_owned), line: self.number, column: column + 1 }
    }
}

/// The header is the row, and the delimiter the one, that give the most titles which `is_known`.
pub(crate) fn parse(text: &str, is_known: impl Fn(&str) -> bool) -> Result<Sheet, Error> {
    let fault = |message: &str, hint: &str| Error {
        message: message.to_owned(),
        hint: Some(hint.to_owned()),
        line: 1,
        column: 1,
    };
    if text.len() > MOST_BYTES {
        return Err(fault("a sheet may be at most 8 MiB", "split it"));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        rows(&text, delimiter).take(MOST_TITLE_ROWS).flatten().map(move |row| (delimiter, row))
    });
    let known = |row: &Row| row.cells.iter().filter(|cell| is_known(cell)).count();
    let best = candidates.min_by_key(|(_, row)| std::cmp::Reverse(known(row)));
    let Some((delimiter, header)) = best.filter(|(_, row)| known(row) >= 2) else {
        return Err(fault(
            "no row has two known titles, such as hostname and bmc_ip, between commas, semicolons or tabs",
            "add a header, or say what its titles mean with --column",
        ));
    };

    let mut below = Vec::new();
    for row in rows(&text, delimiter) {
        let row = row?;
        // Sheets that were joined repeat their header.
        if row.number <= header.number || row.cells.is_empty() || row.cells == header.cells {
            continue;
        }
        if below.len() == MOST_ROWS {
            return Err(fault("a sheet may have at most 50,000 rows", "split it"));
        }
        below.push(row);
    }
    Ok(Sheet { header, rows: below })
}

/// Each without the empty cells at its end.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Result<Row, Error>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut record, mut number, mut start) = (csv::StringRecord::new(), 0, 0);
    std::iter::from_fn(move || {
        // Text in memory, with any number of cells, cannot fail to be read.
        reader.read_record(&mut record).ok().filter(|is_read| *is_read)?;
        let end = usize::try_from(reader.position().byte()).ok()?;
        let written = text.get(std::mem::replace(&mut start, end)..end)?;
        // The reader passes over empty lines, and never complains of a quote.
        number += 1 + written.len() - written.trim_start_matches('\n').len();
        let mut row = Row { number, cells: Vec::new() };
        if let Some(column) = record.iter().position(|cell| cell.contains('\n'))
            && written.matches('"').count() % 2 == 1
        {
            return Some(Err(row.error(column, "a quote is never closed", None)));
        }
        if record.iter().skip(MOST_COLUMNS).any(|cell| !cell.trim().is_empty()) {
            let message = "a sheet may have at most 1,000 columns";
            return Some(Err(row.error(MOST_COLUMNS, message, None)));
        }
        for (column, cell) in record.iter().enumerate().take(MOST_COLUMNS) {
            let Some(cell) = cleaned(cell) else {
                return Some(Err(row.error(
                    column,
                    "a quoted cell has a space before it",
                    Some("remove the space"),
                )));
            };
            row.cells.push(cell.to_owned());
        }
        row.cells
            .truncate(row.cells.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1));
        Some(Ok(row))
    })
}

/// `None` if a space has kept the reader from seeing a quote, so that it has split the cell.
fn cleaned(cell: &str) -> Option<&str> {
    let trimmed =
        cell.trim_matches(|c: char| c.is_whitespace() || ['\u{200b}', '\u{feff}'].contains(&c));
    match trimmed.strip_prefix('"').filter(|_| !cell.starts_with('"')) {
        Some(quoted) => quoted.strip_suffix('"').filter(|it| !it.contains('"')).map(str::trim),
        None => Some(trimmed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<(usize, String)>, String> {
        let sheet = parse(text, |title| ["a", "b"].contains(&title)).map_err(|it| it.message)?;
        Ok(sheet.rows.into_iter().map(|row| (row.number, row.cells.join("|"))).collect())
    }

    #[test]
    fn rows_are_counted_as_a_spreadsheet_shows_them() {
        for end in ["\n", "\r\n", "\r"] {
            for delimiter in [",", ";", "\t"] {
                let text = "Rack 7,\n\na,b,\n1,\"x\ny\"\n\n,,\n 2 , \"3\" \na,b\n4";
                let rows = read(&text.replace('\n', end).replace(',', delimiter)).unwrap();
                assert_eq!(rows, [(4, "1|x\ny".into()), (7, "2|3".into()), (9, "4".into())]);
            }
        }
    }

    #[test]
    fn what_would_lose_or_shift_cells_is_refused() {
        assert_eq!(read("a,b\n1,\"x\n2,y\n").unwrap_err(), "row 2: a quote is never closed");
        assert_eq!(
            read("a,b\n1, \"x,y\"\n").unwrap_err(),
            "row 2: a quoted cell has a space before it"
        );
        assert_eq!(read("a,b\n1,3.5\" disk\n").unwrap(), [(2, "1|3.5\" disk".into())]);
        assert!(read("1,2\n").unwrap_err().starts_with("no row has two known titles"));
        assert!(
            read(&format!("a,b{}", "\n1".repeat(MOST_ROWS + 1))).unwrap_err().contains("50,000")
        );
        let wide = format!("a,b\n1{}", ",".repeat(MOST_COLUMNS));
        assert!(read(&wide).is_ok() && read(&(wide + "2")).unwrap_err().contains("1,000 columns"));
        assert!(read(&",".repeat(MOST_BYTES + 1)).unwrap_err().contains("8 MiB"));
    }
}
