//! Writing to terminals and pipes. Users' text reaches them only through [`Safe`] or as JSON.

use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const WARY: Style = AnsiColor::Yellow.on_default().bold();

/// Control characters, and the marks that reorder or break a line.
fn steers_a_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text with all that could steer a terminal escaped.
pub struct Safe<T>(pub T);

impl<T: Display> Display for Safe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.to_string().chars()).try_for_each(|c| match steers_a_terminal(c) {
            true => write!(f, "{}", c.escape_default()),
            false => f.write_char(c),
        })
    }
}

/// `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn join(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// The first few of `total` items, and how many more there are.
pub fn some(items: impl IntoIterator<Item = impl Display>, total: usize, most: usize) -> String {
    let shown = join(items.into_iter().take(most));
    match total.saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Writes text that is already safe to standard error. If that fails, there is nobody to tell.
pub fn tell(text: impl Display) {
    drop(anstream::stderr().write_all(format!("{text}\n").as_bytes()));
}

pub fn error(message: impl Display) {
    tell(format_args!("{BAD}error{BAD:#}: {}", Safe(message)));
}

pub fn warning(message: impl Display) {
    tell(format_args!("{WARY}warning{WARY:#}: {}", Safe(message)));
}

pub fn note(message: impl Display) {
    tell(format_args!("{BOLD}note{BOLD:#}: {}", Safe(message)));
}

/// Standard output. Once its reader has gone it takes everything and writes nothing, so that
/// `| head` cannot change a command's exit code.
struct Pipe {
    stdout: StdoutLock<'static>,
    closed: bool,
}

impl Pipe {
    fn attempt(&mut self, act: impl FnOnce(&mut StdoutLock) -> io::Result<()>) -> io::Result<()> {
        if !self.closed {
            match act(&mut self.stdout) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.closed = true,
                other => return other,
            }
        }
        Ok(())
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|out| out.flush())
    }
}

/// Takes JSON text in pieces of whole characters, and escapes what JSON itself lets through.
pub struct SafeJson<'a>(&'a mut BufWriter<Pipe>);

impl Write for SafeJson<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_ascii() && !bytes.contains(&0x7f) {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        for c in String::from_utf8_lossy(bytes).chars() {
            match c >= ' ' && steers_a_terminal(c) {
                true => write!(self.0, "\\u{:04x}", u32::from(c))?,
                false => self.0.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A command's result, for people or as JSON.
pub struct Out {
    pipe: BufWriter<Pipe>,
    terminal: bool,
    coloured: bool,
}

impl Out {
    pub fn new() -> Self {
        let stdout = io::stdout();
        let pipe = Pipe {
            stdout: stdout.lock(),
            closed: false,
        };
        Self {
            pipe: BufWriter::with_capacity(64 << 10, pipe),
            terminal: stdout.is_terminal(),
            coloured: AutoStream::choice(&stdout) != ColorChoice::Never,
        }
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal
    }

    pub fn is_closed(&self) -> bool {
        self.pipe.get_ref().closed
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.pipe.flush()
    }

    /// Writes the program's own text as it is.
    pub fn verbatim(&mut self, text: &[u8]) -> io::Result<()> {
        self.pipe.write_all(text)
    }

    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        self.styled(PLAIN, text)
    }

    pub fn styled(&mut self, style: Style, text: impl Display) -> io::Result<()> {
        let style = if self.coloured { style } else { PLAIN };
        writeln!(self.pipe, "{style}{}{style:#}", Safe(text))
    }

    /// Rows in aligned columns, each in its own style.
    pub fn table<const N: usize>(&mut self, rows: &[(Style, [String; N])]) -> io::Result<()> {
        /// One long cell must not push every other row off the screen.
        const WIDEST: usize = 60;
        let width = |cell: &String| Safe(cell).to_string().width();
        let widths: [usize; N] = std::array::from_fn(|column| {
            let cells = rows.iter().map(|(_, cells)| width(&cells[column]));
            cells.filter(|&width| width <= WIDEST).max().unwrap_or(0)
        });
        rows.iter().try_for_each(|(style, cells)| {
            let padded = cells.iter().zip(widths).map(|(cell, widest)| {
                cell.clone() + &" ".repeat(widest.saturating_sub(width(cell)) + 2)
            });
            self.styled(*style, String::from_iter(padded).trim_end())
        })
    }

    /// For JSON text that is written piece by piece.
    pub fn json_text(&mut self) -> SafeJson<'_> {
        SafeJson(&mut self.pipe)
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer_pretty(self.json_text(), value)?;
        self.verbatim(b"\n")
    }
}
