//! A table as a spreadsheet program saves it.

use std::collections::BTreeMap;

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
    /// Without the white space around them.
    pub cells: Vec<String>,
    /// By column, the whole text of each cell that has such white space within its quotes.
    padded: BTreeMap<usize, String>,
    /// How many cells were written, empty ones included.
    width: usize,
}

impl Row {
    /// A cell's whole text, if its quotes hold white space that `cells` has lost.
    pub(crate) fn with_outer_spaces(&self, column: usize) -> Option<&str> {
        self.padded.get(&column).map(String::as_str)
    }

    /// `column` counts from 0.
    pub(crate) fn error(&self, column: usize, message: &str, hint: Option<&str>) -> Error {
        let message = format!("row {}: {message}", self.number);
        Error { line: self.number, column: column + 1, ..Error::new(message, hint) }
    }
}

/// Reads a sheet. Its header and its delimiter are found by trying each, and taking those that give
/// the most known titles.
pub(crate) fn parse(text: &str, is_known: impl Fn(&str) -> bool) -> Result<Sheet, Error> {
    let fault = |message: &str, hint: &str| Error::new(message, Some(hint));
    if text.len() > MOST_BYTES {
        return Err(fault("a sheet may be at most 8 MiB", "split it"));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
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

    let above = rows(&text, delimiter).flatten().take_while(|row| row.number < header.number);
    if above.skip_while(|row| known(row) < 2).filter(|row| row.cells.len() >= 2).count() >= 2 {
        let hint = "give the sheet one header, or import each table by itself";
        return Err(header.error(0, "is the header of a second table", Some(hint)));
    }

    let mut below = Vec::new();
    for row in rows(&text, delimiter) {
        // What stands above the header is only a title, however it is written.
        if row.as_ref().is_err_and(|error| error.line < header.number) {
            continue;
        }
        let row = row?;
        // Sheets that were joined repeat their header.
        if row.number <= header.number || row.cells.is_empty() || row.cells == header.cells {
            continue;
        }
        check_for_lost_row(&row, &header, delimiter)?;
        if below.len() == MOST_ROWS {
            return Err(fault("a sheet may have at most 50,000 rows", "split it"));
        }
        below.push(row);
    }
    Ok(Sheet { header, rows: below })
}

/// Two stray quotes make one cell of all that lies between them. After its first line, that cell
/// has a delimiter for each column before its own, or else its row has too many cells.
fn check_for_lost_row(row: &Row, header: &Row, delimiter: u8) -> Result<(), Error> {
    for (column, cell) in row.cells.iter().enumerate() {
        let whole = row.with_outer_spaces(column).unwrap_or(cell);
        let Some((_, later_lines)) = whole.split_once('\n') else { continue };
        let delimiters = later_lines.bytes().filter(|byte| *byte == delimiter).count();
        if delimiters >= column.max(1) || row.width > header.width {
            let message = "a quoted cell seems to have taken in the next row";
            let hint = "put a cell that holds a quote in quotes and double that quote, or write this cell on one line";
            return Err(row.error(column, message, Some(hint)));
        }
    }
    Ok(())
}

/// The rows of `text`, each without the empty cells at its end.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Result<Row, Error>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let mut number = 0;
    let mut start = 0;
    std::iter::from_fn(move || {
        // Text in memory, with any number of cells, cannot fail to be read.
        reader.read_record(&mut record).ok().filter(|is_read| *is_read)?;
        let end = usize::try_from(reader.position().byte()).ok()?;
        let written = text.get(std::mem::replace(&mut start, end)..end)?;
        // The reader passes over empty lines.
        let line = written.trim_start_matches('\n');
        number += 1 + written.len() - line.len();
        Some(row(number, &record, line))
    })
}

/// The reader never complains of a quote, so its `record` is compared with what was `written`.
fn row(number: usize, record: &csv::StringRecord, mut written: &str) -> Result<Row, Error> {
    let mut row = Row { number, cells: Vec::new(), padded: BTreeMap::new(), width: record.len() };
    if record.iter().skip(MOST_COLUMNS).any(|cell| !cell.trim().is_empty()) {
        return Err(row.error(MOST_COLUMNS, "a sheet may have at most 1,000 columns", None));
    }
    for (column, read) in record.iter().enumerate().take(MOST_COLUMNS) {
        let whole = next_cell(read, &mut written)
            .map_err(|fault| row.error(column, fault.message, Some(fault.hint)))?;
        let cell = trimmed(&whole).to_owned();
        if cell != whole {
            row.padded.insert(column, whole);
        }
        row.cells.push(cell);
    }
    row.cells.truncate(row.cells.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1));
    Ok(row)
}

struct QuoteFault {
    message: &'static str,
    hint: &'static str,
}

/// Takes the cell that the reader has `read` off the start of `written`, with its delimiter.
/// Returns what its quotes hold, or else its text without the white space around it.
fn next_cell(read: &str, written: &mut &str) -> Result<String, QuoteFault> {
    let is_quoted = written.starts_with('"');
    let source = *written;
    let length = read.len() + if is_quoted { read.matches('"').count() + 2 } else { 0 };
    *written = source.get(length + 1..).unwrap_or_default();
    let cell = trimmed(source.get(..length).unwrap_or(source));
    let Some(opened) = cell.strip_prefix('"') else { return Ok(cell.to_owned()) };
    let is_closed = |within: &&str| !within.replace("\"\"", "").contains('"');
    if let Some(within) = opened.strip_suffix('"').filter(is_closed) {
        return Ok(within.replace("\"\"", "\""));
    }
    let hint = "put a cell that holds a quote in quotes, and double that quote";
    Err(if !is_quoted {
        // The space has kept the reader from seeing the quote, so it may have split the cell.
        QuoteFault { message: "a quoted cell has a space before it", hint: "remove the space" }
    } else if is_closed(&opened) {
        QuoteFault { message: "a quote is never closed", hint }
    } else {
        QuoteFault { message: "a quoted cell goes on after its closing quote", hint }
    })
}

fn trimmed(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || ['\u{200b}', '\u{feff}'].contains(&c))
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
    fn stray_quotes_lose_neither_a_row_nor_a_character() {
        for (text, fault) in [
            ("a,b\n1,\"x\n2,\"y\n", "goes on after its closing quote"),
            ("a,b\n1,\"x\"y\n", "goes on after its closing quote"),
            ("a,b\n1,\"x\"y\"\n", "goes on after its closing quote"),
            ("a,b\n1,\"x", "is never closed"),
            ("a,b\n1,\"x\n2,y\"\n", "taken in the next row"),
            ("a,b\n1,\"\n2,\"\n", "taken in the next row"),
            ("a,b,c,d\n1,2,3,\"top\n4,19\",,\n", "taken in the next row"),
        ] {
            let message = read(text).unwrap_err();
            assert!(message.starts_with("row 2: ") && message.contains(fault), "{text}: {message}");
        }
        let good = "\"Rack\" 7\na,b,c\n\"1\"\"\" ,\"\",\"top, left\nnew, 2U\"";
        assert_eq!(read(good).unwrap(), [(3, "1\"||top, left\nnew, 2U".into())]);
    }

    #[test]
    fn a_table_above_the_header_is_not_taken_for_a_title() {
        let fault = read("a,b\n1,2\n\na,b,a\n3,4,5").unwrap_err();
        assert_eq!(fault, "row 4: is the header of a second table");
        assert_eq!(read("a,,b\na,b,a\n3,4,5").unwrap(), [(3, "3|4|5".into())]);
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
