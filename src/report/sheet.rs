//! Findings about objects that were made from the rows of a sheet.

use serde_json::Value;

use super::{ObjectResult, Position};
use crate::engine::Verdict;
use crate::policy::{FieldPath, Json};

/// Where in a sheet a field comes from.
pub(crate) struct Cell<'a> {
    pub row: usize,
    /// Absent if no column gave the field.
    pub column: Option<CellColumn<'a>>,
}

pub(crate) struct CellColumn<'a> {
    /// It counts from 1.
    pub number: usize,
    pub title: &'a str,
}

impl ObjectResult {
    /// `locate` takes an object's namespace and name, and a field of it.
    pub(crate) fn in_sheet<'a>(
        object: &Value,
        verdict: Verdict,
        file: &str,
        locate: &dyn Fn(&str, &str, &FieldPath) -> Option<Cell<'a>>,
    ) -> Self {
        let findings = verdict.findings.clone();
        let mut result =
            Self { file: Some(file.to_owned()), ..Self::new(object, verdict, None, &|_| None) };
        for (reported, finding) in result.findings.iter_mut().zip(findings) {
            let cell = locate(object.namespace(), object.name(), &finding.field);
            reported.position = place(cell, &mut reported.field);
            for (reported, other) in reported.related.iter_mut().zip(finding.related) {
                reported.file = Some(file.to_owned());
                reported.position =
                    place(locate(&other.namespace, &other.name, &other.field), &mut reported.field);
            }
        }
        result
    }
}

/// Rewrites `field` in the sheet's terms.
fn place(cell: Option<Cell<'_>>, field: &mut String) -> Option<Position> {
    let Cell { row, column } = cell?;
    *field = match &column {
        Some(column) => format!("row {row}, column {}", column.title),
        None => format!("row {row}, {field}"),
    };
    Some(Position { line: row, column: column.map_or(1, |column| column.number) })
}
