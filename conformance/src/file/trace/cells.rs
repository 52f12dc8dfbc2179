//! The numbers in a row of a table, as programs and spreadsheets write them.

use crate::base::clip;

#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    Semicolon,
    Comma,
    /// Any run of spaces and tabs.
    Blank,
}

impl Separator {
    /// A comma can also be part of a number, so it separates only where no other mark does.
    pub fn of(row: &str) -> Self {
        let is_one_word = |cell: &&str| !cell.contains(char::is_whitespace);
        if row.contains(';') {
            Self::Semicolon
        } else if row.contains(',') && Self::Comma.split(row).iter().all(is_one_word) {
            Self::Comma
        } else {
            Self::Blank
        }
    }

    /// The cells without their quotes, and without the empty ones at either end.
    pub fn split(self, row: &str) -> Vec<&str> {
        let mut is_quoted = false;
        let separates = |c: char| {
            is_quoted ^= c == '"';
            let is_separator = match self {
                Self::Semicolon => c == ';',
                Self::Comma => c == ',',
                Self::Blank => c.is_whitespace(),
            };
            is_separator && !is_quoted
        };
        let row = row.trim_matches(|c: char| c.is_whitespace() || c == ',' || c == ';');
        row.split(separates)
            .filter(|cell| self != Self::Blank || !cell.is_empty())
            .map(|cell| cell.trim().trim_matches('"').trim())
            .collect()
    }
}

/// Whether a line begins with a number, as a row does and a header does not.
pub fn is_row(line: &str) -> bool {
    line.trim_start_matches(|c| is_padding(c) || "+-.".contains(c))
        .starts_with(char::is_numeric)
}

/// Whether a line is a comment, or holds only empty cells.
pub fn is_filler(line: &str) -> bool {
    let rest = line.trim_start_matches(is_padding);
    let first_cell = rest.split(is_padding).next().unwrap_or_default();
    // Such as `#DIV/0!`, where a spreadsheet should have put a number.
    let is_error = first_cell == "#N/A"
        || (first_cell.ends_with(['!', '?']) && !first_cell.contains(char::is_lowercase));
    rest.is_empty() || (rest.starts_with('#') && !is_error)
}

/// Whether a line's last cell is a number, as in a row whose first cell is wrong.
pub fn ends_in_a_number(line: &str) -> bool {
    let last = line.rsplit(is_padding).find(|cell| !cell.is_empty());
    last.is_some_and(is_row)
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || "\",;".contains(c)
}

/// Whether a cell's comma must be a decimal mark, since it cannot stand before a group of thousands.
pub fn has_decimal_comma(cell: &str) -> bool {
    cell.split_once(',').is_some_and(|(whole, fraction)| {
        let could_be_thousands = whole.len() <= 3 && !whole.starts_with('0') && fraction.len() == 3;
        !could_be_thousands && !fraction.contains([',', '.'])
    })
}

/// `has_decimal_commas` says whether any cell of the table has one.
pub fn number(cell: &str, has_decimal_commas: bool) -> Result<f64, String> {
    let shown = || clip(cell, 40);
    let other_mark = if has_decimal_commas { '.' } else { ',' };
    if cell.contains(other_mark) {
        return Err(format!(
            "in `{}`, the `{other_mark}` could mark decimals or thousands; write every number with a decimal point, and no mark for thousands",
            shown()
        ));
    }
    match cell.replace(',', ".").parse::<f64>() {
        Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
        _ => Err(format!("`{}` is not a number of 0 or more", shown())),
    }
}
