//! NodeConfigs from the rows of a sheet.

mod columns;
mod row;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use serde_json::Value;

pub(crate) use columns::Column;

use crate::policy::{FieldPath, Json, Segment};
use crate::syntax::document::Error;
use crate::syntax::sheet::{self, Row, Sheet};

#[derive(Default)]
pub(crate) struct Options {
    /// Titles beyond the built-in ones, each with the column that it stands for.
    pub titles: Vec<(String, Column)>,
    /// Values for the rows that have none.
    pub values: Vec<(Column, String)>,
    /// A BMC's address, with `{}` for a cell that holds only a host.
    pub bmc_pattern: Option<String>,
}

pub(crate) struct Import {
    /// The header's cells.
    pub titles: Vec<String>,
    /// The titles that nodegate does not know.
    pub unknown: Vec<String>,
    pub servers: Vec<Server>,
}

/// The objects that one row describes.
pub(crate) struct Server {
    pub row: usize,
    pub config: Value,
    /// The BMC's login, if the row has one.
    pub secret: Option<Value>,
    /// Whether that password starts or ends with white space.
    pub has_padded_password: bool,
    sources: Vec<FieldSource>,
}

/// The cell from which a field of the NodeConfig was filled.
struct FieldSource {
    /// The names on the way to the field.
    names: Vec<String>,
    column: usize,
}

impl Server {
    /// The column, from 0, that gave this field or something in it.
    pub(crate) fn column_of(&self, field: &FieldPath) -> Option<usize> {
        let names = Vec::from_iter(field.segments().iter().filter_map(Segment::name));
        let is_related = |own: &[String]| own.iter().zip(&names).all(|(own, name)| own == name);
        self.sources.iter().find(|source| is_related(&source.names)).map(|source| source.column)
    }
}

impl Options {
    fn meaning(&self, title: &str) -> Option<Column> {
        let given =
            self.titles.iter().find(|(own, _)| columns::folded(own) == columns::folded(title));
        given.map(|(_, column)| column.clone()).or_else(|| Column::titled(title))
    }
}

/// Fails with every cell that cannot be read.
pub(crate) fn read(text: &str, options: &Options) -> Result<Import, Vec<Error>> {
    /// No known title is longer, and comparing a very long one would only cost time.
    const LONGEST_TITLE: usize = 256;
    let is_known = |title: &str| {
        (1..=LONGEST_TITLE).contains(&title.len()) && options.meaning(title).is_some()
    };
    let Sheet { header, rows } = sheet::parse(text, is_known).map_err(|error| vec![error])?;
    let meanings =
        Vec::from_iter(header.cells.iter().map(|it| options.meaning(it).filter(|_| is_known(it))));
    let mut errors = check_header(&header, &meanings, options);
    if rows.is_empty() {
        errors.push(header.error(0, "there is no row below this header", None));
    }
    if !errors.is_empty() {
        return Err(errors);
    }

    let servers = read_rows(&header, &rows, &meanings, options)?;
    let unknown =
        header.cells.iter().zip(&meanings).filter(|(title, it)| it.is_none() && !title.is_empty());
    let unknown = unknown.map(|(title, _)| title.clone()).collect();
    Ok(Import { titles: header.cells, unknown, servers })
}

fn read_rows(
    header: &Row,
    rows: &[Row],
    meanings: &[Option<Column>],
    options: &Options,
) -> Result<Vec<Server>, Vec<Error>> {
    let mut errors = Vec::new();
    let mut rows_by_name = HashMap::new();
    let mut servers = Vec::new();
    for row in rows {
        if let Some(error) = untitled_cell(header, row) {
            errors.push(error);
            continue;
        }
        let server = row::read(row, meanings, options, &mut errors);
        let id = (server.config.namespace().to_owned(), server.config.name().to_owned());
        let first = *rows_by_name.entry(id).or_insert(row.number);
        if first != row.number && !server.config.name().is_empty() {
            let column = meanings.iter().position(|it| *it == Some(Column::Name)).unwrap_or(0);
            errors.push(row.error(column, &format!("has the same hostname as row {first}"), None));
        }
        servers.push(server);
    }
    if errors.is_empty() { Ok(servers) } else { Err(errors) }
}

/// The error for the row's first cell that holds something in a column without a title.
fn untitled_cell(header: &Row, row: &Row) -> Option<Error> {
    let is_untitled = |column: &usize| header.cells.get(*column).is_none_or(String::is_empty);
    let filled = row.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
    let column = filled.map(|(column, _)| column).find(is_untitled)?;
    let hint = "give its column a title, or put quotes around a cell that holds the delimiter";
    Some(row.error(column, &format!("cell {} has no title", column + 1), Some(hint)))
}

fn check_header(header: &Row, meanings: &[Option<Column>], options: &Options) -> Vec<Error> {
    let mut errors = Vec::new();
    let mut seen = Vec::new();
    for (index, column) in
        meanings.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)))
    {
        if !seen.contains(&column) {
            seen.push(column);
        } else if *column != Column::Ignored {
            let message = format!("two columns mean {}", column.title());
            errors.push(header.error(
                index,
                &message,
                Some("rename one, or pass --column TITLE=ignore"),
            ));
        }
    }
    for needed in [Column::Name, Column::Bmc].iter().filter(|needed| !seen.contains(needed)) {
        let hint = format!("say which it is with --column TITLE={}", needed.title());
        errors.push(header.error(0, &format!("no column means {}", needed.title()), Some(&hint)));
    }
    for (title, _) in &options.titles {
        if !header.cells.iter().any(|own| columns::folded(own) == columns::folded(title)) {
            errors.push(header.error(
                0,
                &format!("no column is titled {title:?}"),
                Some("correct --column"),
            ));
        }
    }
    errors
}
