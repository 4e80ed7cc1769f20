//! Converts the objects of Cluster API and its providers into the model.
//!
//! This is the only place that knows their field names and their API versions.

mod cursor;

pub(crate) use cursor::Cursor;
