//! Pages and columns, for `search_tools` and for a host's own lists of rows.
//!
//! ```
//! use grantline::paging::{Page, keep_fields};
//! use serde_json::json;
//!
//! let rows = (0..60).map(|id| json!({"id": id, "body": "…"}));
//! let mut paged = Page::new(Some(25), Some(2)).of(rows);
//! keep_fields(&mut paged.rows, &["id"], &["id", "body"])?;
//! assert_eq!(
//!     paged.into_json("issues"),
//!     json!({
//!         "issues": [{"id": 25}, {"id": 26}],
//!         "total": 60,
//!         "paging": {"has_more": true, "next_offset": 27},
//!     }),
//! );
//! # Ok::<(), grantline::ValueError>(())
//! ```

use serde_json::{Value, json};

use crate::value::ValueError;
use crate::value::text::{Quoted, choices};

/// Which rows to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    offset: usize,
    limit: usize,
}

impl Page {
    /// The rows on a page, unless a limit is given.
    pub const DEFAULT_LIMIT: usize = 25;
    /// A higher limit is lowered to this.
    pub const MAX_LIMIT: usize = 500;

    /// At most `limit` rows, after skipping `offset`.
    pub fn new(offset: Option<usize>, limit: Option<usize>) -> Self {
        Self {
            offset: offset.unwrap_or(0),
            limit: limit.unwrap_or(Self::DEFAULT_LIMIT).min(Self::MAX_LIMIT),
        }
    }

    /// Cuts this page from all the rows.
    pub fn of<T>(self, rows: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> Paged<T> {
        let rows = rows.into_iter();
        Paged {
            total: rows.len(),
            next_offset: Some(self.end()).filter(|&end| end < rows.len()),
            rows: rows.skip(self.offset).take(self.limit).collect(),
        }
    }

    pub(crate) fn end(self) -> usize {
        self.offset.saturating_add(self.limit)
    }
}

impl Default for Page {
    fn default() -> Self {
        Self::new(None, None)
    }
}

/// One page of rows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Paged<T> {
    /// The rows on the page.
    pub rows: Vec<T>,
    /// How many rows there are on all pages.
    pub total: usize,
    /// The offset of the next page, if more rows exist.
    pub next_offset: Option<usize>,
}

impl<T> Paged<T> {
    /// The same page, with each row converted.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Paged<U> {
        let Self {
            rows,
            total,
            next_offset,
        } = self;
        Paged {
            rows: rows.into_iter().map(convert).collect(),
            total,
            next_offset,
        }
    }
}

impl Paged<Value> {
    /// An object with the rows under `key`, the `total`, and a `paging` block if more rows exist.
    pub fn into_json(self, key: &str) -> Value {
        let mut answer = Value::from_iter([(key, Value::Array(self.rows))]);
        answer["total"] = self.total.into();
        if let Some(next) = self.next_offset {
            answer["paging"] = json!({"has_more": true, "next_offset": next});
        }
        answer
    }
}

/// Keeps only the named `fields` in each row. The rows' `columns` are given, not read from them,
/// so that the answer does not depend on which rows the page happens to hold.
///
/// # Errors
/// If a field is not one of the columns. No row has changed then.
pub fn keep_fields(
    rows: &mut [Value],
    fields: &[impl AsRef<str>],
    columns: &[&str],
) -> Result<(), ValueError> {
    let fields: std::collections::BTreeSet<&str> = fields.iter().map(AsRef::as_ref).collect();
    if let Some(unknown) = fields.iter().find(|field| !columns.contains(field)) {
        let message = format!("the rows have no column {}", Quoted(unknown));
        return Err(ValueError::new(message, choices(unknown, columns)));
    }
    for row in rows.iter_mut().filter_map(Value::as_object_mut) {
        row.retain(|column, _| fields.contains(column.as_str()));
    }
    Ok(())
}
